"""Separates what the user typed, and what a tool printed, from what Antigravity adds."""

from lintai_projections.language.patterns import lazy_pattern

_OPEN, _CLOSE = "<USER_REQUEST>", "</USER_REQUEST>"
_ADDITION = lazy_pattern(r"<(?:ADDITIONAL_METADATA|USER_SETTINGS_CHANGE|EPHEMERAL_MESSAGE)>")
_TIMES = lazy_pattern(r"(?:(?:Created|Completed) At: .*\n)*")
_FAILURE = lazy_pattern(
    r"(?:The c|C)ommand (?:failed with exit code:|exited with code) (-?[1-9]\d*)"
)


def typed_text(text: str) -> str:
    if _OPEN in text:
        text = text.partition(_OPEN)[2]
        if _CLOSE in text:
            return text.rpartition(_CLOSE)[0].strip()
    return _ADDITION.split(text, maxsplit=1)[0].strip()


def tool_output(text: str) -> tuple[str, bool]:
    """Returns the tool's output, and whether it reports a failed command."""
    text = _TIMES.sub("", text, count=1).strip()
    if failure := _FAILURE.match(text):
        printed = text[failure.end() :].lstrip(". \t\r\n").removeprefix("Output:").strip()
        return f"{printed}\nExit code {failure[1]}", True
    return text, False
