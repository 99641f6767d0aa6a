"""One list from two rankings whose scores mean different things.

Each keeps its own order, so a newer memory stays before an older one that matches alike. What
comes next is decided by a measure that both share: how much of the query a result covers.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from msgspec.structs import replace

from lintai.memory.workspace.block_ranking import Passage, Ranking
from lintai.recall.ranking.query import KIN_SHARE
from lintai.recall.ranking.synonyms import kin
from lintai.recall.search import Result
from lintai_projections.indexes.embedder import Embedder
from lintai_projections.language.passages import split
from lintai_projections.language.terms import terms

# At equal coverage memory comes first: an agent has other ways to find code.
MEMORY_BONUS = 1.15
# The tree nearly always has one more block with the same words. At this rate, a memory that
# covers half of the query is among the first five results.
NEXT_PASSAGE = 0.85
# What is left of a block's claim when the words only happen to stand in it.
IN_PASSING = 0.6
# A memory may say the same in other words. Between these cosines, that counts from 0 to 1.
UNRELATED_COSINE, SAME_COSINE = 0.2, 0.8


def merge(
    query: str, memories: Sequence[Result], ranking: Ranking, embedder: Embedder | None
) -> list[Result | Passage]:
    """No result scores more than the one before it."""
    if not ranking.passages or not memories:
        return [*memories, *ranking.passages]
    covered = [_coverage(result.document.content, ranking.weights) for result in memories]
    if embedder:
        asked, *told = embedder.embed([query, *(result.excerpt for result in memories)])
        span = SAME_COSINE - UNRELATED_COSINE
        near = ((float(asked @ own) - UNRELATED_COSINE) / span for own in told)
        covered = [max(pair) for pair in zip(covered, near, strict=True)]
    # What memory ranks above a good match is at least as good.
    claims = list(accumulate(reversed(covered), max))[::-1]
    merged: list[Result | Passage] = []
    taken = 0
    for number, passage in enumerate(ranking.passages):
        claim = passage.coverage * min(IN_PASSING + passage.score, 1) * NEXT_PASSAGE**number
        while taken < len(memories) and claims[taken] * MEMORY_BONUS >= claim:
            merged.append(memories[taken])
            taken += 1
        merged.append(passage)
    return list(accumulate([*merged, *memories[taken:]], _after))


def _after(before: Result | Passage, own: Result | Passage) -> Result | Passage:
    if own.score <= before.score:
        return own
    if isinstance(own, Passage):
        return own._replace(score=before.score)
    lowered = {"workspace": round(before.score - own.score, 3)}
    return replace(own, score=before.score, parts=own.parts | lowered)


def _coverage(text: str, weights: Mapping[str, float]) -> float:
    """Of the best two passages in a row, since a long text holds many words by chance."""
    passages = [set(terms(span.text(text))) for span in split(text, 0, len(text))]
    return max(
        sum(weight * _share(term, held) for term, weight in weights.items())
        for held in map(set.union, [set[str](), *passages], passages)
    )


def _share(term: str, held: set[str]) -> float:
    return 1 if term in held else 0 if held.isdisjoint(kin().get(term, ())) else KIN_SHARE
