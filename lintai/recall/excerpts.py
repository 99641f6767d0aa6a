"""Chooses which passages of the best-ranked memories to show.

A passage's `worth` is the logarithm of its chance of containing the answer, per byte that it takes.
`metrics/fit_recall.py` fits the weights on real projects' histories.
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
    "memory": 4.43,  # The score of the passage's memory.
    "words": 2.13,  # The passage's BM25, scaled so that the best passage has 1.
    "covered": 1.63,  # The share of the query's weight that the passage contains.
    "size": 0.55,
    "final": 0.72,  # The passage is part of a turn's final answer, or of a note.
    "opens": 2.15,  # The passage starts that answer, where an agent gives its result.
    "answers": 0.86,  # For the final answer, how well the turn's request matches.
    "commits": 1.11,  # The turn made a commit or opened a PR.
}
# The cost of showing one more passage, in addition to its own bytes.
OVERHEAD_BYTES = 100


class Scored(NamedTuple):
    worth: float
    placed: Placed
    passage: Passage


def evidence(ranking: Ranking, placed: Placed) -> Iterator[tuple[Passage, dict[str, float]]]:
    document = placed.document
    passages = records.passages(document)
    words, covered = ranking.passage_scores(placed.matched)
    if placed.replaces:  # A successor gets the best passage score of the memory it replaces.
        words, covered = [max(words)] * len(passages), [max(covered)] * len(passages)
    labels = document.labels()
    final = [] if document.concept == "plan" else answer_passages(document, passages)
    # A turn states its result first. A note has no such order, so its best match counts.
    opening = final[:1] if document.is_turn or not final else [passages[words.index(max(words))]]
    asked = [w for p, w in zip(passages, words, strict=True) if p.part < len(document.origins)]
    final_starts, best_asked = {(p.part, p.start) for p in final}, max(asked, default=None)
    has_commits = bool(document.commits or document.pull_requests)
    for passage, own_words, own_share in zip(passages, words, covered, strict=True):
        # A list of tickets helps to find a turn, but is of no use to a reader.
        if labels[passage.part] == "Tickets":
            continue
        is_final = (passage.part, passage.start) in final_starts
        yield (
            passage,
            {
                "memory": placed.score,
                "words": own_words,
                "covered": own_share,
                "size": log(size_of(passage)),
                "final": is_final,
                "opens": passage in opening,
                "answers": is_final * (own_words if best_asked is None else best_asked),
                "commits": has_commits,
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
    """Returns the passages to show, by row id.

    Every memory gets its best passage. The rest of the budget goes to the next best passages.
    """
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
    return sum([weight * own[name] for name, weight in WEIGHTS.items()])
