"""Which passages of a ranking's best memories are worth showing.

A passage's worth is the logarithm of how likely it is to hold the answer, for each byte that it
takes. `metrics/fit_recall.py` fits the weights on real projects' histories.
"""

from collections.abc import Iterator, Sequence
from math import log
from typing import NamedTuple

from lintai.recall.quotes import answer_passages, size_of
from lintai.recall.ranking.order import Placed
from lintai.recall.ranking.ranker import Ranking
from lintai_projections.folds import records
from lintai_projections.folds.records import Passage

WEIGHTS = {
    "memory": 4.43,  # Its memory's score.
    "words": 2.13,  # Its own BM25, where the best passage has 1.
    "covered": 1.63,  # The share of the query's weight that it holds.
    "size": 0.55,
    "final": 0.72,  # It is part of a turn's final answer, or of a note.
    "opens": 2.15,  # It opens that, which is where an agent gives its result.
    "answers": 0.86,  # For the final answer, how well the turn's request matches.
    "commits": 1.11,  # Its turn made a commit or opened a PR.
}
# What showing one more passage costs, beside its own bytes.
OVERHEAD_BYTES = 100


class Scored(NamedTuple):
    worth: float
    placed: Placed
    passage: Passage


def evidence(ranking: Ranking, placed: Placed) -> Iterator[tuple[Passage, dict[str, float]]]:
    document = placed.document
    passages = records.passages(document)
    words, covered = ranking.passage_scores(placed.matched)
    if placed.replaces:  # It stands for the best of what it has superseded.
        words, covered = [max(words)] * len(passages), [max(covered)] * len(passages)
    labels = document.labels()
    final = [] if document.concept == "plan" else answer_passages(document, passages)
    # A turn gives its result first. No part of a note is more of a result than another.
    opening = final[:1] if document.is_turn or not final else [passages[words.index(max(words))]]
    asked = [w for p, w in zip(passages, words, strict=True) if p.part < len(document.origins)]
    for passage, own_words, own_share in zip(passages, words, covered, strict=True):
        # A list of tickets finds a turn, but tells a reader nothing.
        if labels[passage.part] == "Tickets":
            continue
        is_final = passage in final
        yield (
            passage,
            {
                "memory": placed.score,
                "words": own_words,
                "covered": own_share,
                "size": log(size_of(passage)),
                "final": is_final,
                "opens": passage in opening,
                "answers": is_final * max(asked, default=own_words),
                "commits": bool(document.commits or document.pull_requests),
            },
        )


def best_first(ranking: Ranking, results: Sequence[Placed]) -> list[Scored]:
    found = (
        Scored(_likelihood(own) - log(size_of(passage) + OVERHEAD_BYTES), placed, passage)
        for placed in results
        for passage, own in evidence(ranking, placed)
    )
    return sorted(found, key=lambda scored: -scored.worth)


def share(scored: Sequence[Scored], budget: int) -> dict[int, list[Passage]]:
    """For each memory's row_id, its best passage. What is left goes to the next best of any."""
    chosen: dict[int, list[Passage]] = {}
    for _, placed, passage in scored:
        chosen.setdefault(placed.document.row_id, [passage])
    budget -= sum(size_of(own[0]) for own in chosen.values())
    for _, placed, passage in scored:
        own = chosen[placed.document.row_id]
        if passage is not own[0] and size_of(passage) <= budget:
            budget -= size_of(passage)
            own.append(passage)
    return chosen


def _likelihood(own: dict[str, float]) -> float:
    return sum(weight * own[name] for name, weight in WEIGHTS.items())
