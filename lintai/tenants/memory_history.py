"""Answers `history` from the log's events about one memory."""

from lintai.base import times
from lintai.tenants.names import User, public_id_of, visible
from lintai.tenants.schemas import DocumentRequest, History, HistoryEntry
from lintai_events.bodies import DocumentAdded, Pinned, Superseded, Unpinned
from lintai_events.event import Event
from lintai_projections.folds.documents import Document
from lintai_projections.read_model import ReadModel


def history(read_model: ReadModel, user: User, request: DocumentRequest) -> History:
    document = visible(user.find(read_model.db, request.doc_id))
    if document is None:
        return History([])
    entries: list[HistoryEntry] = []
    for event in _events(user, document):
        at = times.to_datetime(event.time)
        match event.body:
            case DocumentAdded(content=content, metadata=metadata):
                entries.append(
                    HistoryEntry("revised" if entries else "added", at, content, metadata)
                )
            case Superseded(by=by) if by == document.id:
                entries.append(HistoryEntry("restored", at))
            case Superseded(by=by):
                replacement = public_id_of(read_model.db, user, by)
                entries.append(HistoryEntry("superseded", at, superseded_by=replacement))
            case Pinned():
                entries.append(HistoryEntry("pinned", at))
            case Unpinned():
                entries.append(HistoryEntry("unpinned", at))
    return History(entries)


def _events(user: User, document: Document) -> list[Event]:
    """Returns the events about a document, oldest first.

    A superseded memory becomes active again when it supersedes another memory. That event is about
    the other memory, so in this rare case all of the user's events are read.
    """
    own = sorted(user.events([document.id]), key=lambda event: event.position)
    marks = [event for event in own if isinstance(event.body, Superseded | Pinned)]
    if marks and isinstance(marks[-1].body, Superseded) and not document.superseded_by:
        later = (event for event in user.events() if event.position > marks[-1].position)
        restoring = [event for event in later if event.body == Superseded(by=document.id)]
        own += sorted(restoring, key=lambda event: event.position)[:1]
    return sorted(own, key=lambda event: event.position)
