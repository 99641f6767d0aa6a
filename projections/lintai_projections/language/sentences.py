"""Cuts text into lines (sentences, list items, rows of code)."""

from zlib import crc32

from lintai_projections.language.patterns import lazy_pattern

# The pattern starts with a plain space, which `re` finds much faster than a look-behind.
_SENTENCE_END = lazy_pattern(
    r" (?<=[.!?] )(?:(?<!\d\. )(?<!e\.g\. )(?<!i\.e\. )(?<!vs\. ) *(?=[^a-z\s])"
    r"|(?:(?<=\S\d\. )|(?<=\w \d\. )) *(?=[A-Z]))"
)
_WIDE_ENDS = lazy_pattern("(?<=[。！？])")


def split_lines(text: str) -> list[str]:
    """Returns the sentences of each row, stripped, without empty ones."""
    rows = text.splitlines()
    if not text.isascii():
        rows = [piece for row in rows for piece in _WIDE_ENDS.split(row)]
    return [line for row in rows for part in _SENTENCE_END.split(row) if (line := part.strip())]


def checksum(line: str) -> int:
    """Identifies a line wherever it is repeated, without storing its text."""
    return crc32(line.encode())


def shorten(text: str, limit: int) -> str:
    """Returns the text as one row of at most `limit` characters."""
    text = " ".join(text[: limit * 4].split())
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
