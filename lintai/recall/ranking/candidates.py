"""Fetches a query's candidates from the indexes, and counts the query's terms in them."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from lintai.recall.ranking.query import SYNONYM_SHARE, Query
from lintai_projections.folds import documents
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes.embedder import Floats
from lintai_projections.indexes.ranking_rows import CandidateRow, candidate_rows
from lintai_projections.indexes.vectors import ScopeVectors
from lintai_projections.read_model import ReadModel

Ints = NDArray[np.int64]

# Three times as many candidates add 0.3 points of recall, and double the time.
BY_WORDS = 60
BY_MEANING = 30
BY_DATE = 30
# The neighbours of this many of the best matches are candidates too: the answer often follows.
WITH_NEIGHBOURS = 10
NEIGHBOURS = (1, 2, -1)
# If at most this many documents pass a filter, they are all candidates. Otherwise the indexes are
# asked for more results, in proportion to what the filter will remove.
MAX_FILTERED_CANDIDATES = 2000
MAX_SYNONYMS_COUNTED = 3


class Candidates(Struct, frozen=True):
    """Arrays with one entry per document, in row id order, or one per passage or vector."""

    row_ids: Ints
    at: Ints
    traits: Ints
    speakers: tuple[str, ...]
    session_terms: Ints  # The length of the document's whole session.
    first_passage: Ints
    passage_lengths: Ints
    passage_exact_counts: Floats  # A column for each of the query's terms.
    passage_counts: Floats  # This field and `counts` include synonyms.
    counts: Floats
    cosines: Floats  # The mean of the document's and its best passage's cosine; 0 without vectors.
    vector_cosines: Floats
    first_vector: Ints  # Each document's offset in `vector_cosines`, and then the end offset.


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
    if allowed is not None and len(allowed) > MAX_FILTERED_CANDIDATES:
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
        row_ids = set(allowed) if len(allowed) <= MAX_FILTERED_CANDIDATES else row_ids & allowed
    return assemble(candidate_rows(read_model.db, scope.number, row_ids), query, vectors)


def assemble(
    rows: Sequence[CandidateRow], query: Query, vectors: tuple[ScopeVectors, Floats] | None
) -> Candidates | None:
    """Builds the candidates from rows such as `gather` selects, which are in row id order."""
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
    """Returns each term's count in each passage, first without and then with its synonyms."""
    wanted = np.array(ids := query.ids, np.uint32)
    # A lookup table on the ids' low 16 bits quickly rules out most positions.
    prefilter = np.zeros(1 << 16, bool)
    prefilter[wanted & 0xFFFF] = True
    (places,) = prefilter.take(held & 0xFFFF).nonzero()
    columns = wanted.searchsorted(met := held[places])
    is_match = wanted.take(columns, mode="clip") == met
    places, columns = places[is_match], columns[is_match]
    passages = lengths.cumsum().searchsorted(places, "right")
    cells = np.bincount(passages * len(wanted) + columns, minlength=len(lengths) * len(wanted))
    counts = cells.reshape(len(lengths), len(wanted)).astype(np.float32)
    column = {id: at for at, id in enumerate(ids)}
    is_synonym = np.zeros((len(ids), len(query.terms)), np.float32)
    for at, term in enumerate(query.terms):
        for id in term.synonyms.values():
            is_synonym[column[id], at] = 1
    own: Floats = counts.take([column[term.id] for term in query.terms], 1)
    return own, own + SYNONYM_SHARE * np.minimum(counts @ is_synonym, MAX_SYNONYMS_COUNTED)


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
