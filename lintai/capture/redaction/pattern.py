"""The `Rule` type, and the constants that all of redaction shares."""

import re
from collections.abc import Callable
from typing import NamedTuple

MASK = "[redacted]"
# A pattern reads this much of a value. A secret of that length is hidden to the end of its word.
JUDGED_CHARS = 200
# The `string` module has these too, but compiles a pattern when it is imported.
LOWER_CASE = "abcdefghijklmnopqrstuvwxyz"
ALPHANUMERIC = LOWER_CASE + LOWER_CASE.upper() + "0123456789"

Span = tuple[int, int]


class Rule(NamedTuple):
    """Hides the pattern's `secret` group, or the whole match if it has no such group."""

    name: str
    hints: tuple[str, ...]  # Lower case. The pattern is matched from the start of one of them.
    pattern: str  # In verbose syntax.
    confirm: Callable[[re.Match[str]], bool] | None = None
    from_word_before: bool = False  # The pattern is matched from the word that the hint follows.
    # If given, the text must also contain one of these. The check avoids compiling the pattern.
    needs: tuple[str, ...] = ()


def span_of(match: re.Match[str]) -> Span:
    return match.span("secret" if "secret" in match.re.groupindex else 0)
