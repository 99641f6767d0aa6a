"""Gathering a query's candidates, and counting its terms in them. All reading happens here."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lintai.recall.ranking.query import KIN_SHARE, Query
from lintai_projections.folds import documents
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes.embedder import Floats
from lintai_projections.indexes.ranking_rows import CandidateRow, candidate_rows
from lintai_projections.indexes.vectors import ScopeVectors
from lintai_projections.read_model import ReadModel

Ints = NDArray[np.int64]

# Three times as many add 0.3 points of recall, and double the time.
BY_WORDS = 60
BY_MEANING = 30
BY_DATE = 30
# The neighbours of this many of the best matches are candidates too: the answer often follows.
WITH_NEIGHBOURS = 10
NEIGHBOURS = (1, 2, -1)
# If up to this many documents pass a filter, they are all candidates. With more, the indexes are
# asked for as many more as the filter will take away.
ALL_OF_A_SOURCE = 2000
MAX_KIN_COUNTED = 3


class Candidates(Struct, frozen=True):
    """One entry per document, in the order of their row_ids, unless named for passages."""

    row_ids: Ints
    at: Ints
    traits: Ints
    speakers: tuple[str, ...]
    session_terms: Ints  # The length of the document's whole session.
    first_passage: Ints
    passage_lengths: Ints
    passage_exact_counts: Floats  # A column for each of the query's terms.
    passage_counts: Floats  # Their kin count too, here and below.
    counts: Floats
    cosines: Floats  # The mean of the whole's and the nearest passage's; 0 without vectors.
    vector_cosines: Floats
    first_vector: Ints  # Where the document's are among them, and where the last one's end.


def gather(
    read_model: ReadModel,
    scope: Scope,
    query: Query,
    vectors: tuple[ScopeVectors, Floats] | None,
    depth: int,
    source_prefix: str,
    also: Iterable[int] = (),
) -> Candidates | None:
    allowed = query.allowed
    if source_prefix:
        of_source = frozenset(
            documents.row_ids_of_source(read_model.db, scope.number, source_prefix)
        )
        allowed = of_source if allowed is None else allowed & of_source
    if allowed is not None and len(allowed) > ALL_OF_A_SOURCE:
        depth = max(depth, BY_WORDS) * scope.documents // len(allowed)
    proposed, waiting = read_model.candidates(scope.number, query.ids, max(BY_WORDS, depth))
    row_ids = {*proposed, *waiting, *also, *query.named}
    row_ids.update(query.recency.latest_row_ids if query.recency else ())
    row_ids.update(row_id + step for row_id in proposed[:WITH_NEIGHBOURS] for step in NEIGHBOURS)
    if vectors:
        row_ids.update(vectors[0].nearest(vectors[1], max(BY_MEANING, depth // 2)))
    for start, end in query.spans:
        row_ids.update(
            documents.latest_row_ids_between(read_model.db, scope.number, start, end, BY_DATE)
        )
    if allowed is not None:
        row_ids = set(allowed) if len(allowed) <= ALL_OF_A_SOURCE else row_ids & allowed
    return assemble(candidate_rows(read_model.db, scope.number, row_ids), query, vectors)


def assemble(
    rows: Sequence[CandidateRow], query: Query, vectors: tuple[ScopeVectors, Floats] | None
) -> Candidates | None:
    """From rows such as `gather` selects, in the order of their row_ids."""
    if not rows:
        return None
    *numbers, speakers, shapes, packed = zip(*rows, strict=True)
    return from_columns(np.array(numbers, np.int64), speakers, shapes, packed, query, vectors)


def from_columns(
    numbers: Ints,
    speakers: tuple[str, ...],
    shapes: Sequence[bytes],
    packed: Sequence[bytes],
    query: Query,
    vectors: tuple[ScopeVectors, Floats] | None,
) -> Candidates:
    found, at, traits, session_terms, first_row, row_count, passages = numbers
    lengths = np.frombuffer(b"".join(shapes), np.uint32).astype(np.int64)
    first_passage = passages.cumsum() - passages
    exact, counts = _count(np.frombuffer(b"".join(packed), np.uint32), lengths, query)
    return Candidates(
        found,
        at,
        traits,
        speakers,
        session_terms,
        first_passage,
        lengths,
        exact,
        counts,
        np.add.reduceat(counts, first_passage),
        *_cosines(vectors, first_row, row_count),
    )


def _count(held: NDArray[np.uint32], lengths: Ints, query: Query) -> tuple[Floats, Floats]:
    """Each term's count in each passage: its own, and together with its kin's."""
    wanted = np.array(ids := query.ids, np.uint32)
    # A table on the ids' low halves finds the few places worth a look.
    sieve = np.zeros(1 << 16, bool)
    sieve[wanted & 0xFFFF] = True
    (places,) = sieve.take(held & 0xFFFF).nonzero()
    columns = wanted.searchsorted(met := held[places])
    is_match = wanted.take(columns, mode="clip") == met
    places, columns = places[is_match], columns[is_match]
    passages = lengths.cumsum().searchsorted(places, "right")
    cells = np.bincount(passages * len(wanted) + columns, minlength=len(lengths) * len(wanted))
    counts = cells.reshape(len(lengths), len(wanted)).astype(np.float32)
    column = {id: at for at, id in enumerate(ids)}
    is_kin = np.zeros((len(ids), len(query.terms)), np.float32)
    for at, term in enumerate(query.terms):
        for id in term.kin.values():
            is_kin[column[id], at] = 1
    own: Floats = counts.take([column[term.id] for term in query.terms], 1)
    return own, own + KIN_SHARE * np.minimum(counts @ is_kin, MAX_KIN_COUNTED)


def _cosines(
    vectors: tuple[ScopeVectors, Floats] | None, first: Ints, count: Ints
) -> tuple[Floats, Floats, Ints]:
    # Another process may have embedded more since the files were mapped.
    count = count * (first + count <= (vectors[0].count if vectors else -1))
    bounds = np.concatenate([[0], count.cumsum()])
    best, each = np.zeros(len(first), np.float32), np.zeros(0, np.float32)
    if vectors and bounds[-1]:
        rows = (first - bounds[:-1]).repeat(count) + np.arange(bounds[-1])
        each = vectors[0].cosines(rows, vectors[1])
        starts = bounds[:-1][count > 0]
        best[count > 0] = (np.maximum.reduceat(each, starts) + each[starts]) / 2
    return best, each, bounds
