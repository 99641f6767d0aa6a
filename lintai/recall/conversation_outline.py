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
                AND EXISTS (SELECT 1 FROM documents WHERE slot >> {segments.PLACE_BITS} = number)
                ORDER BY id LIMIT 2"""
    found = [id for (id,) in db.execute(query, (scope, prefix))]
    return [prefix] if prefix in found else found


def outline(db: Connection, scope: int, session: str, page: int) -> Outline | None:
    if not (segment := segments.of_session(db, scope, session)):
        return None
    query = "SELECT slot FROM documents WHERE slot BETWEEN ? AND ? ORDER BY at, slot"
    slots = [slot for (slot,) in db.execute(query, segments.slots(segment))]
    pages = -(-len(slots) // PAGE_TURNS)
    if slots and not 1 <= page <= pages:
        raise LintaiError(f"There is no page {page}. That conversation's last page is {pages}.")

    def read(wanted: list[int]) -> list[Document]:
        return list(filter(None, (documents.at_slot(db, slot) for slot in wanted)))

    if not (ends := read(slots[:1] + slots[-1:])):
        return None
    first, last = ends
    conversation = pieces_of_work.conversation_of(db, first)
    own = read(slots[(page - 1) * PAGE_TURNS : page * PAGE_TURNS])
    title = conversation.title() if conversation else first.title
    return Outline(first, last, title, len(slots), page, pages, own)


def neighbours(db: Connection, document: Document) -> tuple[str | None, str | None]:
    """The ids of the memories before and after it in its conversation."""

    def next_id(comparison: str, order: str) -> str | None:
        query = f"""SELECT id FROM documents INDEXED BY documents_by_segment
                    WHERE slot >> {segments.PLACE_BITS} = ? AND (at, slot) {comparison} (?, ?)
                    AND concept != '{documents.SUMMARY}'
                    ORDER BY at {order}, slot {order} LIMIT 1"""
        values = (segments.segment_of(document.slot), document.at, document.slot)
        found = db.execute(query, values).fetchone()
        return str(found[0]) if found else None

    if document.concept == documents.SUMMARY:
        return None, None
    return next_id("<", "DESC"), next_id(">", "ASC")
