"""Decides whether a prompt needs memory clearly enough to inject some automatically.

No single measure can decide that, so a logistic regression combines the prompt's situation with how
well the best memory matches. `metrics/fit_recall.py` fits the coefficients on real projects'
histories and on invented small stores, and sets the two biases (`opens` and `later`) by how many
needless injections they allow.
"""

from math import exp, log1p
from sqlite3 import Connection

import numpy as np

from lintai.recall.injection.situation import Situation
from lintai.recall.ranking.order import Placed
from lintai.recall.ranking.query import Query, rarity
from lintai.recall.ranking.ranker import Ranking
from lintai.recall.ranking.recency import Recency
from lintai.recall.term_weights import specificity
from lintai_projections.folds import records
from lintai_projections.folds.segments import PLACE_BITS, Scope
from lintai_projections.indexes.embedder import Embedder, Floats, StaticEmbedder

Evidence = dict[str, float]

THRESHOLD = 0.5
# Another embedder's cosines are on a different scale, so it uses WITHOUT_VECTORS.
WITH_STATIC_VECTORS: Evidence = {
    "opens": -0.48,
    "later": -1.65,
    "past": 0.81,
    "still": 0.7,
    "is_question": 0.87,
    "in_general": -0.65,
    "order": -0.95,
    "definite": 0.57,
    "new_names": 1.61,
    "cosine": 2.33,
    "new_here": 2.4,
    "known": 1.38,
    "length": -1.11,
    "together": 0.75,
    "behind_own": -0.73,
    "long_ago": -0.36,
    "other_identifier": -0.75,
}
WITHOUT_VECTORS: Evidence = {
    "opens": 0.07,
    "later": -1.22,
    "past": 0.75,
    "still": 0.81,
    "is_question": 0.93,
    "in_general": -0.69,
    "order": -1.08,
    "definite": 0.41,
    "new_names": 1.66,
    "new_here": 2.51,
    "known": 1.83,
    "length": -1.18,
    "together": 0.94,
    "behind_own": -0.87,
    "long_ago": -0.4,
    "other_identifier": -0.56,
}

# The wordings that count as evidence. situation.py has an example of each.
WEIGHED_WORDINGS = ("past", "still", "in_general", "order", "definite")
# Rarity says little in a store of a few documents, so this many are added to the total.
PRIOR_DOCUMENTS = 20
# A subject that fills the whole store is still the prompt's subject.
LEAST_RARITY = 0.3
# In a memory of fewer terms than this, each match counts for more.
SHORT_TERMS = 54
# A term is not new to a conversation if it occurs in this many of its latest turns.
OWN_TURNS = 60


def confidence(found: Evidence, embedder: Embedder | None) -> float:
    """Returns the estimated probability that the prompt needs memory."""
    is_static = embedder is not None and embedder.name == StaticEmbedder.name
    model = WITH_STATIC_VECTORS if is_static else WITHOUT_VECTORS
    return 1 / (1 + exp(-log_odds(model, found)))


def log_odds(model: Evidence, found: Evidence) -> float:
    """Returns the log odds that the prompt needs memory.

    A first prompt always passes if it shares a rare identifier with its best match.
    """
    total = sum(weight * found[name] for name, weight in model.items())
    return max(total, 0) if found["opens"] and found["rare_identifier"] else total


def evidence(
    db: Connection,
    scope: Scope,
    situation: Situation,
    ranking: Ranking,
    best: Placed,
    recent: Recency,
) -> Evidence:
    query, found = ranking.query, ranking.candidates
    assert found
    row = best.matched.row
    weights, whole_weight = _weights(query, scope)
    first = found.first_passage
    own = slice(first[row], first[row + 1] if row + 1 < len(first) else None)
    in_passage = found.passage_exact_counts[own] > 0
    held = np.minimum(found.counts[row], 1) * weights
    shared = {query.terms[column].text for column in np.flatnonzero(in_passage.any(0))}
    own_scores = (
        hit.score for hit in ranking.hits if hit.row_id >> PLACE_BITS == situation.segment
    )
    since = sum(end > best.document.at for end in recent.ends)
    each = {
        "opens": situation.opens,
        "later": not situation.opens,
        **{name: name in situation.wording for name in WEIGHED_WORDINGS},
        "is_question": situation.is_question,
        "new_names": situation.has_new_names,
        "cosine": found.cosines[row],
        # The weight of the shared terms that are new to this conversation.
        "new_here": log1p((held * ~_in_own_turns(db, query, situation.segment)).sum()),
        # How much of the prompt is in words that the store has at all.
        "known": weights.sum() / max(whole_weight, 1e-9),
        "length": log1p(min(found.passage_lengths[own].sum(), SHORT_TERMS)),
        "together": log1p(in_passage.sum(1).max()),  # Shared terms in one passage.
        # How much better one of this conversation's own turns matches.
        "behind_own": max(next(own_scores, 0) - best.score, 0),
        "long_ago": 0 if situation.is_question else log1p(since),
        "rare_identifier": in_passage[:, query.rare_identifiers].any(),
        "other_identifier": not query.identifiers <= shared,
    }
    return {name: float(value) for name, value in each.items()}


def _weights(query: Query, scope: Scope) -> tuple[Floats, float]:
    """Returns a weight from 0 to 1 for each term in the scope, and the sum over all terms."""
    total = scope.documents + PRIOR_DOCUMENTS
    counts = {term.text: term.documents for term in query.terms}
    weights = {}
    for term, share in query.shares.items():
        rare = rarity(counts.get(term, 1), total) / rarity(1, total)
        weights[term] = share * specificity().get(term, 1) * max(rare, LEAST_RARITY)
    return np.array([weights[t.text] for t in query.terms], np.float32), sum(weights.values())


def _in_own_turns(db: Connection, query: Query, segment: int | None) -> np.ndarray:
    """Returns, for each of the query's terms, whether this conversation's turns contain it."""
    latest = records.latest_row_ids(db, segment, OWN_TURNS) if segment else []
    holders = records.holders(db, latest, {term.id for term in query.terms})
    held = {id for _, ids in holders for id in ids}
    return np.array([term.id in held for term in query.terms], bool)
