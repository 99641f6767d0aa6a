"""Remembers the secrets that a turn exposed, and finds their unlabelled repeats."""

import re
from collections.abc import Callable, Iterator

from lintai.capture.redaction.pattern import JUDGED_CHARS, MASK, Span
from lintai.capture.redaction.scan import lower_case
from lintai.capture.redaction.secret_names import KEYWORDS
from lintai.capture.redaction.values import SHORTEST_SETTING, SHORTEST_WORD, is_ordinary
from lintai_projections.language.stopwords import STOPWORDS

# Each value costs a pass over every text of the turn.
MAX_VALUES = 200
# From this length on a value counts inside a longer word too, as in `-pVALUE`.
UNMISTAKABLE_CHARS = 8
# These default passwords of development setups are also ordinary names, so they are not tracked.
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
        self._values: dict[str, str] = {}  # Maps lower case to the original spelling.

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[str]:
        return iter(self._values.values())

    def inherit(self, value: str) -> None:
        """Adds a value that an earlier turn exposed."""
        self._add(value, SHORTEST_SETTING)

    def learn(self, value: str, is_typed: bool = False) -> None:
        """Adds a secret.

        Plain words and numbers count only if the user typed them, because in code they are usually
        just names and numbers.
        """
        if not re.fullmatch(r"[A-Za-z_ .-]+|[\d.]+", value):
            self._add(value, SHORTEST_WORD)
        elif is_typed and (re.search(r" |[a-z][A-Z]", value) or not is_ordinary(value)):
            self._add(value, SHORTEST_SETTING)

    def learn_private(self, text: str) -> None:
        """Adds each clause of a `<private>` text, and also each name and number in it."""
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
        is_distinctive = value not in _COMMON and value not in STOPWORDS and MASK not in value
        if (
            shortest <= len(value) <= 10 * JUDGED_CHARS
            and is_distinctive
            and len(self) < MAX_VALUES
        ):
            self._values[value] = written
