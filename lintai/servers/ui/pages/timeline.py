"""Pieces of work, newest first. A filter by kind or file lists the matching memories instead."""

from contextlib import suppress
from sqlite3 import Connection

from msgspec import Struct

from lintai.base.errors import LintaiError
from lintai.clients import PROVIDERS
from lintai.clients.wiring.interface import Options
from lintai.servers.ui.cards import Card, card
from lintai.servers.ui.catalog import PINNED, Entry, Filter, Row
from lintai.servers.ui.visit import View, Visit
from lintai.servers.ui.work_cards import WorkCard, work_card
from lintai_projections.folds import documents
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PAGE = 15
MEMORIES_SHOWN = 3
MAX_CHOICES = 500
# Memories of these kinds were kept on purpose, so they are shown with their piece of work.
NOTABLE = frozenset({PINNED, "note", "decision"})


class Group(Struct, frozen=True):
    at: int
    work: WorkCard | None
    cards: list[Card]


def page(visit: Visit) -> View:
    wanted = Filter(*(visit[name].strip() for name in Filter.__struct_fields__))

    def query(read_model: ReadModel, scope: Scope) -> View | None:
        if not (pieces := visit.catalog.current(read_model, scope)):
            return None
        db = read_model.db
        if lists_memories := bool(wanted.kind or wanted.file):
            rows = wanted.rows([entry for piece in pieces for entry in piece])
            count, paging = len(rows), visit.paging(len(rows), PAGE)
            groups = [Group(own.document.at, None, [own]) for own in _cards(db, rows[paging.rows])]
        else:
            passing = pieces if wanted == Filter() else _narrowed(pieces, wanted)
            count, paging = len(passing), visit.paging(len(passing), PAGE)
            groups = [_group(db, piece) for piece in passing[paging.rows]]
        values = {
            "groups": groups,
            "lists_memories": lists_memories,
            "is_filtered": wanted != Filter(),
            "count": count,
            "pieces": len(pieces),
            "memories": scope.documents,
            "paging": paging,
            "choices": {n: visit.catalog.values(n, MAX_CHOICES) for n in Filter.__struct_fields__},
        }
        return View("timeline", values)

    return visit.memory.read(query, None) or View(
        "welcome", {"has_store": visit.site.store.exists(), "connected": _connected(visit)}
    )


def _narrowed(pieces: list[list[Entry]], wanted: Filter) -> list[list[Entry]]:
    passing = ([e for e in piece if any(map(wanted.passes, e.rows))] for piece in pieces)
    return sorted(filter(None, passing), key=lambda piece: -piece[0].at)


def _group(db: Connection, piece: list[Entry]) -> Group:
    work = work_card(db, piece)
    rows = [
        row
        for entry in piece
        for facets, own in entry.rows.items()
        if not (work and NOTABLE.isdisjoint(facets.kinds))
        for row in own
    ]
    return Group(piece[0].at, work, _cards(db, sorted(rows)[-MEMORIES_SHOWN:]))


def _cards(db: Connection, rows: list[Row]) -> list[Card]:
    found = documents.at_row_ids(db, [row_id for _, row_id in rows])
    return [card(document) for document in found if document]


def _connected(visit: Visit) -> list[str]:
    """Returns the clients whose hooks will keep this project's next conversation."""
    found = []
    for provider in PROVIDERS:
        memory = visit.site.memory(provider)
        with suppress(LintaiError):  # Settings that cannot be read run no hooks.
            if memory.switches().memory:
                wired = memory.adapter.wiring().wired(memory.project, Options())
                found += [provider] if wired.user_hooks or wired.project_hooks else []
    return found
