"""A whole conversation in brief: each turn's request and how its answer opens, in pages."""

from sqlite3 import Connection

from msgspec import Struct

from lintai.base.errors import LintaiError
from lintai.recall import pieces_of_work
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document

PAGE_TURNS = 12


class Outline(Struct, frozen=True):
    first: Document
    last: Document
    title: str
    count: int
    page: int
    pages: int
    memories: list[Document]  # Of this page, in order of time.


def sessions_starting(db: Connection, scope: int, prefix: str) -> list[str]:
    """Up to two conversations whose id starts so; or the one whose id it is."""
    query = f"""SELECT id FROM segments WHERE scope = ?1 AND id >= ?2 AND id < ?2 || char(1114111)
                AND session != ''
                AND EXISTS (SELECT 1 FROM documents WHERE row_id >> {segments.PLACE_BITS} = number)
                ORDER BY id LIMIT 2"""
    found = [id for (id,) in db.execute(query, (scope, prefix))]
    return [prefix] if prefix in found else found


def outline(db: Connection, scope: int, session: str, page: int) -> Outline | None:
    if not (segment := segments.of_session(db, scope, session)):
        return None
    query = "SELECT row_id FROM documents WHERE row_id BETWEEN ? AND ? ORDER BY at, row_id"
    row_ids = [row_id for (row_id,) in db.execute(query, segments.row_ids(segment))]
    pages = -(-len(row_ids) // PAGE_TURNS)
    if row_ids and not 1 <= page <= pages:
        raise LintaiError(f"There is no page {page}. That conversation's last page is {pages}.")

    def read(wanted: list[int]) -> list[Document]:
        return list(filter(None, (documents.at_row_id(db, row_id) for row_id in wanted)))

    if not (ends := read(row_ids[:1] + row_ids[-1:])):
        return None
    first, last = ends
    conversation = pieces_of_work.conversation_of(db, first)
    own = read(row_ids[(page - 1) * PAGE_TURNS : page * PAGE_TURNS])
    title = conversation.title() if conversation else first.title
    return Outline(first, last, title, len(row_ids), page, pages, own)


def neighbours(db: Connection, document: Document) -> tuple[str | None, str | None]:
    """The ids of the memories before and after it in its conversation."""

    def next_id(comparison: str, order: str) -> str | None:
        query = f"""SELECT id FROM documents INDEXED BY documents_by_segment
                    WHERE row_id >> {segments.PLACE_BITS} = ? AND (at, row_id) {comparison} (?, ?)
                    AND concept != '{documents.SUMMARY}'
                    ORDER BY at {order}, row_id {order} LIMIT 1"""
        values = (segments.segment_of(document.row_id), document.at, document.row_id)
        found = db.execute(query, values).fetchone()
        return str(found[0]) if found else None

    if document.concept == documents.SUMMARY:
        return None, None
    return next_id("<", "DESC"), next_id(">", "ASC")
