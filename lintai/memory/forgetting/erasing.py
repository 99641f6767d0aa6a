"""From a selection to tombstones."""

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
    from lintai_projections.runtime.runner import Progress


class Outcome(Struct, frozen=True):
    removed: int
    purged: bool  # If not, the text is gone from every read, and the purge is still due.
    reason: str = ""  # Why it is not purged.


def forget(
    memory: MemoryService, selection: Selection, progress: Progress | None = None
) -> Outcome:
    removed = write_tombstones(memory, selection)
    if not removed and memory.store.owed_erasure():
        with suppress(LogError):  # It stays owed, and the outcome says why.
            memory.store.sync()
    try:
        while not purge(memory.store, progress, memory.embedder):
            pass  # A rebuild from before the tombstones was switched in, and is replaced in turn.
    except Unavailable as error:
        return Outcome(removed, False, str(error))
    owed = memory.store.owed_erasure()
    return Outcome(removed, not owed, owed)


def write_tombstones(
    memory: MemoryService, selection: Selection, by_age: bool = False, deadline: float = inf
) -> int:
    """Durable, and in effect at once. Returns how many of the selected were still there."""
    if not selection.items:
        return 0
    store = memory.store
    drafts = store.projections.read(
        lambda read_model: tombstones(read_model.db, selection.items, by_age), deadline
    )
    appended = {event.id for event in store.log.append(drafts)}
    store.projections.follow_write(deadline)
    return sum(draft.id in appended for draft in drafts[: selection.count])


def tombstones(db: Connection, items: Sequence[Item], by_age: bool = False) -> list[Draft]:
    """One for each item, and then those for the hook events that go with them."""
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
