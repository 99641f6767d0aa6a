"""Measures values by the bytes that they take in the log, and fits texts to such a size."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from lintai.base.text import byte_size
from lintai.capture.redaction.redactor import Redactor

T = TypeVar("T")


def stored_size(value: object) -> int:
    """Returns the size as JSON, in which escapes make a text longer."""
    return len(msgspec.json.encode(value))


def write_to_fit(
    write: Callable[[int], tuple[str, T]], room: int, redact: Redactor
) -> tuple[str, T]:
    """Calls `write` with a falling limit in bytes, until the text that it returns fits `room`."""
    count, limit = redact.count, room
    while (size := stored_size((written := write(limit))[0])) > room:
        limit = min(limit, byte_size(written[0])) * room // size
        redact.count = count
    return written
