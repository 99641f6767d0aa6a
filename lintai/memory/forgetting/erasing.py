"""Writes the tombstones for a selection, and runs the purge that follows them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from math import inf
from sqlite3 import Connection
from typing import TYPE_CHECKING

from msgspec import Struct

from lintai.memory.forgetting.finder import Item
from lintai.memory.forgetting.purging import purge
from lintai.memory.forgetting.selection import Selection
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, tombstone
from lintai_events.log import LogError
from lintai_projections.errors import Unavailable
from lintai_projections.folds import contexts, documents, segments

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService
    from lintai_projections.generations.runner import Progress


class Outcome(Struct, frozen=True):
    removed: int
    purged: bool  # If False, no read shows the text, but the purge is still pending.
    reason: str = ""  # Why the purge is still pending.


def forget(
    memory: MemoryService, selection: Selection, progress: Progress | None = None
) -> Outcome:
    """Hides the selection, and waits for the purge."""
    return clean_up(memory, hide(memory, selection), progress)


def hide(memory: MemoryService, selection: Selection) -> int:
    """Writes the tombstones, or sends those that a shared log still lacks. Returns the count."""
    removed = write_tombstones(memory, selection, deadline=memory.deadline)
    if not removed and memory.store.owed_erasure():
        with suppress(LogError):  # The erasure stays pending, and the caller says why.
            memory.store.sync()
    return removed


def clean_up(memory: MemoryService, removed: int, progress: Progress | None = None) -> Outcome:
    try:
        while not purge(memory.store, progress, memory.embedder):
            pass  # A rebuild that began before the tombstones has finished, so another is needed.
    except Unavailable as error:
        return Outcome(removed, False, str(error))
    owed = memory.store.owed_erasure()
    return Outcome(removed, not owed, owed)


def write_tombstones(
    memory: MemoryService, selection: Selection, by_age: bool = False, deadline: float = inf
) -> int:
    """Appends tombstones, which take effect at once. Returns how many items were still stored."""
    if not selection.items:
        return 0
    store = memory.store
    items = (*selection.items, *selection.injections)
    drafts = store.projections.read(
        lambda read_model: tombstones(read_model.db, items, by_age), deadline
    )
    appended = {event.id for event in store.log.append(drafts)}
    store.projections.flush_after_write(deadline)
    return sum(draft.id in appended for draft in drafts[: selection.count])


def tombstones(db: Connection, items: Sequence[Item], by_age: bool = False) -> list[Draft]:
    """Returns a tombstone for each item, then one for each event that holds its line checksums."""
    drafts, seen = [], set()
    for item in items:
        abandoned: tuple[str, ...] = ()
        scope = segments.find_scope(db, item.scope)
        turn = scope and documents.find(db, scope.number, item.id)
        if turn and turn.is_turn and (segment := segments.segment_of(turn.row_id)) not in seen:
            seen.add(segment)
            abandoned = tuple(t.id for t in documents.of_segment(db, segment) if t.rewound)
        drafts.append(tombstone(Forgotten(by_age=by_age, abandoned=abandoned), item.scope, item.id))
    return drafts + [
        tombstone(Forgotten(by_age=by_age), item.scope, event)
        for item in items
        for event in contexts.checksum_holders(db, item.id)
    ]
