"""The order of results: by score, except that a later statement on the best one's subject leads.

Of two statements on one subject, the later is likelier to hold. Putting it first claims nothing
about either of them, so nothing is marked and nothing is hidden.
"""

from collections.abc import Callable, Iterator
from itertools import islice
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from lintai.recall.ranking.ranker import Hit, Ranking
from lintai.recall.term_weights import weight_of
from lintai_projections.folds import documents
from lintai_projections.folds.curation import successor
from lintai_projections.folds.documents import Document
from lintai_projections.language.terms import terms

# Superseded documents drop out after ranking.
SPARE_HITS = 10
# A later memory is on the best one's subject if it is among so many best, has this share of its
# score, and shares this much of the shorter one's terms. All are fitted on changed facts.
LEADERS, OF_THE_SCORE, OF_THE_TERMS = 4, 0.12, 0.15
# A longer memory is a piece of work rather than a statement, and keeps the place of its score.
STATEMENT_CHARS = 700
# Of a longer one, only so much is compared.
COMPARED_CHARS = 3000
# A memory from the time, the speaker or the PR that a query names is not passed by one that is not.
_ASKED_FOR = ("date", "speaker", "named")


class Placed(Struct, frozen=True):
    document: Document
    hit: Hit
    score: float  # Never more than that of the result before it.
    replaces: Hit | None = None  # That of the superseded memory whose place it takes.

    @property
    def matched(self) -> Hit:
        """The hit that earned it its place."""
        return self.replaces or self.hit


def in_order(
    db: Connection,
    scope: int,
    ranking: Ranking,
    limit: int,
    is_wanted: Callable[[Document], bool],
    history: bool = False,
) -> list[Placed]:
    found = (
        p for p in standing(db, scope, ranking, history) if not p.replaces or is_wanted(p.document)
    )
    return newest_statement_first(ranking, list(islice(found, max(limit, LEADERS))))[:limit]


def standing(
    db: Connection, scope: int, ranking: Ranking, history: bool = False
) -> Iterator[Placed]:
    """By score. A superseded memory gives its place to its successor, and stays with `history`."""
    own_hits = {hit.row_id: hit for hit in ranking.hits}
    given: set[int] = set()
    for hit in ranking.hits:
        if hit.row_id in given or not (document := documents.at_row_id(db, hit.row_id)):
            continue
        if (new := successor(db, scope, document)) and new.row_id not in given:
            given.add(new.row_id)
            yield Placed(
                new, own_hits.get(new.row_id, Hit(new.row_id, 0.0, {}, -1)), hit.score, hit
            )
        if history or not document.superseded_by:
            given.add(hit.row_id)
            yield Placed(document, hit, hit.score)


def later_on_subject(results: list[Placed]) -> list[Placed]:
    """Those that were said after the first result, on its subject. Newest first."""
    best, *others = results[:LEADERS]
    later = [
        other
        for other in others
        if other.document.at > best.document.at
        and other.matched.score >= OF_THE_SCORE * best.matched.score
        and not other.document.superseded_by
        and all(other.hit.parts.get(name, 0) >= best.hit.parts.get(name, 0) for name in _ASKED_FOR)
        and _shared(best.document, other.document) >= OF_THE_TERMS
    ]
    return sorted(later, key=lambda other: -other.document.at)


def newest_statement_first(ranking: Ranking, results: list[Placed]) -> list[Placed]:
    """A pinned result keeps its place, since the user has said that it holds."""
    if not results or results[0].document.pinned or not _is_statement(results[0]):
        return results
    # A statement about `job20` does not pass the one about the `job19` that was asked for.
    asked = ranking.query.identifiers.intersection(terms(results[0].document.content))
    later = [
        placed
        for placed in filter(_is_statement, later_on_subject(results))
        if asked.issubset(terms(placed.document.content))
    ]
    moved = [*later, *(placed for placed in results if placed not in later)]
    return [replace(new, score=old.score) for new, old in zip(moved, results, strict=True)]


def _is_statement(placed: Placed) -> bool:
    return len(placed.document.content) <= STATEMENT_CHARS


def _shared(one: Document, other: Document) -> float:
    first, second = (
        set(terms(f"{own.said_by('user')}\n{own.said_by('assistant')}"[:COMPARED_CHARS]))
        for own in (one, other)
    )
    return weight_of(first & second) / max(min(weight_of(first), weight_of(second)), 1e-9)
