"""Fitting text to the room that it may take in the log, where quotes and line ends count twice."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from lintai.capture.redact import Redactor
from lintai.capture.text import byte_size

T = TypeVar("T")


def fitted(write: Callable[[int], tuple[str, T]], room: int, redact: Redactor) -> tuple[str, T]:
    """Calls `write` with a falling limit in bytes, until the text that it returns fits `room`."""
    count, limit = redact.count, room
    while (size := stored_size((written := write(limit))[0])) > room:
        limit = min(limit, byte_size(written[0])) * room // size
        redact.count = count
    return written


def stored_size(value: object) -> int:
    return len(msgspec.json.encode(value))
