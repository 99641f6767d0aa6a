"""Separates what the user typed, and what a tool printed, from what Gemini CLI adds."""

import re

from lintai.capture.turns.own_commands import without_instructions
from lintai_projections.language.patterns import lazy_pattern

_HOOK_CONTEXT = lazy_pattern(r"<hook_context>((?:[^<]++|<(?!/?hook_context>))*+)</hook_context>")
# The files that an `@` names follow the prompt.
_ATTACHED = lazy_pattern(r"\n--- Content from referenced (?:files|resources) ---")
_STEERING = lazy_pattern(r"User (?:steering update|hints):\s*<user_input>(.*)</user_input>", re.S)
# The client sends these messages in the user's name.
_NUDGES = ("Please continue.", "System: Please continue.")
_OPENINGS = (
    "<session_context>",
    "<state_snapshot>",
    "This is the Gemini CLI. We are setting up the context",
    "Here is the user's editor context as a JSON object.",
    "Here is a summary of changes in the user's editor context",
    "I ran the following shell command:\n```",
    "[System: ",
    "System: Potential loop detected.",
    "### [System Note: ",
)
_FENCE = ("<untrusted_context>\n", "\n</untrusted_context>")
# The rows that end a shell command's result. Older versions also list what does not apply.
_TRAILER = lazy_pattern(
    r"Error: \(none\)|(?:Exit Code|Signal|Background PIDs|Process Group PGID): .*"
)
_FAILURE = lazy_pattern(r"Exit Code: -?[1-9]\d*|Signal: [^(0].*")


def typed_text(text: str) -> str:
    typed = _ATTACHED.split(_HOOK_CONTEXT.sub("", text), maxsplit=1)[0].strip()
    return without_instructions(typed)


def hook_contexts(text: str) -> list[str]:
    return _HOOK_CONTEXT.findall(text)


def is_generated(typed: str) -> bool:
    return typed in _NUDGES or typed.startswith(_OPENINGS)


def steering(text: str) -> str:
    """Returns what the user typed during a turn, or "" if this is not such a message."""
    found = _STEERING.match(text)
    return found[1].strip() if found else ""


def tool_output(text: str) -> str:
    return _HOOK_CONTEXT.sub("", text).strip().removeprefix(_FENCE[0]).removesuffix(_FENCE[1])


def shell_output(output: str) -> tuple[str, bool]:
    """Returns what a command printed, and whether it failed.

    The client marks the tool call as a success either way.
    """
    rows, failure = output.split("\n"), ""
    while rows and _TRAILER.fullmatch(rows[-1]):
        if _FAILURE.fullmatch(row := rows.pop()):
            failure = "\n" + row.replace("Exit Code:", "Exit code")
    printed = "\n".join(rows)
    if printed.startswith("Command: "):
        printed = printed.partition("\nOutput: ")[2]
    return printed.removeprefix("Output: ") + failure, bool(failure)
