"""Secrets that are known because the same turn gave them away elsewhere."""

import re
from collections.abc import Callable, Iterator

from lintai.capture.redaction.pattern import JUDGED_CHARS, MASK, Span
from lintai.capture.redaction.scan import lower_case
from lintai.capture.redaction.secret_names import KEYWORDS
from lintai.capture.redaction.values import SHORTEST_SETTING, SHORTEST_WORD, is_ordinary
from lintai_projections.language.stopwords import STOPWORDS

# Each costs a pass over every text of the turn.
MAX_VALUES = 200
# From this length on a value counts inside a longer word too, as in `-pVALUE`.
UNMISTAKABLE_CHARS = 8
# The passwords of development setups, which are also the names of things.
_DEFAULTS = """
admin administrator root user guest test testing demo example sample local localhost docker develop
development staging production postgres postgresql mysql mariadb mongo mongodb redis rabbitmq minio
elastic grafana keycloak neo4j oracle ubuntu vagrant django rails laravel wordpress
"""
_COMMON = frozenset(_DEFAULTS.split()) | KEYWORDS


class Repeats:
    def __init__(self) -> None:
        # Finds the text that the turn asked to forget.
        self.forgotten: Callable[[str], Iterator[Span]] | None = None
        self._values: dict[str, str] = {}  # From lower case to the spelling that was met.

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values.values())

    def learn_again(self, value: str) -> None:
        """One that another turn has learnt."""
        self._add(value, SHORTEST_SETTING)

    def learn(self, value: str, is_typed: bool = False) -> None:
        """Mere words or digits count only from the user: in code they are names and numbers."""
        if not re.fullmatch(r"[A-Za-z_ .-]+|[\d.]+", value):
            self._add(value, SHORTEST_WORD)
        elif is_typed and (re.search(r" |[a-z][A-Z]", value) or not is_ordinary(value)):
            self._add(value, SHORTEST_SETTING)

    def learn_private(self, text: str) -> None:
        """Its clauses, and by themselves its names and numbers."""
        for clause in re.split(r"[\n,;]|[.!?:](?:\s|\Z)", text):
            self._add(clause.strip(), SHORTEST_SETTING)
        for word in re.findall(r"\w[\w@.+-]*\w", text):
            if not (word.isalpha() and word.islower()):
                self._add(word, SHORTEST_SETTING)

    def spans(self, text: str) -> Iterator[Span]:
        if self.forgotten:
            yield from self.forgotten(text)
        lower = lower_case(text) if self._values else ""
        for value in self._values:
            is_unmistakable = len(value) >= UNMISTAKABLE_CHARS and not value.isalpha()
            end = 0
            while (start := lower.find(value, end)) >= 0:
                end = start + len(value)
                around = lower[start - 1 : start] + lower[end : end + 1]
                if is_unmistakable or not re.search(r"[a-z0-9]", around):
                    yield start, end

    def _add(self, written: str, shortest: int) -> None:
        value = lower_case(written)
        is_telling = value not in _COMMON and value not in STOPWORDS and MASK not in value
        if shortest <= len(value) <= 10 * JUDGED_CHARS and is_telling and len(self) < MAX_VALUES:
            self._values[value] = written
