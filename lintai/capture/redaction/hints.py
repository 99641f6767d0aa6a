"""Finds which rules' hints occur in a text."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from lintai.capture.redaction.pattern import Rule

# One pattern for all hints scans several times as fast as a search for each. It takes as long to
# compile as it saves on this much text, which a hook seldom sees.
COMPILE_AFTER_CHARS = 100_000
# The common characters of prose and code, from the rarest to the most common.
_BY_FREQUENCY = "zqjx:kv-ywb_./gfhmpudclsrnioate "


class _Anchored(NamedTuple):
    number: int  # The hint's place among all hints.
    hint: str
    anchor: int  # The index of its rarest character.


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
        if self._scanned < COMPILE_AFTER_CHARS:
            return [(hint, rules) for hint, rules in self.rules.items() if hint in text]
        found = {
            (number, hint)
            for match in self._pattern.finditer(text)
            for number, hint, anchor in self._by_anchor[match[0]]
            if match.start() >= anchor and text.startswith(hint, match.start() - anchor)
        }
        return [(hint, self.rules[hint]) for _, hint in sorted(found)]

    @cached_property
    def _by_anchor(self) -> dict[str, list[_Anchored]]:
        found: dict[str, list[_Anchored]] = {}
        for number, hint in enumerate(self.rules):
            rarest = min(hint, key=_BY_FREQUENCY.find)
            found.setdefault(rarest, []).append(_Anchored(number, hint, hint.index(rarest)))
        return found

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        """Matches only a hint's rarest character, so `re` skips most text and hints may overlap."""
        branches = []
        for character, hints in self._by_anchor.items():
            rests = (f"{re.escape(hint[at + 1 :])}(?<={re.escape(hint)})" for _, hint, at in hints)
            branches.append(f"{re.escape(character)}(?={'|'.join(rests)})")
        return re.compile("|".join(branches))
