"""Merges the ranked memories and the ranked file passages, whose scores are not comparable.

Each ranking keeps its own order, so a newer memory stays before an older one that matches equally
well. The next result is chosen by a measure that both share: how much of the query it covers.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from msgspec.structs import replace

from lintai.memory.workspace.block_ranking import Passage, Ranking
from lintai.recall.ranking.query import SYNONYM_SHARE
from lintai.recall.ranking.synonyms import synonym_table
from lintai.recall.search import Result
from lintai_projections.indexes.embedder import Embedder
from lintai_projections.language.passages import split
from lintai_projections.language.terms import terms

# At equal coverage memory comes first: an agent has other ways to find code.
MEMORY_BONUS = 1.15
# Each further passage is multiplied by this again, because there is nearly always another block
# with the same words. At this rate, a memory that covers half of the query is in the top five.
NEXT_PASSAGE = 0.85
# The share of its coverage that a passage keeps when it only mentions the words in passing.
MIN_PASSAGE_WEIGHT = 0.6
# A memory may match in other words. Between these cosines, its coverage rises from 0 to 1.
UNRELATED_COSINE, SAME_COSINE = 0.2, 0.8


def merge(
    query: str, memories: Sequence[Result], ranking: Ranking, embedder: Embedder | None
) -> list[Result | Passage]:
    """Returns one list, with scores lowered where needed so that they never increase."""
    if not ranking.passages or not memories:
        return [*memories, *ranking.passages]
    covered = [_coverage(result.document.content, ranking.weights) for result in memories]
    if embedder:
        query_vector, *vectors = embedder.embed([query, *(result.excerpt for result in memories)])
        span = SAME_COSINE - UNRELATED_COSINE
        near = ((float(query_vector @ vector) - UNRELATED_COSINE) / span for vector in vectors)
        covered = [max(pair) for pair in zip(covered, near, strict=True)]
    # A memory gets at least the priority of every memory that is ranked below it.
    priorities = list(accumulate(reversed(covered), max))[::-1]
    merged: list[Result | Passage] = []
    taken = 0
    for number, passage in enumerate(ranking.passages):
        priority = (
            passage.coverage * min(MIN_PASSAGE_WEIGHT + passage.score, 1) * NEXT_PASSAGE**number
        )
        while taken < len(memories) and priorities[taken] * MEMORY_BONUS >= priority:
            merged.append(memories[taken])
            taken += 1
        merged.append(passage)
    return list(accumulate([*merged, *memories[taken:]], _cap_score))


def _cap_score(before: Result | Passage, result: Result | Passage) -> Result | Passage:
    if result.score <= before.score:
        return result
    if isinstance(result, Passage):
        return result._replace(score=before.score)
    lowered = {"workspace": round(before.score - result.score, 3)}
    return replace(result, score=before.score, parts=result.parts | lowered)


def _coverage(text: str, weights: Mapping[str, float]) -> float:
    """Returns the best coverage of two adjacent passages. Long texts match words by chance."""
    passages = [set(terms(span.text(text))) for span in split(text, 0, len(text))]
    return max(
        sum(weight * _share(term, present) for term, weight in weights.items())
        for present in map(set.union, [set[str](), *passages], passages)
    )


def _share(term: str, present: set[str]) -> float:
    if term in present:
        return 1
    return 0 if present.isdisjoint(synonym_table().get(term, ())) else SYNONYM_SHARE
