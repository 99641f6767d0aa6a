"""Converts times. lintai uses Unix milliseconds internally, and RFC 3339 in input and output."""

import re
import time
from datetime import UTC, datetime, timedelta

from lintai.base.errors import LintaiError

_EPOCH = datetime.fromtimestamp(0, UTC)
_MS = timedelta(milliseconds=1)
# In seconds. A bare "m" is not accepted, because it could mean minutes or months.
_UNITS = {
    ("s", "sec", "second"): 1,
    ("min", "minute"): 60,
    ("h", "hour"): 3600,
    ("d", "day"): 24 * 3600,
    ("w", "week"): 7 * 24 * 3600,
    ("mo", "month"): 30 * 24 * 3600,
    ("y", "year"): 365 * 24 * 3600,
}


def now() -> int:
    return time.time_ns() // 1_000_000


def to_datetime(ms: int) -> datetime:
    return _EPOCH + ms * _MS


def to_local(ms: int) -> datetime:
    return to_datetime(ms).astimezone()


def to_ms(moment: datetime) -> int:
    """A time without a zone is local."""
    return (moment.astimezone(UTC) - _EPOCH) // _MS


def rfc3339(ms: int) -> str:
    return to_datetime(ms).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def day(ms: int) -> str:
    return to_datetime(ms).date().isoformat()


def parse_age(text: str) -> int:
    """Parses an age such as `90d` or `6 months` into milliseconds."""
    if found := re.fullmatch(r"([0-9]{1,6}) ?([a-z]+)", text.strip().lower()):
        for names, seconds in _UNITS.items():
            if int(found[1]) and found[2] in (*names, f"{names[-1]}s"):
                return int(found[1]) * seconds * 1000
    raise LintaiError(f"{text[:40]!r} is not an age. Write it like 12h, 90d, 6w, 3mo or 1y.")


def parse_time(text: str, end_of_day: bool = True) -> int:
    """By default a date alone means the end of that day, so that "as of today" includes today."""
    text = text.strip()
    try:
        moment = datetime.fromisoformat(text.upper())
        is_date = end_of_day and len(text) <= len("2026-03-01")
        return to_ms(moment + timedelta(days=1)) - 1 if is_date else to_ms(moment)
    except (ValueError, OverflowError, OSError) as error:
        raise LintaiError(
            f"{text[:40]!r} is not a time. Write it like 2026-03-01 or 2026-03-01T14:30:00Z."
        ) from error
