"""The gate's evidence that only a search can give: how well the best memory matches the prompt."""

from math import log1p
from sqlite3 import Connection

import numpy as np

from lintai.recall.injection import gate
from lintai.recall.injection.situation import Situation
from lintai.recall.ranking.order import Placed
from lintai.recall.ranking.ranker import Ranking
from lintai.recall.ranking.recency import Recency
from lintai_projections.folds.segments import PLACE_BITS, Scope


def evidence(
    db: Connection,
    scope: Scope,
    situation: Situation,
    ranking: Ranking,
    best: Placed,
    recent: Recency,
) -> gate.Evidence:
    query, found = ranking.query, ranking.candidates
    assert found
    row = best.matched.row
    of_prompt, new_weights = gate.prompt_evidence(db, scope, situation, query)
    first = found.first_passage
    own = slice(first[row], first[row + 1] if row + 1 < len(first) else None)
    in_passage = found.passage_exact_counts[own] > 0
    shared = {query.terms[column].text for column in np.flatnonzero(in_passage.any(0))}
    own_scores = (
        hit.score for hit in ranking.hits if hit.row_id >> PLACE_BITS == situation.segment
    )
    since = sum(end > best.document.at for end in recent.ends)
    each = {
        "cosine": found.cosines[row],
        # The weight of the shared terms that are new to this conversation.
        "new_here": log1p((np.minimum(found.counts[row], 1) * new_weights).sum()),
        "length": log1p(min(found.passage_lengths[own].sum(), gate.SHORT_TERMS)),
        "together": log1p(in_passage.sum(1).max()),  # Shared terms in one passage.
        # How much better one of this conversation's own turns matches.
        "behind_own": max(next(own_scores, 0) - best.score, 0),
        "long_ago": 0 if situation.is_question else log1p(since),
        "rare_identifier": in_passage[:, query.rare_identifiers].any(),
        "other_identifier": not query.identifiers <= shared,
    }
    return of_prompt | {name: float(value) for name, value in each.items()}
