"""Cuts the middle out of long tool inputs and outputs, so that a huge turn fits in memory."""

from typing import Any

from msgspec.structs import replace

from lintai.base.fence import without_blocks
from lintai.base.text import GAP, byte_size, printable
from lintai.capture.entries import Entry, ToolCall, ToolResult
from lintai.capture.redaction.multiline import hide_blocks

# Each end keeps more than a recording stores, plus the margin that redaction needs.
END_CHARS = 20_000
TRUNCATE_ABOVE_CHARS = 2 * END_CHARS
MAX_INPUT_DEPTH = 8
HUGE_ROW_BYTES = 2_000_000


def ends_of(text: str) -> str:
    """Returns the text, or only its start and end if it is long.

    Multi-line secrets are hidden first, because the cut could remove the line that identifies them.
    """
    text = hide_blocks(without_blocks(printable(text)))[0]
    return text if len(text) <= TRUNCATE_ABOVE_CHARS else text[:END_CHARS] + GAP + text[-END_CHARS:]


def truncated(entry: Entry) -> Entry:
    if type(entry) is ToolResult and len(entry.output) > TRUNCATE_ABOVE_CHARS:
        return replace(entry, output=ends_of(entry.output), whole_bytes=byte_size(entry.output))
    if type(entry) is ToolCall:
        return replace(
            entry, target=_truncated_value(entry.target), input=_truncated_value(entry.input)
        )
    return entry


def _truncated_value(value: Any, room: int = MAX_INPUT_DEPTH) -> Any:
    if isinstance(value, dict):
        return {key: _truncated_value(item, room - 1) for key, item in value.items() if room}
    if isinstance(value, list):
        return [_truncated_value(item, room - 1) for item in value if room]
    return ends_of(value) if isinstance(value, str) and len(value) > TRUNCATE_ABOVE_CHARS else value
