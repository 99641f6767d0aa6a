"""Orders results by score, except that a later statement on the best result's subject goes first.

Of two statements on one subject, the later is more likely to be true now. Only the order changes:
neither statement is marked as outdated, and neither is hidden.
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

# Extra hits to ask for, because superseded documents drop out after ranking.
SPARE_HITS = 10
# A later memory is on the best result's subject if it is among the first LEADERS results, has this
# share of the best score, and shares this much of the shorter text's terms. All three values were
# fitted on cases in which a fact changed.
LEADERS, OF_THE_SCORE, OF_THE_TERMS = 4, 0.12, 0.15
# A longer memory is a piece of work rather than a statement, and keeps the place of its score.
STATEMENT_CHARS = 700
# Only the start of a long memory is compared.
COMPARED_CHARS = 3000
# A later memory cannot overtake one that better matches the date, speaker or PR in the query.
_ASKED_FOR = ("date", "speaker", "named")


class Placed(Struct, frozen=True):
    document: Document
    hit: Hit
    score: float  # Never more than that of the result before it.
    replaces: Hit | None = None  # The hit of the superseded memory whose place this one takes.

    @property
    def matched(self) -> Hit:
        """The hit that earned this result its place."""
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
    """Yields results by score, with each superseded memory replaced by its successor.

    With `history`, the superseded memory is yielded too.
    """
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
    """Returns the results on the first result's subject that are later than it, newest first."""
    best, *others = results[:LEADERS]
    later = [
        other
        for other in others
        if other.document.at > best.document.at
        and other.matched.score >= OF_THE_SCORE * best.matched.score
        and not other.document.superseded_by
        and all(other.hit.parts.get(name, 0) >= best.hit.parts.get(name, 0) for name in _ASKED_FOR)
        and _term_overlap(best.document, other.document) >= OF_THE_TERMS
    ]
    return sorted(later, key=lambda other: -other.document.at)


def newest_statement_first(ranking: Ranking, results: list[Placed]) -> list[Placed]:
    """Moves later statements ahead of the first result, unless the user has pinned that result."""
    if not results or results[0].document.pinned or not _is_statement(results[0]):
        return results
    # If the query asks for `job19`, a statement about `job20` must not overtake the first result.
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


def _term_overlap(one: Document, other: Document) -> float:
    first, second = (
        set(terms(f"{own.said_by('user')}\n{own.said_by('assistant')}"[:COMPARED_CHARS]))
        for own in (one, other)
    )
    return weight_of(first & second) / max(min(weight_of(first), weight_of(second)), 1e-9)
