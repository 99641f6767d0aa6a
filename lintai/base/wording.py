"""Formats counts and times for messages."""

from lintai.base import times

# Each unit, its length in seconds, and the count from which the next unit takes over.
_UNITS = (("minute", 60, 60), ("hour", 3600, 48), ("day", 86_400, 30))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def local_time(ms: int) -> str:
    return times.to_local(ms).strftime("%Y-%m-%d %H:%M")


def ago(ms: int) -> str:
    """Returns text like "3 hours ago", or a date if the time is long past or in the future."""
    seconds = (times.now() - ms) // 1000
    if abs(seconds) < 60:
        return "just now"
    for unit, length, limit in _UNITS:
        if 0 < seconds // length < limit:
            return f"{counted(seconds // length, unit)} ago"
    return f"on {local_time(ms).partition(' ')[0]}"
