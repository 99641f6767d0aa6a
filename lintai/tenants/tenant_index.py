"""An in-memory index of one tenant's documents, from which a search takes its candidates.

The store's text index is not used, because its ranking depends on term counts over all tenants and
on how far other tenants' writes have advanced it. Here the same documents always give the same
candidates, however they were batched.
"""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lintai.recall.ranking import candidates
from lintai.recall.ranking.candidates import Candidates, Ints
from lintai.recall.ranking.query import SYNONYM_SHARE, Query
from lintai.recall.ranking.signals import K1, B
from lintai.tenants.columns import Codes, Column, leaders, runs, starts
from lintai.tenants.field_index import FieldIndex, Mask
from lintai.tenants.names import User
from lintai.tenants.postings import Postings
from lintai.tenants.profile import Profile
from lintai.tenants.schemas import Narrowed
from lintai_projections.folds.records import ID_BYTES
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes.embedder import Floats
from lintai_projections.indexes.ranking_rows import NEVER, TenantRow
from lintai_projections.indexes.vectors import ScopeVectors, signs_of
from lintai_projections.read_model import ReadModel

DROPPED = -NEVER
# The first seven columns of a `TenantRow`, and then those that are computed here.
ROW_ID, AT, _, SESSION, FIRST_VECTOR, VECTORS, PASSAGES = range(7)
FIRST_PASSAGE, FIRST_TERM, TERMS, SPEAKER, WIDTH = range(7, 12)
# Estimated memory for each document, and for each term with its posting.
ROW_BYTES, TERM_BYTES = 300, 13
# This many dropped rows do not slow a search noticeably.
DROPPED_ROWS = 1000
# Indexing or counting takes about 50 bytes a term, so documents go in groups of this many terms.
GROUP_TERMS = 150_000


class TenantIndex:
    """Numbers documents in order of arrival. A changed document is dropped and added again.

    Everything is in flat arrays, because reading a hundred scattered objects costs a tenth of a
    search's time.
    """

    def __init__(self) -> None:
        # The row ids of documents that changed after they were indexed.
        self.stale: set[int] = set()
        self._bytes = 0
        self._fields = FieldIndex()
        self._profile: Profile | None = None
        self._numbers: dict[int, int] = {}  # By row_id.
        self._table = Column(np.int64, WIDTH)
        self._passages, self._terms = Column(np.uint32), Column(np.uint32)
        # Searches scan these columns whole, so they are kept as contiguous arrays.
        self._at, self._ends, self._lengths = Column(np.int64), Column(np.int64), Column(np.float32)
        self._first_end = NEVER
        self._speakers, self._sessions = Codes[str](), Codes[int]()
        self._session_terms = Column(np.int64)
        self._postings = Postings()
        # For each vector: its document's number, and its sign bits in one column for each 64 bits.
        self._owners = Column(np.int32)
        self._signs: list[Column] = []

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def bytes(self) -> int:
        return self._bytes + self._fields.bytes + (self._profile.bytes if self._profile else 0)

    @property
    def is_mostly_dropped(self) -> bool:
        return len(self._at.values) > 2 * len(self) + DROPPED_ROWS

    def put(self, rows: Iterable[TenantRow], vectors: ScopeVectors | None) -> None:
        group, size = [], 0
        for row in rows:
            group.append(row)
            if (size := size + len(row[-1])) > GROUP_TERMS * ID_BYTES:
                self._put(group, vectors)
                group, size = [], 0
        if group:
            self._put(group, vectors)

    def _put(self, rows: Sequence[TenantRow], vectors: ScopeVectors | None) -> None:
        *columns, ends, speakers, shapes, packed = zip(*rows, strict=True)
        self._drop(self._numbers.keys() & columns[ROW_ID])
        first, terms = len(self._at.values), np.frombuffer(b"".join(packed), np.uint32)
        self._numbers.update(zip(columns[ROW_ID], range(first, first + len(rows)), strict=True))
        table = np.empty((WIDTH, len(rows)), np.int64)
        table[:FIRST_PASSAGE] = columns
        table[SESSION] = self._sessions.of(columns[SESSION])
        table[SPEAKER] = self._speakers.of(speakers)
        table[TERMS] = lengths = [len(own) // ID_BYTES for own in packed]
        table[FIRST_TERM] = starts(table[TERMS]) + len(self._terms.values)
        table[FIRST_PASSAGE] = starts(table[PASSAGES]) + len(self._passages.values)
        self._table.extend(table.T)
        self._terms.extend(terms)
        self._passages.extend(np.frombuffer(b"".join(shapes), np.uint32))
        self._at.extend(table[AT])
        self._ends.extend(ends)
        self._first_end = min(self._first_end, *ends)
        self._lengths.extend(lengths)
        self._session_terms.extend(
            [0] * (len(self._sessions.names) - len(self._session_terms.values))
        )
        np.add.at(self._session_terms.values, table[SESSION], table[TERMS])
        self._postings.add(first, terms, lengths)
        if vectors:
            self._add_signs(first, table[FIRST_VECTOR], table[VECTORS], vectors)
        self._bytes += ROW_BYTES * len(rows) + TERM_BYTES * len(terms)

    def keep_only(self, row_ids: Iterable[int]) -> None:
        self._drop(self._numbers.keys() - set(row_ids))

    def shown(self, db: Connection, user: User, request: Narrowed, now: int) -> Mask | None:
        """Returns a mask of the current, unexpired documents that pass the filters.

        None means all.
        """
        row_ids = self._table.values[:, ROW_ID]
        passing = self._fields.passing(db, user, request, row_ids, self._at.values)
        if self._first_end > now:
            return passing
        return self._ends.values > now if passing is None else passing & (self._ends.values > now)

    def profile(self, db: Connection, by_meaning: bool, deadline: float) -> Profile:
        self._profile = self._profile or Profile(by_meaning)
        self._profile.catch_up(db, self._table.values[:, ROW_ID], deadline)
        return self._profile

    def is_shown(self, row_id: int, shown: Mask | None) -> bool:
        return row_id in self._numbers and (shown is None or bool(shown[self._numbers[row_id]]))

    def oldest_first(self, shown: Mask | None) -> Ints:
        """Returns the row ids of the shown documents, oldest first."""
        chosen = slice(None) if shown is None else shown
        row_ids: Ints = self._table.values[:, ROW_ID][chosen]
        return row_ids[np.lexsort((row_ids, self._at.values[chosen]))]

    def gather(
        self,
        shown: Mask | None,
        read_model: ReadModel,
        scope: Scope,
        query: Query,
        vectors: tuple[ScopeVectors, Floats] | None,
        depth: int,
        _source_prefix: str,
    ) -> Candidates | None:
        """Works like `candidates.gather`, but hidden documents never take a candidate's place."""
        by_words = self._by_words(query, scope, shown, max(candidates.BY_WORDS, depth))
        chosen = {*by_words.tolist(), *self._neighbours(by_words, shown)}
        if vectors and self._signs:
            limit = max(candidates.BY_MEANING, depth // 2)
            chosen.update(self._by_meaning(vectors[1], shown, limit).tolist())
        at = self._at.values
        for start, end in query.spans:
            chosen.update(self._latest((at >= start) & (at <= end), shown, candidates.BY_DATE))
        if query.speakers and len(by_words) < depth:
            named = np.isin(self._table.values[:, SPEAKER], self._speakers.of(query.speakers))
            chosen.update(self._latest(named, shown, depth))
        return self._assembled(np.fromiter(chosen, np.int64), query, vectors) if chosen else None

    def _assembled(
        self, numbers: Ints, query: Query, vectors: tuple[ScopeVectors, Floats] | None
    ) -> Candidates:
        rows = self._table.values.take(numbers, 0)
        rows = rows.take(rows[:, ROW_ID].argsort(), 0)
        groups = starts(rows[:, TERMS]) // GROUP_TERMS
        if not groups[-1]:
            return self._counted(rows, query, vectors)
        parts = np.split(rows, np.flatnonzero(np.diff(groups)) + 1)
        return _joined([self._counted(part, query, vectors) for part in parts])

    def _counted(
        self, rows: Ints, query: Query, vectors: tuple[ScopeVectors, Floats] | None
    ) -> Candidates:
        table = rows.T.copy()
        table[SESSION] = self._session_terms.values.take(table[SESSION])
        speakers = tuple(map(self._speakers.names.__getitem__, table[SPEAKER].tolist()))
        shapes = self._passages.values.take(runs(table[FIRST_PASSAGE], table[PASSAGES])).tobytes()
        held, spans = self._terms.values.data, table[[FIRST_TERM, TERMS]].T.tolist()
        terms = b"".join([held[first : first + count] for first, count in spans])
        return candidates.from_columns(
            table[:FIRST_PASSAGE], speakers, [shapes], [terms], query, vectors
        )

    def _drop(self, row_ids: Iterable[int]) -> None:
        for row_id in row_ids:
            row = self._table.values[number := self._numbers.pop(row_id)]
            self._ends.values[number] = self._first_end = DROPPED
            self._session_terms.values[row[SESSION]] -= row[TERMS]

    def _add_signs(self, number: int, first: Ints, count: Ints, vectors: ScopeVectors) -> None:
        words = vectors.signs.take(runs(first, count), 0).view(np.uint64).T
        self._signs = self._signs or [Column(np.uint64) for _ in words]
        for column, word in zip(self._signs, words, strict=True):
            column.extend(word)
        self._owners.extend(np.arange(number, number + len(count)).repeat(count))

    def _by_words(self, query: Query, scope: Scope, shown: Mask | None, limit: int) -> Ints:
        """Returns the best documents by BM25, using the query's term weights."""
        if not query.terms:
            return np.zeros(0, np.int64)
        weights = {
            id: SYNONYM_SHARE * term.weight for term in query.terms for id in term.synonyms.values()
        }
        weights |= {term.id: term.weight for term in query.terms}
        numbers, counts, sizes = self._postings.find(sorted(weights))
        per_term = K1 * B * scope.documents / max(scope.terms, 1)
        halfway = self._lengths.values.take(numbers) * per_term + K1 * (1 - B)
        gains = np.array([weights[id] for id in sorted(weights)], np.float32).repeat(sizes)
        scores = np.zeros(len(self._at.values), np.float32)
        np.add.at(scores, numbers, gains * counts / (counts + halfway))
        if shown is not None:
            scores *= shown
        found = leaders(scores, limit)
        return self._best(found, scores[found], limit)

    def _neighbours(self, best: Ints, shown: Mask | None) -> list[int]:
        row_ids = self._table.values[best[: candidates.WITH_NEIGHBOURS], ROW_ID].tolist()
        found = [
            self._numbers.get(row_id + step) for row_id in row_ids for step in candidates.NEIGHBOURS
        ]
        return [n for n in found if n is not None and (shown is None or shown[n])]

    def _by_meaning(self, query: Floats, shown: Mask | None, limit: int) -> Ints:
        """Returns the documents whose vectors share the most sign bits with the query's."""
        owners, opposite = self._owners.values, ~signs_of(query[None]).view(np.uint64)[0]
        agreeing = np.zeros(len(owners), np.uint16)
        for column, word in zip(self._signs, opposite, strict=True):
            agreeing += np.bitwise_count(column.values ^ word)
        if shown is not None:
            agreeing *= shown.take(owners)
        found = leaders(agreeing, limit)
        return self._best(owners[found], agreeing[found], limit)

    def _latest(self, chosen: Mask, shown: Mask | None, limit: int) -> list[int]:
        (numbers,) = (chosen if shown is None else chosen & shown).nonzero()
        at = self._at.values[numbers]
        found = leaders(at - DROPPED, limit)
        latest: list[int] = self._best(numbers[found], at[found], limit).tolist()
        return latest

    def _best(self, numbers: NDArray[Any], scores: NDArray[Any], limit: int) -> Ints:
        """Returns the best first. Ties are broken by row id, since numbers depend on batching."""
        order = np.lexsort((self._table.values[numbers, ROW_ID], scores))
        return numbers[order[: -limit - 1 : -1]]


def _joined(parts: Sequence[Candidates]) -> Candidates:
    """Concatenates candidates, shifting each part's passage and vector offsets to match."""
    passages = starts(np.array([len(part.passage_lengths) for part in parts]))
    vectors = np.cumsum([0, *(part.first_vector[-1] for part in parts)])
    fields: dict[str, Any] = {
        "speakers": tuple(speaker for part in parts for speaker in part.speakers),
        "first_passage": np.concatenate(
            [p.first_passage + passages[n] for n, p in enumerate(parts)]
        ),
        "first_vector": np.concatenate(
            [[0], *(part.first_vector[1:] + vectors[n] for n, part in enumerate(parts))]
        ),
    }
    for name in set(Candidates.__struct_fields__) - fields.keys():
        fields[name] = np.concatenate([getattr(part, name) for part in parts])
    return Candidates(**fields)
