"""Cuts out the part of a text that best shows why a query found it."""

import re
from collections import Counter

from lintai_projections.language.terms import terms

ELLIPSIS = "…"
# A long run without spaces is split into pieces.
_WORD = re.compile(r"\S{1,40}")
_LINE_END = re.compile(r"[.!?] |[。！？\n]")


def snippet(text: str, query: str, limit: int) -> str:
    """Returns at most `limit` characters. Time is quadratic in the matches, so pass an excerpt."""
    if len(text) <= limit:
        return text
    room = limit - 2 * len(ELLIPSIS)
    first, last = _densest(text, set(terms(query)), room)
    earliest = max(last - room, 0)
    # Start at the matching line if that fits, and otherwise a few words before the match.
    starts = [end.end() for end in _LINE_END.finditer(text, earliest, first)]
    if starts or not earliest:
        start = max(starts, default=0)
    else:
        start = min(first - (first - earliest) // 3, len(text) - room)
        start = text.find(" ", start, first) + 1 or start
    end = start + room
    if end < len(text) and (space := text.rfind(" ", max(last, end - room // 4), end + 1)) > 0:
        end = space
    shown = text[start:end].strip(f" \n{ELLIPSIS}")
    return f"{ELLIPSIS if start else ''}{shown}{ELLIPSIS if end < len(text) else ''}"


def _densest(text: str, wanted: set[str], room: int) -> tuple[int, int]:
    """Returns the span of at most `room` characters with the most terms. Rare terms count more."""
    words = ((word.span(), wanted.intersection(terms(word[0]))) for word in _WORD.finditer(text))
    matches = [(span, found) for span, found in words if found]
    counts = Counter(term for _, found in matches for term in found)
    best, best_worth = (0, 0), (0.0, 0)
    for at, ((start, _), _) in enumerate(matches):
        seen: set[str] = set()
        for (_, end), found in matches[at:]:
            if end - start > room:
                break
            seen |= found
            worth = sum(1 + 1 / counts[term] for term in sorted(seen)), start - end
            if worth > best_worth:
                best, best_worth = (start, end), worth
    return best
