"""An explicit search: ranked like a hook's recall, and never gated."""

from itertools import islice
from math import exp

from msgspec import Struct
from msgspec.structs import replace

from lintai.base.text import byte_size
from lintai.recall import excerpts, pieces_of_work
from lintai.recall.quotes import as_text, request_of, with_request
from lintai.recall.ranking.order import SPARE_HITS, Placed, newest_statement_first, standing
from lintai.recall.ranking.ranker import RankOptions, rank
from lintai_projections.folds.curation import successor
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

# The passages of this many memories compete for a place in the results.
CONSIDERED = 20
EXCERPT_BYTES = 950  # Enough for one passage of any size.


class Result(Struct, frozen=True):
    document: Document
    score: float
    parts: dict[str, float]
    excerpt: str
    work: str  # Which work it is from: a title, the branch and the PRs.
    successor: Document | None  # The memory with which the user superseded this one.


def search(
    read_model: ReadModel,
    scope: Scope,
    query: str,
    limit: int,
    ranker: RankOptions,
    history: bool,
    budget: int | None = None,
) -> list[Result]:
    """Returns the best results. A `budget` limits their total bytes, and the best get the most."""
    db = read_model.db
    ranking = rank(read_model, scope, query, max(limit, CONSIDERED) + SPARE_HITS, ranker)
    allowed = ranking.query.allowed
    wanted = (
        placed
        for placed in standing(db, scope.number, ranking, history)
        if placed.document.source.startswith(ranker.source_prefix)
        and (allowed is None or placed.document.row_id in allowed)
    )
    scored = excerpts.best_first(ranking, list(islice(wanted, max(limit, CONSIDERED))))
    found = newest_statement_first(ranking, _by_best_passage(scored))[:limit]
    abouts = [
        tuple(pieces_of_work.describe(p.document, pieces_of_work.conversation_of(db, p.document)))
        for p in found
    ]
    row_ids = [placed.document.row_id for placed in found]
    scored = [each for each in scored if each.placed.document.row_id in row_ids]
    if budget is None:
        shown = {s: excerpts.share(_passages_of(s, scored), EXCERPT_BYTES)[s] for s in row_ids}
    else:
        headings = (" | ".join(about) for about in abouts)
        requests = (quote.text for p in found for quote in request_of(p.document))
        shown = excerpts.share(scored, budget - sum(map(byte_size, (*headings, *requests))))
    return [
        Result(
            placed.document,
            round(placed.score, 4),
            placed.hit.parts | {"passage": round(placed.score - placed.hit.score, 3)},
            as_text(with_request(placed.document, shown[placed.document.row_id])),
            " | ".join(about) if placed.document.session else "",
            successor(db, scope.number, placed.document),
        )
        for placed, about in zip(found, abouts, strict=True)
    ]


def _by_best_passage(scored: list[excerpts.Scored]) -> list[Placed]:
    """Reorders memories, lowering each score by how far its best passage trails the best of all.

    The passage weights were fitted on coding agents' turns, so a chat message keeps its score.
    """
    top = max((each.placed.score for each in scored), default=0)
    successors = {s.placed.replaces.row_id: [s.placed] for s in scored if s.placed.replaces}
    found: dict[int, Placed] = {}
    for worth, placed, _ in scored:
        score = top * exp((worth - scored[0].worth) / excerpts.WEIGHTS["memory"])
        score = placed.score if placed.document.concept == "message" else score
        for own in (*successors.get(placed.hit.row_id, ()), placed):
            found.setdefault(own.document.row_id, replace(own, score=score))
    return sorted(found.values(), key=lambda placed: -placed.score)


def _passages_of(row_id: int, scored: list[excerpts.Scored]) -> list[excerpts.Scored]:
    return [each for each in scored if each.placed.document.row_id == row_id]
