"""The user's own word on a document: pinned, or superseded. The later of the two stands."""

from sqlite3 import Connection

from msgspec.structs import replace

from lintai_events.bodies import Pinned, Superseded, Unpinned
from lintai_events.event import Event
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document


def fold(db: Connection, event: Event) -> list[tuple[int, Document]]:
    """Returns the documents that the event changed, each with its scope's number."""
    if not isinstance(event.body, Pinned | Unpinned | Superseded):
        return []
    scope = segments.find_scope(db, event.scope)
    subject = scope and documents.find(db, scope.number, event.subject)
    if not scope or not subject or subject.concept == documents.SUMMARY:
        return []
    changed = [applied(subject, event.body)]
    if isinstance(event.body, Superseded):
        new = documents.find(db, scope.number, event.body.by)
        if new is None or new.id == subject.id:
            return []
        if new.superseded_by:  # It holds again, which also rules out cycles.
            changed.append(replace(new, superseded_by=""))
    changed = [replace(document, changed=event.position) for document in changed]
    for document in changed:
        documents.update(db, document)
        segments.touch(db, document.row_id, event.position)
    return [(scope.number, document) for document in changed]


def applied(document: Document, word: Pinned | Unpinned | Superseded) -> Document:
    match word:
        case Pinned():
            return replace(document, pinned=True, superseded_by="")
        case Unpinned():
            return replace(document, pinned=False)
        case Superseded(by=by):
            return replace(document, pinned=False, superseded_by=by)


def successor(db: Connection, scope: int, document: Document) -> Document | None:
    """What stands in its place now. None if it stands itself, or if that has been forgotten."""
    last = document
    while last.superseded_by and (new := documents.find(db, scope, last.superseded_by)):
        last = new
    return None if last is document or last.superseded_by else last
