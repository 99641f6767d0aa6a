"""Conversations, newest first, each with some of what was kept from it."""

from sqlite3 import Connection

from msgspec import Struct

from lintai.servers.ui.cards import Card, card
from lintai.servers.ui.catalog import Entry, Filter
from lintai.servers.ui.visit import View, Visit
from lintai_projections.folds import documents
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PAGE = 15
SHOWN = 3
MAX_CHOICES = 100


class Group(Struct, frozen=True):
    at: int
    count: int  # The number of memories that pass the filter.
    branches: list[str]
    cards: list[Card]


def page(visit: Visit) -> View:
    wanted = Filter(*(visit[name].strip() for name in Filter.__struct_fields__))

    def query(read_model: ReadModel, scope: Scope) -> View | None:
        if not (entries := visit.catalog.current(read_model, scope)):
            return None
        entries = wanted.narrowed(entries)
        paging = visit.paging(len(entries), PAGE)
        is_filtered = wanted != Filter()
        values = {
            "groups": [
                _group(read_model.db, scope.number, entry) for entry in entries[paging.rows]
            ],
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
    return sum(map(len, entry.row_ids.values()))


def _group(db: Connection, scope: int, entry: Entry) -> Group:
    """Picks a conversation's first memory, its latest notable ones, and its last."""
    row_ids = sorted(row_id for own in entry.row_ids.values() for row_id in own)
    notable = [
        row_id for facets, own in entry.row_ids.items() if facets.kinds[1:] for row_id in own
    ]
    chosen = list(dict.fromkeys([row_ids[0], *sorted(notable, reverse=True), *row_ids[::-1]]))[
        :SHOWN
    ]
    found = filter(None, (documents.at_row_id(db, row_id) for row_id in chosen))
    return Group(
        entry.at,
        len(row_ids),
        list(dict.fromkeys(facets.branch for facets in entry.row_ids if facets.branch)),
        [card(document) for document in sorted(found, key=lambda d: (d.at, d.row_id))],
    )
