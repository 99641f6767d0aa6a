"""The stretch of a text that shows best why a query found it."""

import re
from collections import Counter

from lintai_projections.language.terms import terms

ELLIPSIS = "…"
# A run without spaces is looked at in pieces.
_WORD = re.compile(r"\S{1,40}")
_LINE_END = re.compile(r"[.!?] |[。！？\n]")


def snippet(text: str, query: str, limit: int) -> str:
    """At most `limit` characters. It takes time by the square of the matches: give an excerpt."""
    if len(text) <= limit:
        return text
    room = limit - 2 * len(ELLIPSIS)
    first, last = _densest(text, set(terms(query)), room)
    earliest = max(last - room, 0)
    # From the start of the matching line if that fits, and else with some words before the match.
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
    """The span of at most `room` characters with the most of the terms; a rare one counts more."""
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
