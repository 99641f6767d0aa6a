"""One conversation: its summary, and each prompt with what was captured and injected."""

from collections.abc import Iterable
from sqlite3 import Connection

from lintai.base.errors import Refused
from lintai.recall.injection import hook_events
from lintai.servers.ui import hook_recalls
from lintai.servers.ui.cards import card, title
from lintai.servers.ui.visit import View, Visit
from lintai_events.bodies import HookRan
from lintai_events.event import Event
from lintai_projections.folds import contexts, documents, recordings, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PAGE = 40


def page(visit: Visit) -> View:
    session = visit["session"]

    def query(read_model: ReadModel, scope: Scope) -> View | None:
        db = read_model.db
        if not (
            own := sorted(hook_recalls.turns_of(db, scope.number, session), key=lambda d: d.at)
        ):
            return None
        paging = visit.paging(len(own), PAGE)
        shown = own[paging.rows]
        positions = contexts.recalls_of_session(db, visit.memory.scope, session)
        segment = segments.segment_of(own[0].row_id)
        values = {
            "title": title(own[0]),
            "first": own[0],
            "count": len(own),
            "summary": documents.at_row_id(db, segments.summary_row_id(segment))
            if own[1:]
            else None,
            "cards": [card(document) for document in shown],
            "recalls": _recalls(
                db, scope.number, hook_events.read(visit.site.store.log, positions), own, shown
            ),
            "has_recalls": bool(positions),
            "is_recorded": recordings.is_recorded(db, session),
            "paging": paging,
        }
        return View("conversation", values)

    if view := visit.memory.read(query, None):
        return view
    raise Refused("Memory holds nothing of that conversation.", status=404)


def _recalls(
    db: Connection,
    scope: int,
    hooks: Iterable[tuple[Event, HookRan]],
    own: list[Document],
    shown: list[Document],
) -> dict[str, list[hook_recalls.Recall]]:
    """Returns the recalls by turn id. Recalls from before the first turn are under ""."""
    found: dict[str, list[hook_recalls.Recall]] = {document.id: [] for document in shown}
    found[""] = []
    first, last = shown[0].at - hook_recalls.SKEW_MS, max(document.ingested for document in shown)
    for event, ran in hooks:
        turn = hook_recalls.turn_of(event, ran, own) if first <= event.time <= last else None
        if turn.id in found if turn else event.time - ran.ms <= own[0].at:
            found[turn.id if turn else ""].append(hook_recalls.recall(db, scope, event, ran, turn))
    return found
