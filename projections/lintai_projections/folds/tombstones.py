"""Takes a forgotten document out of the rows that readers trust, at a cost that is its own.

What is left, such as index terms and freed pages, goes with the generation at the next purge.
What the forgotten one did to others stays done: a turn that it abandoned or a memory that it
superseded does not come to hold again.
"""

from sqlite3 import Connection

from msgspec.structs import replace

from lintai_events.bodies import Superseded
from lintai_events.erasure import Forgotten
from lintai_events.event import Event
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import SUMMARY, Document
from lintai_projections.folds.records import RecordWriter


class Writer(RecordWriter):
    """Also takes documents out."""

    def remove(self, scope: int, document: Document) -> None:
        db, row_id = self._db, document.row_id
        record = db.execute("SELECT passages, terms FROM records WHERE row_id = ?", (row_id,))
        for shape, ids in record.fetchall():
            self._count(scope, document, shape, ids, -1)
        for table in ("documents", "records", "activity", "mentions", "vector_rows"):
            db.execute(f"DELETE FROM {table} WHERE row_id = ?", (row_id,))


def fold(
    db: Connection, event: Event, writer: Writer, sessions: dict[int, int]
) -> list[tuple[int, Document]]:
    """Returns the other documents that changed. Adds to the `sessions` that need a new summary."""
    body = event.body
    if not isinstance(body, Forgotten | Superseded):
        return []
    if (found := segments.find_scope(db, event.scope)) is None:
        return []
    scope = found.number
    subject = _find(db, scope, event.subject)
    if isinstance(body, Superseded):
        changed = _half_superseded(subject, _find(db, scope, body.by), body.by)
    else:
        if subject:
            segment = segments.segment_of(subject.row_id)
            summary = documents.at_row_id(db, segments.summary_row_id(segment))
            for gone in filter(None, (subject, summary)):
                writer.remove(scope, gone)
            segments.touch(db, subject.row_id, event.position)
            sessions.update({segment: scope} if summary else {})
        turns = filter(None, (_find(db, scope, id) for id in body.abandoned))
        changed = [replace(turn, rewound=True) for turn in turns if not turn.rewound]
    changed = [replace(document, changed=event.position) for document in changed]
    for document in changed:
        documents.update(db, document)
        segments.touch(db, document.row_id, event.position)
    return [(scope, document) for document in changed]


def _half_superseded(old: Document | None, new: Document | None, by: str) -> list[Document]:
    """Where one of the two is erased, the other fares as it did while both were there."""
    if old and not new:
        return [replace(old, pinned=False, superseded_by=by)]
    if new and not old and new.superseded_by:
        return [replace(new, superseded_by="")]
    return []


def _find(db: Connection, scope: int, id: str) -> Document | None:
    document = documents.find(db, scope, id)
    return document if document and document.concept != SUMMARY else None
