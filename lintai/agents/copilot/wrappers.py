"""Telling what a person typed, or a tool gave, from what Copilot CLI puts around it."""

import re

NOTIFICATION = "<system_notification>"
_PLAN_COMMAND = "[[PLAN]] I want to create an implementation plan."
_REQUEST = "\n\nMy request: "
_HOOK_CONTEXT = re.compile(
    r'(?:\A|\n\n)Tool "[^"\n]{1,200}" \w{1,20}\. '
    r"Additional guidance from postToolUse\w{0,20} hooks:\n"
)
_SHELL_STATUS = re.compile(
    r"<(?:shellId: [^<>\n]{1,100} completed|exited) with exit code (-?\d{1,12})>\s*\Z"
)


def typed_text(prompt: str) -> str:
    """Of the prompt that a hook is given. The transcript has the typed text in a field."""
    if prompt.startswith(NOTIFICATION):
        return ""
    if prompt.startswith(_PLAN_COMMAND):
        return prompt.partition(_REQUEST)[2].strip()
    return prompt.removeprefix("[[PLAN]]").strip()


def split_result(result: str) -> tuple[str, str]:
    """What a tool gave, and what hooks added to that."""
    output, *added = _HOOK_CONTEXT.split(result, maxsplit=1)
    return output, "".join(added)


def shell_output(output: str) -> tuple[str, bool]:
    """What a command printed, and whether it failed. The client calls both a success."""
    status = _SHELL_STATUS.search(output, max(len(output) - 200, 0))
    return (output[: status.start()].rstrip(), int(status[1]) != 0) if status else (output, False)
