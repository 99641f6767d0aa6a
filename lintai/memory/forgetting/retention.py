"""Erases memories and recordings that are past their age limit, in every scope of a store."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base import times
from lintai.base.settings import age_limit
from lintai.memory.forgetting.erasing import write_tombstones
from lintai.memory.forgetting.finder import Finder, Item
from lintai.memory.forgetting.selection import Selection
from lintai.store import new_events
from lintai_events.log import Log
from lintai_projections.errors import Unavailable
from lintai_projections.folds import documents, recordings, scratchpad, segments
from lintai_projections.generations.runner import FOLDER, TIMED_BATCH
from lintai_projections.read_model import ReadModel

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService

# Each round may cost a purge, so rounds are a tenth of the limit apart, and a day at most.
ROUNDS_PER_LIMIT = 10
MAX_PAUSE_MS = 24 * 3600 * 1000


def is_due(memory: MemoryService, force: bool = False) -> bool:
    """Returns whether a limit is set and a round is due. Changing a limit makes one due."""
    if not any(limits := _limits(memory)):
        return False
    pause = min(min(filter(None, limits)) // ROUNDS_PER_LIMIT, MAX_PAUSE_MS)
    with suppress(FileNotFoundError):
        is_recent = abs(times.now() - _marker(memory).stat().st_mtime * 1000) < pause
        return force or not is_recent or _marker(memory).read_bytes() != repr(limits).encode()
    return True


def apply(memory: MemoryService, force: bool = False) -> bool:
    """Erases what is past its limit, if a round is due. Returns whether it finished in time."""
    if not is_due(memory, force):
        return True
    (memories, recordings), now = _limits(memory), times.now()
    if memories and not _erase_memories(memory, now - memories):
        return False
    if recordings:
        _erase_recordings(memory, now - recordings)
    _marker(memory).write_text(repr((memories, recordings)))
    return True


def overdue(memory: MemoryService, before: int, limit: int | None = None) -> Selection:
    log = memory.store.log
    return memory.store.projections.read(
        lambda read_model: Selection(tuple(islice(_overdue(log, read_model, before), limit))),
        memory.deadline,
    )


def _erase_memories(memory: MemoryService, before: int) -> bool:
    limit = None if memory.deadline == inf else TIMED_BATCH
    projections, head = memory.store.projections, memory.store.log.head()
    while projections.flush(memory.deadline):
        if projections.read(ReadModel.checkpoint, memory.deadline) < head:  # A pin could be missed.
            raise Unavailable("another lintai process is updating the index.")
        if not write_tombstones(
            memory, overdue(memory, before, limit), by_age=True, deadline=memory.deadline
        ):
            return True
        if time.monotonic() > memory.deadline:
            break
    return False


def _overdue(log: Log, read_model: ReadModel, before: int) -> Iterator[Item]:
    db = read_model.db
    for scope in segments.all_scopes(db):
        finder = Finder(log, read_model, scope.name)
        # A recently added note is not old, even if it describes an earlier time.
        found = documents.unpinned_before(db, scope.number, before)
        ids = (d.id for d in found if d.is_turn or d.ingested < before)
        for id in chain(ids, scratchpad.unpromoted_before(db, scope.number, before)):
            if not finder.is_kept(id):
                yield Item(id, scope.name, "", 0, "", "")


def _erase_recordings(memory: MemoryService, before: int) -> None:
    store = memory.store
    if store.projections.read(
        lambda read_model: recordings.has_steps_before(read_model.db, before), memory.deadline
    ):
        store.log.append([new_events.recordings_erased(before)])
        store.projections.flush(memory.deadline)


def _limits(memory: MemoryService) -> tuple[int, int]:
    if memory.store.of_users:  # A project's limits do not apply to an application's store.
        return 0, 0
    return age_limit(memory.settings.retention), age_limit(memory.settings.recording_retention)


def _marker(memory: MemoryService) -> Path:
    """Returns the file with the last round's limits. Its mtime is when that round ended."""
    return memory.store.folder / FOLDER / "retained"
