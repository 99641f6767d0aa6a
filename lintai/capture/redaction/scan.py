"""Runs the rules over a text."""

import re
from collections.abc import Iterator
from functools import cache

from lintai.capture.redaction.hints import Hints
from lintai.capture.redaction.labelled import CONTEXTS, NAME_HINTS
from lintai.capture.redaction.pattern import ALPHANUMERIC, JUDGED_CHARS, Rule, Span, span_of
from lintai.capture.redaction.positions import CALLS, COMMANDS
from lintai.capture.redaction.table_cells import table_spans
from lintai.capture.redaction.vendors import SHORTEST_TOKEN, VENDOR_TOKENS
from lintai_projections.language.patterns import lazy_pattern

_CONTEXTS, _CALLS, _VENDORS = Hints((*CONTEXTS, *COMMANDS)), Hints(CALLS), Hints(VENDOR_TOKENS)
_HINT_CHARS = max(map(len, _CALLS.rules))
_IN_TOKENS = (ALPHANUMERIC + "_.=+~-").encode()
_SHAPES = bytes(ord("x" if byte in _IN_TOKENS else " ") for byte in range(256))
_LONG_WORD = b"x" * SHORTEST_TOKEN
_REST_OF_WORD = lazy_pattern(r"[\w+/=.~:;%$|!@#^*-]*(?<![.:;!])", re.ASCII)


def secret_spans(text: str) -> list[Span]:
    """Returns the spans of all secrets, in no order and possibly overlapping."""
    text = text.replace("\xa0", " ")  # Text from a web page or a chat has no-break spaces.
    lower = lower_case(text)
    hinted = _CONTEXTS.found_in(lower)
    if "(" in text and ('"' in text or "'" in text or "`" in text):
        ends = "(".join([part[-_HINT_CHARS:] for part in lower.split("(")])
        hinted += _CALLS.found_in(ends)
    if words := " ".join(_long_words(lower)):
        hinted += _VENDORS.found_in(words)
    spans = [span for hint, rules in hinted for span in _spans(text, lower, hint, rules)]
    if "|" in text and any(hint in lower for hint in NAME_HINTS):
        spans += table_spans(text)
    return spans


def lower_case(text: str) -> str:
    """Lowers the case and keeps all offsets. Only the dotted capital I would grow longer."""
    return text.replace("İ", "I").lower()


def _long_words(text: str) -> Iterator[str]:
    shapes = text.encode("ascii", errors="replace").translate(_SHAPES) + b" "
    end = 0
    while (start := shapes.find(_LONG_WORD, end)) >= 0:
        end = shapes.find(b" ", start)
        yield text[start:end]


def _spans(text: str, lower: str, hint: str, rules: list[Rule]) -> Iterator[Span]:
    rules = [rule for rule in rules if not rule.needs or any(map(text.__contains__, rule.needs))]
    at = lower.find(hint)
    while at >= 0:
        onward = at + 1  # What was taken for a value may hold a secret itself: `key: token=...`.
        for rule in rules:
            begin = _word_before(text, at) if rule.from_word_before else at
            match = _compiled(rule.pattern).match(text, begin)
            if match and (rule.confirm is None or rule.confirm(match)):
                start, end = span_of(match)
                if end - start >= JUDGED_CHARS - 1 and (rest := _REST_OF_WORD.match(text, end)):
                    end = rest.end()
                    onward = max(onward, end)
                yield start, end
        at = lower.find(hint, onward)


def _word_before(text: str, at: int) -> int:
    """Returns the start of the word before a hint.

    The search is limited for a hint without a leading space, because several such hints in one long
    word would each read it again.
    """
    floor = 0 if text[at] == " " else max(at - JUDGED_CHARS, 0)
    return max(text.rfind(" ", floor, at) + 1, text.rfind("\n", floor, at) + 1, floor)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return lazy_pattern(pattern, re.VERBOSE)
