"""The ranking for searches and hooks: gather candidates, weigh their signals, keep the best."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lintai.recall.filters import NO_FILTERS, Filters
from lintai.recall.ranking.candidates import Candidates, gather
from lintai.recall.ranking.graph import one_hop
from lintai.recall.ranking.query import Query, analyse
from lintai.recall.ranking.recency import Recency
from lintai.recall.ranking.signals import WEIGHTS, passage_words, signals
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes.embedder import Embedder, Floats
from lintai_projections.indexes.vectors import ScopeVectors
from lintai_projections.read_model import ReadModel

# Unrelated texts seldom reach this cosine. Below it, a result needs one of the _REASONS signals.
MIN_COSINE = 0.22
GRAPH_SEEDS = 3
_REASONS = ("neighbours", "date", "speaker", "named", "graph")
# Now and then OpenBLAS flags a product of finite numbers as invalid, and numpy prints a warning.
without_false_warnings = np.errstate(invalid="ignore")
Gather = Callable[
    [ReadModel, Scope, Query, tuple[ScopeVectors, Floats] | None, int, str], Candidates | None
]


class RankOptions(Struct, frozen=True):
    """How to rank: what the settings say, and the time that "yesterday" counts from."""

    embedder: Embedder | None
    now: int
    graph: bool = False
    source_prefix: str = ""
    filters: Filters = NO_FILTERS
    recency: Recency | None = None  # If given, recent work is preferred.


class Hit(Struct, frozen=True):
    row_id: int
    score: float
    parts: dict[str, float]
    row: int  # The index in the candidates' arrays.


class Ranking(Struct, frozen=True, dict=True):
    query: Query
    hits: list[Hit] = []
    candidates: Candidates | None = None
    words: Floats = np.zeros(0)  # BM25 of all candidates' passages.

    def passage_scores(self, hit: Hit) -> tuple[list[float], list[float]]:
        """Returns the BM25 of each of the hit's passages, and the share of the query in each."""
        assert self.candidates
        first, *after = self.candidates.first_passage[hit.row : hit.row + 2].tolist()
        own = slice(first, after[0] if after else None)
        weights, total, best = self._scales
        held = np.minimum(self.candidates.passage_counts[own], 1)
        return (self.words[own] / best).tolist(), ((held * weights).sum(1) / total).tolist()

    @cached_property
    def _scales(self) -> tuple[Floats, float, float]:
        """The terms' weights, their sum, and the best passage's BM25."""
        weights = np.array([term.weight for term in self.query.terms], np.float32)
        return weights, max(weights.sum(), 1e-9), max(self.words.max(), 1e-9)


@without_false_warnings
def rank(
    read_model: ReadModel,
    scope: Scope,
    text: str,
    limit: int,
    ranker: RankOptions,
    source: Gather = gather,
) -> Ranking:
    query = analyse(read_model.db, scope, text, ranker.now)
    allowed = ranker.filters.row_ids(read_model.db, scope.number)
    query = replace(query, allowed=allowed, recency=ranker.recency)
    vectors = None
    stored = ranker.embedder and read_model.vectors.of_scope(scope.number, ranker.embedder)
    if ranker.embedder and stored and query.weights:
        vectors = stored, ranker.embedder.embed_query(query.text, query.word_weight)
    if not (query.weights or query.spans or query.named) or not (
        found := source(read_model, scope, query, vectors, limit, ranker.source_prefix)
    ):
        return Ranking(query)
    words = passage_words(found, query, scope)
    hits = _best(found, signals(found, query, scope, words), limit)
    if ranker.graph and hits:
        seeds = [
            (hit.row_id, hit.score / hits[0].score) for hit in hits[:GRAPH_SEEDS] if hit.score > 0
        ]
        reached = one_hop(read_model, scope, seeds)
        found = (
            gather(read_model, scope, query, vectors, limit, ranker.source_prefix, reached) or found
        )
        hop = np.array([reached.get(row_id, 0) for row_id in found.row_ids.tolist()], np.float32)
        words = passage_words(found, query, scope)
        hits = _best(found, signals(found, query, scope, words) | {"graph": hop}, limit)
    return Ranking(query, hits, found, words)


def _best(found: Candidates, values: dict[str, Floats], limit: int) -> list[Hit]:
    parts = np.array([values[name] * WEIGHTS[name] for name in values], np.float64)
    scores = parts.sum(0).round(4)
    reasons = sum(values.get(name, 0) for name in _REASONS)
    rows = np.flatnonzero((reasons > 0) | (found.cosines >= MIN_COSINE))
    # Of two equal matches, the newer goes first.
    rows = rows[np.lexsort((-found.row_ids[rows], -found.at[rows], -scores[rows]))[:limit]]
    chosen = (found.row_ids[rows], scores[rows], parts.T[rows].round(3), rows)
    return [
        Hit(
            row_id, score, {name: part for name, part in zip(values, own, strict=True) if part}, row
        )
        for row_id, score, own, row in zip(*(column.tolist() for column in chosen), strict=True)
    ]
