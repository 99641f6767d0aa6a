"""Separates what the user typed, and what a tool returned, from what Copilot CLI adds."""

from lintai_projections.language.patterns import lazy_pattern

# The prompt hook also fires for messages that the client sends in the user's name.
_NOT_TYPED = ("<system_notification>", "You have not yet marked the task as complete")
_SKILL = lazy_pattern(r'The user explicitly invoked the "(/[^"\n]{1,200})" skill\.')
_SKILL_ARGUMENTS, _SKILL_END = "\nARGUMENTS: ", "</skill-context>"
_STILL_RUNNING = lazy_pattern(
    r"<command [^<>\n]{0,60}?shellId: ([^\s<>]{1,100})[^<>]{0,1000}>\s*\Z"
)
_PLAN_COMMAND = "[[PLAN]] I want to create an implementation plan."
_REQUEST = "\n\nMy request: "
_HOOK_CONTEXT = lazy_pattern(
    r'(?:\A|\n\n)Tool "[^"\n]{1,200}" \w{1,20}\. '
    r"Additional guidance from postToolUse\w{0,20} hooks:\n"
)
_STATUS_CHARS = 1200
_SHELL_STATUS = lazy_pattern(
    r"<(?:shellId: [^<>\n]{1,100} completed|exited) with exit code (-?\d{1,12})>\s*\Z"
)


def typed_text(prompt: str) -> str:
    """Returns the typed part of a hook's prompt. A transcript has that in a field of its own."""
    if prompt.startswith(_NOT_TYPED):
        return ""
    if skill := _SKILL.match(prompt):
        arguments = prompt.rpartition(_SKILL_END)[0].partition(_SKILL_ARGUMENTS)[2]
        return f"{skill[1]} {arguments}".strip()
    if prompt.startswith(_PLAN_COMMAND):
        return prompt.partition(_REQUEST)[2].strip()
    return prompt.removeprefix("[[PLAN]]").strip()


def split_result(result: str) -> tuple[str, str]:
    """Splits a result into the tool's output and the text that hooks added."""
    output, *added = _HOOK_CONTEXT.split(result, maxsplit=1)
    return output, "".join(added)


def shell_output(output: str) -> tuple[str, int | None]:
    """Returns what a command printed, and its exit code if it has ended.

    The client marks the tool call as a success whatever the exit code.
    """
    status = _SHELL_STATUS.search(output, max(len(output) - _STATUS_CHARS, 0))
    return (output[: status.start()].rstrip(), int(status[1])) if status else (output, None)


def running_shell(output: str) -> str:
    """Returns the shell id under which a running command's outcome can be read later, or ""."""
    found = _STILL_RUNNING.search(output, max(len(output) - _STATUS_CHARS, 0))
    return found[1] if found else ""
