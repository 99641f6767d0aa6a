"""One memory: its text, whether it is still active, and where it came from."""

from collections import Counter
from sqlite3 import Connection
from typing import Any

from lintai.base.errors import Refused
from lintai.base.text import byte_size
from lintai.memory import json_views
from lintai.recall.conversation_outline import neighbours
from lintai.recall.ranking.graph import entities
from lintai.servers.ui.cards import Card, card
from lintai.servers.ui.pages.search import highlights
from lintai.servers.ui.visit import View, Visit
from lintai_events.bodies import Superseded
from lintai_events.event import Event
from lintai_events.log import Log
from lintai_events.recorded import RECORDED_TYPES
from lintai_projections.folds import documents, records
from lintai_projections.folds.curation import successor
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.generations.cutoff import Cutoff
from lintai_projections.language.terms import terms
from lintai_projections.read_model import ReadModel


def page(visit: Visit) -> View:
    document, log = visit.document(), visit.site.store.log
    wanted = highlights(visit, visit["found"])

    def query(read_model: ReadModel, scope: Scope) -> View:
        db = read_model.db
        new = successor(db, scope.number, document)
        values = {
            "document": document,
            "neighbours": neighbours(db, document),
            "facts": json_views.memory(document, visit.memory.project),
            "wanted": wanted,
            "card": card(document),
            "replaced_by": card(new) if new else None,
            "replaces": _superseded(log, db, scope.number, document),
            "way": _derivation(db, document, _events(log, document, visit.cutoff)),
        }
        return View("memory", values)

    if view := visit.memory.read(query, None):
        return view
    raise Refused("This memory has just been forgotten.", status=404)


def _superseded(log: Log, db: Connection, scope: int, document: Document) -> list[Card]:
    named = Superseded(by=document.id)
    ids = dict.fromkeys(e.subject for e in log.read(types=[Superseded.__name__]) if e.body == named)
    found = filter(None, (documents.find(db, scope, id) for id in ids))
    return [card(old) for old in found if old.superseded_by == document.id]


def _events(log: Log, document: Document, cutoff: Cutoff) -> list[Event]:
    own = (e for e in log.about(document.scope, [document.id]) if e.subject == document.id)
    own = (event for event in own if event.type != "LinesInjected")
    return list(filter(cutoff.includes, own))


def _derivation(db: Connection, document: Document, events: list[Event]) -> dict[str, Any]:
    """Describes how the memory was derived: its events, document, record and segment."""
    passages = records.passages(document)
    found = Counter(term for p in passages for term in terms(p.text))
    ordinal = documents.ordinal(db, document.row_id)
    return {
        "events": [event for event in events if event.type not in RECORDED_TYPES],
        "bytes": byte_size(document.content),
        "passages": len(passages),
        "terms": [term for term, _ in found.most_common()],
        "entities": entities(document),
        "size": ordinal.out_of,
        "place": ordinal.number,
    }
