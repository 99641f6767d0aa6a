"""Conversations, newest first, each with some of what was kept from it."""

from sqlite3 import Connection

from msgspec import Struct

from lintai.servers.ui.cards import Card, card
from lintai.servers.ui.catalog import Entry, Filter
from lintai.servers.ui.visit import View, Visit
from lintai_projections.folds import documents
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import Generation

PAGE = 15
SHOWN = 3
MAX_CHOICES = 100


class Group(Struct, frozen=True):
    at: int
    count: int  # Of the memories that pass the filter.
    branches: list[str]
    cards: list[Card]


def page(visit: Visit) -> View:
    wanted = Filter(*(visit[name].strip() for name in Filter.__struct_fields__))

    def query(live: Generation, scope: Scope) -> View | None:
        if not (entries := visit.catalog.current(live, scope)):
            return None
        entries = wanted.narrowed(entries)
        paging = visit.paging(len(entries), PAGE)
        is_filtered = wanted != Filter()
        values = {
            "groups": [_group(live.db, scope.number, entry) for entry in entries[paging.rows]],
            "count": sum(map(_size, entries)) if is_filtered else scope.documents,
            "total": scope.documents,
            "is_filtered": is_filtered,
            "paging": paging,
            "choices": {n: visit.catalog.values(n, MAX_CHOICES) for n in Filter.__struct_fields__},
        }
        return View("timeline", values)

    return visit.memory.read(query, None) or View(
        "welcome", {"has_store": visit.site.store.exists()}
    )


def _size(entry: Entry) -> int:
    return sum(map(len, entry.slots.values()))


def _group(db: Connection, scope: int, entry: Entry) -> Group:
    """Shows how it began, then the latest of what stands out, then how it ended."""
    slots = sorted(slot for own in entry.slots.values() for slot in own)
    notable = [slot for facets, own in entry.slots.items() if facets.kinds[1:] for slot in own]
    chosen = list(dict.fromkeys([slots[0], *sorted(notable, reverse=True), *slots[::-1]]))[:SHOWN]
    found = filter(None, (documents.at_slot(db, slot) for slot in chosen))
    return Group(
        entry.at,
        len(slots),
        list(dict.fromkeys(facets.branch for facets in entry.slots if facets.branch)),
        [card(document) for document in sorted(found, key=lambda d: (d.at, d.slot))],
    )
