"""Finds memories that share an entity with a result: a file, a symbol, an error or a name.

The graph's edges are the text index's postings for rare entities, so no graph is stored.
"""

import re
from collections.abc import Iterable

from lintai.recall.ranking.query import analyse
from lintai_projections.folds import documents
from lintai_projections.folds.documents import Document
from lintai_projections.folds.records import holders
from lintai_projections.folds.segments import Scope
from lintai_projections.language.terms import terms
from lintai_projections.read_model import ReadModel

# An entity that many documents have links nothing in particular.
MAX_SHARERS = 12


def one_hop(
    read_model: ReadModel, scope: Scope, seeds: Iterable[tuple[int, float]]
) -> dict[int, float]:
    """Finds the other rows that share an entity with the given ones. Each scores from 0 to 1."""
    reached: dict[int, float] = {}
    for row_id, strength in seeds:
        document = documents.at_row_id(read_model.db, row_id)
        # An entity's longest term is the whole entity, not one of its parts.
        wholes = (
            max(terms(e), key=len, default="") for e in (entities(document) if document else ())
        )
        shared = analyse(read_model.db, scope, " ".join(wholes), 0).terms
        rare = {term.id: term.documents for term in shared if 1 < term.documents <= MAX_SHARERS}
        proposed, waiting = read_model.candidates(scope.number, list(rare), 2 * MAX_SHARERS)
        for other, held in holders(read_model.db, {*proposed, *waiting} - {row_id}, set(rare)):
            closeness = min(sum(1 / (rare[id] - 1) for id in held), 1)
            reached[other] = max(reached.get(other, 0), strength * closeness)
    return reached


MAX_ENTITIES = 40
_ENTITY = re.compile(
    r"(?<![\w./-])(?:"
    r"[\w.-]{1,80}+(?:/[\w.-]{1,80}+){1,12}(?<!\.)"  # A path.
    r"|[\w-]{2,80}+\.[a-z][a-z0-9]{0,7}\b"  # A file, or an attribute.
    r"|[A-Za-z][A-Za-z0-9]{0,80}+(?:_\w{1,80})"  # snake_case
    r"|[A-Za-z][a-z0-9]{1,80}+[A-Z]\w{0,80}"  # camelCase, and so most errors.
    r"|(?<=[a-z,] )[A-Z][a-z]{2,40}"  # A name within a sentence.
    r")"
)


def entities(document: Document) -> list[str]:
    texts = (document.content[part.start : part.end] for part in document.parts)
    found = [*document.paths, *(entity for text in texts for entity in _ENTITY.findall(text))]
    return list(dict.fromkeys(found))[:MAX_ENTITIES]
