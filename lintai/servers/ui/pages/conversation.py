"""One conversation: each prompt with its answer, and with what the agent was told."""

from collections.abc import Iterable
from sqlite3 import Connection

from lintai.base.errors import Refused
from lintai.memory.json_views import resume_command
from lintai.recall import pieces_of_work
from lintai.recall.injection import hook_events
from lintai.servers.ui import hook_recalls, work_cards
from lintai.servers.ui.cards import card
from lintai.servers.ui.visit import Paging, View, Visit
from lintai_events.bodies import HookRan
from lintai_events.event import Event
from lintai_projections.folds import activity, contexts, documents, recordings, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PAGE = 25


def page(visit: Visit) -> View:
    session = visit["session"]

    def query(read_model: ReadModel, scope: Scope) -> View | None:
        db = read_model.db
        if not (
            own := sorted(hook_recalls.turns_of(db, scope.number, session), key=lambda d: d.at)
        ):
            return None
        paging = _paging(visit, own)
        shown = own[paging.rows]
        positions = contexts.recalls_of_session(db, visit.memory.scope, session)
        segment = segments.segment_of(own[0].row_id)
        branches = list(dict.fromkeys(turn.stamp.branch for turn in own if activity.is_work(turn)))
        parts = list(filter(None, (pieces_of_work.load(db, segment, b) for b in branches[::-1])))
        piece = visit.catalog.piece_of(read_model, scope, session)
        values = {
            "title": work_cards.title(pieces_of_work.joined(parts))
            if parts
            else card(own[0]).title,
            "branches": branches,
            "resume": next(filter(None, map(resume_command, own)), None),
            "conversations_of_work": len({entry.segment for entry in piece if entry.turns}),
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
    when = "" if visit.as_of is None else " that was said by then"
    raise Refused(f"Memory holds nothing of that conversation{when}.", status=404)


def _paging(visit: Visit, own: list[Document]) -> Paging:
    """Unless a page is named, opens the page with the memory that the visitor came from."""
    paging = visit.paging(len(own), PAGE)
    place = next((place for place, each in enumerate(own) if each.id == visit["at"]), 0)
    return paging if visit["page"] else Paging(place // PAGE + 1, paging.last, PAGE)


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
