"""Letting go of the middle of what tools took and gave, so that a huge turn fits in memory."""

from typing import Any

from msgspec.structs import replace

from lintai.base.fence import without_blocks
from lintai.base.text import GAP, byte_size, printable
from lintai.capture.entries import Entry, ToolCall, ToolResult
from lintai.capture.redaction.multiline import hide_blocks

# More than a recording keeps of an end, with the margin that redaction needs beyond it.
END_CHARS = 20_000
BULKY = 2 * END_CHARS
MAX_INPUT_DEPTH = 8
HUGE_ROW_BYTES = 2_000_000


def ends_of(text: str) -> str:
    """Secrets of many rows are hidden first, since the cut could part them from their start."""
    text = hide_blocks(without_blocks(printable(text)))[0]
    return text if len(text) <= BULKY else text[:END_CHARS] + GAP + text[-END_CHARS:]


def slimmed(entry: Entry) -> Entry:
    if type(entry) is ToolResult and len(entry.output) > BULKY:
        return replace(entry, output=ends_of(entry.output), whole_bytes=byte_size(entry.output))
    if type(entry) is ToolCall:
        return replace(entry, target=_slim(entry.target), input=_slim(entry.input))
    return entry


def _slim(value: Any, room: int = MAX_INPUT_DEPTH) -> Any:
    if isinstance(value, dict):
        return {key: _slim(item, room - 1) for key, item in value.items() if room}
    if isinstance(value, list):
        return [_slim(item, room - 1) for item in value if room]
    return ends_of(value) if isinstance(value, str) and len(value) > BULKY else value
