"""A user's profile: what they have said about themselves, ranked for each request.

The profile is built from the user's own messages at the first `context` request, and is never
stored. So it reflects every correction and erasure, and no statement outlives its message.
"""

import time
from collections.abc import Iterator
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from lintai.tenants.columns import Column, leaders
from lintai.tenants.field_index import Mask, documents_at
from lintai.tenants.self_statements import TRAIT, SelfStatement, self_statements
from lintai.tenants.topics import topic_count, topics_of
from lintai_projections.indexes.embedder import STATIC_DIMENSIONS, Floats, static_embedder

Rows = NDArray[np.intp]

# A statement's weight is scaled up by its topic match and its similarity to the request, using the
# first two shares. The recency share is then added. All three were fitted on the tuning cases of
# `metrics.context`.
TOPIC_SHARE, MEANING_SHARE, RECENCY_SHARE = 1.2, 2.0, 0.05
# A longer statement takes the room of several, and is more often a story than a fact.
BRIEF_CHARS = 70
# Below this, a statement is neither lasting nor related enough to be worth a reader's attention.
MIN_SCORE = TRAIT
# A statement loses the penalty times its cosine, above the floor, to a statement already chosen.
REPEAT_PENALTY, REPEAT_FLOOR = 1.0, 0.3
# A later statement that reports a change is shown with an earlier one if their cosine reaches this.
CHANGE_COSINE = 0.35
SHORTLIST = 200
BATCH = 200
STATEMENT_BYTES = 4 * STATIC_DIMENSIONS + 400


class Unfinished(Exception):
    """The deadline passed before the profile was complete. The next call continues the work."""


class Profile:
    """A document's number is its index in `row_ids`. Callers may only append to that array."""

    def __init__(self, by_meaning: bool) -> None:
        self.statements: list[SelfStatement] = []
        self.row_ids = Column(np.int64)  # Each column has one entry for each statement.
        self._by_meaning = by_meaning
        self._read = 0
        self._order: Rows = np.zeros(0, np.intp)
        self._owners, self._at = Column(np.intp), Column(np.int64)
        self._weights, self._is_change = Column(np.float32), Column(bool)
        self._attributes = Column("U8")
        self._topics = Column(np.float32, topic_count())
        self._vectors = Column(np.float32, STATIC_DIMENSIONS)

    @property
    def bytes(self) -> int:
        return STATEMENT_BYTES * len(self.statements)

    def catch_up(self, db: Connection, row_ids: NDArray[np.int64], deadline: float) -> None:
        """Reads new documents until the deadline, but always at least one batch."""
        first = self._read
        while len(batch := row_ids[self._read : self._read + BATCH]):
            if self._read > first and time.monotonic() > deadline:
                raise Unfinished
            found = [
                (number, document, statement)
                for number, document in enumerate(documents_at(db, batch), self._read)
                if document and document.concept == "message" and not document.superseded_by
                if (said := document.said_by("user"))
                for statement in self_statements(said)
            ]
            new = [statement for _, _, statement in found]
            texts = [statement.text for statement in new]
            topics, vectors = topics_of(texts, "stated", self._by_meaning), self._embed(texts)
            self.statements += new
            self._owners.extend([number for number, _, _ in found])
            self.row_ids.extend([document.row_id for _, document, _ in found])
            self._at.extend([document.at for _, document, _ in found])
            self._weights.extend([each.weight * _brevity(each.text) for each in new])
            self._is_change.extend([statement.is_change for statement in new])
            self._attributes.extend([statement.attribute for statement in new])
            self._topics.extend(topics)
            self._vectors.extend(vectors)
            self._read += len(batch)

    def shown_rows(self, shown: Mask | None) -> Rows:
        """Returns the numbers of the statements in the shown documents, oldest first."""
        if len(self._order) < len(self.statements):
            self._order = np.lexsort((self.row_ids.values, self._at.values))
        return (
            self._order if shown is None else self._order[shown[self._owners.values[self._order]]]
        )

    def best(self, query: str, rows: Rows) -> Iterator[int]:
        """Yields the most relevant of `rows` first.

        Statements similar to a chosen one rank lower.
        """
        if not len(rows):
            return
        asked = topics_of([query], "asked", self._by_meaning)[0]
        related = np.zeros(len(self.statements), np.float32)
        for topic in asked.nonzero()[0]:
            related = np.maximum(
                related, TOPIC_SHARE * asked[topic] * self._topics.values[:, topic]
            )
        near = MEANING_SHARE * np.maximum(self._vectors.values @ self._embed([query])[0], 0)
        scores = (self._weights.values * (1 + related + near))[rows].round(4)
        scores = scores + RECENCY_SHARE * np.arange(len(rows)) / len(rows)
        shortlist = leaders(scores, SHORTLIST)
        rows, scores = rows[shortlist], scores[shortlist]
        vectors, repeats = self._vectors.values[rows], np.zeros(len(rows))
        while (left := scores - REPEAT_PENALTY * repeats).max() >= MIN_SCORE:
            best = int(left.argmax())
            yield int(rows[best])
            scores[best] = 0
            repeats = np.maximum(repeats, vectors @ vectors[best] - REPEAT_FLOOR)

    def updates(self, row: int, rows: Rows) -> list[int]:
        """Returns the later statements among `rows` that may have made this one outdated."""
        later = rows[int((rows == row).argmax()) + 1 :]
        found: list[int] = []
        if attribute := self.statements[row].attribute:
            found += later[self._attributes.values[later] == attribute][-1:].tolist()
        changes = later[self._is_change.values[later]]
        cosines = self._vectors.values[changes] @ self._vectors.values[row]
        if len(changes) and cosines.max() >= CHANGE_COSINE:
            found.append(int(changes[cosines.argmax()]))
        return found

    def _embed(self, texts: list[str]) -> Floats:
        """Always uses the built-in embedder, because the shares above were fitted to it."""
        if self._by_meaning and texts:
            return static_embedder().embed(texts)
        return np.zeros((len(texts), STATIC_DIMENSIONS), np.float32)


def _brevity(text: str) -> float:
    return float(min(BRIEF_CHARS / len(text), 1) ** 0.4)
