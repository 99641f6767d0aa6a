"""Decides whether a prompt needs memory clearly enough to inject some automatically.

No single measure can decide that, so a logistic regression combines the prompt's situation with how
well the best memory matches. `metrics/fit_recall.py` fits the coefficients on real projects'
histories and on invented small stores, and sets the two biases (`opens` and `later`) by how many
needless injections they allow.

The same model also decides whether a search is worth its time, so this module must not load numpy.
"""

from __future__ import annotations

from math import exp, log1p
from sqlite3 import Connection
from typing import TYPE_CHECKING

from lintai.base import times
from lintai.recall.injection.situation import Situation
from lintai.recall.ranking.query import Query, analyse, rarity
from lintai.recall.term_weights import specificity
from lintai_projections.folds import documents, records
from lintai_projections.folds.segments import Scope

if TYPE_CHECKING:
    from lintai_projections.indexes.embedder import Embedder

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
# What a very good match has. On real histories, three in four matches that pass have no more.
GOOD_COSINE, GOOD_TOGETHER = 0.6, 6
# The terms of a one-line note, and the most notes that are checked for the prompt's terms.
NOTE_TERMS, CHECKED_NOTES = 5, 200


def confidence(found: Evidence, embedder: Embedder | None) -> float:
    """Returns the estimated probability that the prompt needs memory."""
    from lintai_projections.indexes.embedder import StaticEmbedder

    is_static = embedder is not None and embedder.name == StaticEmbedder.name
    model = WITH_STATIC_VECTORS if is_static else WITHOUT_VECTORS
    return 1 / (1 + exp(-log_odds(model, found)))


def log_odds(model: Evidence, found: Evidence) -> float:
    """Returns the log odds that the prompt needs memory.

    A first prompt always passes if it shares a rare identifier with its best match.
    """
    total = sum(weight * found[name] for name, weight in model.items())
    return max(total, 0) if found["opens"] and found["rare_identifier"] else total


def could_pass(db: Connection, scope: Scope, situation: Situation) -> bool:
    """Returns whether the prompt would pass if a search found a very good match.

    In the middle of a conversation, most prompts use only words that it has used already. No match
    lifts those above the threshold, so they need no search.
    """
    if situation.opens:
        return True
    query = analyse(db, scope, situation.query, times.now())
    of_prompt, new_weights = prompt_evidence(db, scope, situation, query)
    best_case = of_prompt | {
        "cosine": GOOD_COSINE,
        "new_here": log1p(sum(new_weights)),
        "length": log1p(_shortest_likely_match(db, scope, query)),
        "together": log1p(min(len(query.terms), GOOD_TOGETHER)),
        "behind_own": 0,
        "long_ago": 0,
        "other_identifier": not query.identifiers <= {term.text for term in query.terms},
    }
    return any(log_odds(model, best_case) >= 0 for model in (WITH_STATIC_VECTORS, WITHOUT_VECTORS))


def prompt_evidence(
    db: Connection, scope: Scope, situation: Situation, query: Query
) -> tuple[Evidence, list[float]]:
    """Returns the evidence that needs no search, and a weight for each of the query's terms.

    A term that this conversation has used already weighs nothing.
    """
    weights, whole_weight = _weights(query, scope)
    used = _used_terms(db, query, situation.segment)
    each = {
        "opens": situation.opens,
        "later": not situation.opens,
        **{name: name in situation.wording for name in WEIGHED_WORDINGS},
        "is_question": situation.is_question,
        "new_names": situation.has_new_names,
        # How much of the prompt is in words that the store has at all.
        "known": sum(weights) / max(whole_weight, 1e-9),
    }
    new = [0 if term.id in used else own for term, own in zip(query.terms, weights, strict=True)]
    return {name: float(value) for name, value in each.items()}, new


def _shortest_likely_match(db: Connection, scope: Scope, query: Query) -> float:
    """Returns a number of terms. Turns are long, but a note on the prompt's words may be short."""
    notes = documents.note_row_ids(db, scope.number, CHECKED_NOTES)
    if len(notes) == CHECKED_NOTES or any(records.holders(db, notes, set(query.ids))):
        return NOTE_TERMS
    return min(scope.terms / max(scope.documents, 1), SHORT_TERMS)


def _weights(query: Query, scope: Scope) -> tuple[list[float], float]:
    """Returns a weight from 0 to 1 for each term in the scope, and the sum over all terms."""
    total = scope.documents + PRIOR_DOCUMENTS
    counts = {term.text: term.documents for term in query.terms}
    weights = {}
    for term, share in query.shares.items():
        rare = rarity(counts.get(term, 1), total) / rarity(1, total)
        weights[term] = share * specificity().get(term, 1) * max(rare, LEAST_RARITY)
    return [weights[term.text] for term in query.terms], sum(weights.values())


def _used_terms(db: Connection, query: Query, segment: int | None) -> set[int]:
    """Returns the ids of the query's terms that this conversation's turns contain."""
    latest = records.latest_row_ids(db, segment, OWN_TURNS) if segment else []
    holders = records.holders(db, latest, {term.id for term in query.terms})
    return {id for _, ids in holders for id in ids}
