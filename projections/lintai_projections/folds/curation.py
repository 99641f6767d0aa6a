"""Pins and supersedes documents. Each undoes the other, so the later event wins."""

from collections.abc import Iterable
from sqlite3 import Connection

from msgspec.structs import replace

from lintai_events.bodies import Pinned, Superseded, Unpinned
from lintai_events.event import Event
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.projection import Change, Projection
from lintai_projections.folds.revisions import save_changes


class Curation(Projection):
    """Has no tables of its own. It sets `pinned` and `superseded_by` on documents."""

    def fold_event(self, event: Event) -> Iterable[Change]:
        db, body = self.db, event.body
        if not isinstance(body, Pinned | Unpinned | Superseded):
            return ()
        scope = segments.find_scope(db, event.scope)
        if scope is None or (isinstance(body, Superseded) and body.by == event.subject):
            return ()
        # Each of the two documents changes in the same way whether or not the other is erased.
        subject = documents.find_source(db, scope.number, event.subject)
        modified = [applied(subject, body)] if subject else []
        if isinstance(body, Superseded):
            new = documents.find_source(db, scope.number, body.by)
            if new and new.superseded_by:  # It becomes current again, which also prevents cycles.
                modified.append(replace(new, superseded_by=""))
        return save_changes(db, scope.number, modified, event.position)


def applied(document: Document, body: Pinned | Unpinned | Superseded) -> Document:
    match body:
        case Pinned():
            return replace(document, pinned=True, superseded_by="")
        case Unpinned():
            return replace(document, pinned=False)
        case Superseded(by=by):
            return replace(document, pinned=False, superseded_by=by)


def successor(db: Connection, scope: int, document: Document) -> Document | None:
    """Returns the current document that replaces this one, following a chain of replacements.

    Returns None if the document is not superseded, or if its replacement no longer exists.
    """
    last = document
    while last.superseded_by and (new := documents.find(db, scope, last.superseded_by)):
        last = new
    return None if last is document or last.superseded_by else last
