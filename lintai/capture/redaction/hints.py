"""Finds which rules' hints occur in a text."""

import re
from collections.abc import Iterable
from functools import cached_property

from lintai.capture.redaction.pattern import Rule

# One pattern for all hints scans twice as fast as a search for each. It takes as long to compile
# as it saves on this much text, which a hook seldom sees.
COMPILE_AFTER_CHARS = 100_000


class Hints:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules: dict[str, list[Rule]] = {}
        for rule in rules:
            for hint in rule.hints:
                self.rules.setdefault(hint, []).append(rule)
        self._scanned = 0

    def found_in(self, text: str) -> list[tuple[str, list[Rule]]]:
        """Returns each hint in the text with its rules, in the order of the rules."""
        self._scanned += len(text)
        hints = self.rules if self._scanned < COMPILE_AFTER_CHARS else self._candidates(text)
        return [(hint, self.rules[hint]) for hint in hints if hint in text]

    def _candidates(self, text: str) -> list[str]:
        search, at, numbered = self._pattern.search, 0, set()
        while found := search(text, at):
            numbered.update(self._starting_with[found[0]])
            at = found.start() + 1  # Hints may overlap.
        return [hint for _, hint in sorted(numbered)] if numbered else []

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(_any_of(self.rules))

    @cached_property
    def _starting_with(self) -> dict[str, list[tuple[int, str]]]:
        numbered = list(enumerate(self.rules))
        return {hint: [x for x in numbered if x[1].startswith(hint)] for hint in self.rules}


def _any_of(words: Iterable[str]) -> str:
    """Returns a pattern for the shortest of the words, which reads a shared beginning only once."""
    rests: dict[str, list[str]] = {}
    for word in words:
        rests.setdefault(word[:1], []).append(word[1:])
    if "" in rests:
        return ""
    return f"(?:{'|'.join(re.escape(first) + _any_of(rest) for first, rest in rests.items())})"
