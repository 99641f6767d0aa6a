"""A paged outline of a conversation: each turn's request and the start of its answer."""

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
    memories: list[Document]  # The memories on this page, oldest first.


def sessions_starting(db: Connection, scope: int, prefix: str) -> list[str]:
    """Returns up to two conversation ids with this prefix, or only the exact match."""
    found = segments.sessions_with_prefix(db, scope, prefix)
    return [prefix] if prefix in found else found


def outline(db: Connection, scope: int, session: str, page: int) -> Outline | None:
    if not (segment := segments.of_session(db, scope, session)):
        return None
    row_ids = documents.row_ids_by_time(db, segment)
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
    """Returns the ids of the memories before and after this one in its conversation."""
    if document.concept == documents.SUMMARY:
        return None, None
    before = documents.neighbour_id(db, document, later=False)
    return before, documents.neighbour_id(db, document, later=True)
