"""The signals whose weighted sum is a memory's score. Each is a pure function of the candidates."""

import numpy as np

from lintai.recall.ranking.candidates import Candidates, Ints
from lintai.recall.ranking.query import Query, rarity
from lintai.recall.ranking.recency import Recency
from lintai_projections.folds import records
from lintai_projections.folds.segments import FIRST_PLACE, PLACE_BITS, Scope
from lintai_projections.indexes.embedder import Floats

# Fitted on the benchmarks in docs/reference/benchmarks.md: "recent" and "branch" on the real
# histories, and most others on the chats. The first four sum to 1.
WEIGHTS = {
    "words": 0.24,
    "neighbours": 0.18,
    "meaning": 0.28,
    "session": 0.30,
    "reply": 0.16,
    "date": 0.48,
    "speaker": 0.30,
    "role": -0.25,
    "opening": 0.14,
    "named": 0.40,
    "recent": 0.70,
    "branch": 0.30,
    "graph": 0.08,
    "standing": 0.15,
}
K1, B = 1.2, 0.75
# Matching a term at all counts for more in the neighbourhood than how densely it does.
NEAR_K1, NEAR_B = 1.0, 0.3
# The weight of a term in the document this many places earlier (or later, if negative).
NEARBY = {1: 0.8, 2: 0.6, -1: 0.5, -2: 0.4}
# A turn has both a question and its answer, so it depends less on its neighbours than a message.
BETWEEN_TURNS = 0.5
DAY = 86_400_000
# What happened on a day is often reported in the days after it.
REPORTED_WITHIN = 7 * DAY
MIN_TOP_COSINE = 0.1
# A memory this many conversations back is not recent at all.
LONG_AGO = 60


def signals(found: Candidates, query: Query, scope: Scope, passages: Floats) -> dict[str, Floats]:
    """Returns each signal's value for every candidate. `passages` comes from `passage_words`."""
    weights = np.array([term.weight for term in query.terms], np.float32)
    counts = found.counts
    lengths = np.add.reduceat(found.passage_lengths, found.first_passage)
    relative = lengths * (scope.documents / max(scope.terms, 1))
    words = _scaled(
        np.maximum.reduceat(passages, found.first_passage) + _saturated(counts, relative) @ weights
    )
    meaning = np.maximum(found.cosines, 0) / max(found.cosines.max(), MIN_TOP_COSINE)
    traits = found.traits
    is_message = traits & records.IS_MESSAGE > 0
    answered = (words + meaning) / 2 * (traits & records.ASKS > 0)
    found_signals = {
        "words": words,
        "neighbours": _scaled(
            _with_neighbours(found.row_ids, counts, relative, is_message) @ weights
        ),
        "meaning": meaning,
        "session": _session(found, counts, query, scope),
        "reply": _shifted(found.row_ids, answered, 1),
        "role": traits & records.BY_ASSISTANT > 0,
        "opening": (found.row_ids & (1 << PLACE_BITS) - 1 == FIRST_PLACE) & is_message,
        "standing": 1.0 * (traits & records.IS_PINNED > 0) - (traits & records.IS_REWOUND > 0),
    }
    if query.spans:
        found_signals["date"] = _date(found.at, query)
    if query.named:
        found_signals["named"] = np.array([query.named.get(s, 0) for s in found.row_ids.tolist()])
    if query.recency:
        found_signals["recent"] = _recent(found, query, query.recency)
        found_signals["branch"] = np.isin(found.row_ids, list(query.recency.on_branch))
    if query.speakers:
        found_signals["speaker"] = np.array([name in query.speakers for name in found.speakers])
    return {name: values.astype(np.float32) for name, values in found_signals.items()}


def passage_words(found: Candidates, query: Query, scope: Scope) -> Floats:
    """BM25 of each passage."""
    relative = found.passage_lengths * (scope.passages / max(scope.terms, 1))
    weights = np.array([term.weight for term in query.terms], np.float32)
    scores: Floats = _saturated(found.passage_counts, relative) @ weights
    return scores


def _saturated(
    counts: Floats, relative_lengths: np.ndarray, k1: float = K1, b: float = B
) -> Floats:
    """BM25's factor for a term's count, from 0 to 1."""
    halfway: Floats = (k1 * (1 - b + b * relative_lengths)).astype(np.float32)
    return counts / (counts + halfway[:, None])


def _scaled(values: Floats) -> Floats:
    return values / max(values.max(), 1e-9)


def _shifted(row_ids: Ints, values: Floats, places: int) -> Floats:
    """Returns for each document the values of the document `places` before it, or else 0."""
    other = row_ids.searchsorted(wanted := row_ids - places)
    is_there = row_ids.take(other, mode="clip") == wanted
    shifted: Floats = (values.take(other, 0, mode="clip").T * is_there).T
    return shifted


def _with_neighbours(
    row_ids: Ints, counts: Floats, relative_lengths: np.ndarray, is_message: np.ndarray
) -> Floats:
    best = _saturated(counts, relative_lengths, NEAR_K1, NEAR_B)
    own = best * np.where(is_message, np.float32(1), np.float32(BETWEEN_TURNS))[:, None]
    for places, share in NEARBY.items():
        best = np.maximum(best, share * _shifted(row_ids, own, places))
    return best


def _session(found: Candidates, counts: Floats, query: Query, scope: Scope) -> Floats:
    """Returns each session's BM25. Terms are counted only in its candidates, which have most."""
    sessions = found.row_ids >> PLACE_BITS
    is_first = np.concatenate([[True], sessions[1:] != sessions[:-1]])
    (starts,) = is_first.nonzero()
    summed = np.add.reduceat(counts, starts)
    sessions_per_document = (summed > 0).sum(0) / np.maximum((counts > 0).sum(0), 1)
    weights = [
        term.share * rarity(term.documents * ratio, scope.segments)
        for term, ratio in zip(query.terms, sessions_per_document.tolist(), strict=True)
    ]
    relative = found.session_terms[starts] * (scope.segments / max(scope.terms, 1))
    scores = _saturated(summed, relative) @ np.array(weights, np.float32)
    of_documents: Floats = _scaled(scores)[is_first.cumsum() - 1]
    return of_documents


def _recent(found: Candidates, query: Query, recency: Recency) -> Floats:
    """Returns recency from 0 to 1. Notes, pins and matches of a rare identifier never age."""
    since = (np.array(recency.ends[:LONG_AGO], np.int64) > found.at[:, None]).sum(1)
    is_lasting = found.traits & (records.IS_NOTE | records.IS_PINNED) > 0
    is_lasting |= (found.counts[:, query.rare_identifiers] >= 1).any(1)
    recent: Floats = 1 - np.log1p(since * ~is_lasting) / np.log1p(LONG_AGO)
    return recent


def _date(at: Ints, query: Query) -> Floats:
    starts, ends = np.array(query.spans).T[:, :, None]
    within = ((at >= starts - DAY) & (at < ends + DAY)).any(0)
    reported_later = ((at >= starts) & (at < ends + REPORTED_WITHIN)).any(0)
    scores: Floats = (within.astype(np.float32) + reported_later) / 2
    return scores
