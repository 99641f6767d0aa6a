"""Removes every trace of erased event bodies from the store's files and from its backup copy."""

from __future__ import annotations

import sqlite3
import time
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base.errors import with_remedy
from lintai.store import error_log
from lintai.store.log_copy import FAILURES
from lintai.store.project_store import Store
from lintai_events.erasure import ERASURE_TYPES
from lintai_events.event import Event
from lintai_events.log import LogBusy, LogUnwritable
from lintai_projections.errors import Unavailable, is_disk_error
from lintai_projections.generations.purge_rebuild import PurgeRebuild
from lintai_projections.generations.runner import FOLDER, LOCK_WAIT, Progress
from lintai_projections.lock import locked

if TYPE_CHECKING:
    from lintai_projections.indexes.embedder import Embedder

# Long enough for another process's purge of a large store.
PURGE_WAIT = 120.0


def is_pending(store: Store) -> bool:
    return _unpurged(store) is not None


def purge(
    store: Store,
    progress: Progress | None = None,
    embedder: Embedder | None = None,
    deadline: float = inf,
    wait: float = PURGE_WAIT,
) -> bool:
    """Runs one purge for all pending tombstones. Returns whether it finished by `deadline`.

    Its first and last step each copy a database, and do not stop at the deadline. The function
    waits up to `wait` seconds for another purge. It raises `Unavailable` if another process is in
    the way or the disk refuses writes.
    """
    try:
        return not is_pending(store) or _purge(store, progress, embedder, deadline, wait)
    except LogUnwritable as error:
        raise Unavailable(str(error)) from error
    except OSError as error:
        raise Unavailable(with_remedy(error)) from error
    except sqlite3.Error as error:
        if not is_disk_error(error):
            raise
        raise Unavailable(f"{error}. Check the store's permissions and free space.") from error


def _purge(
    store: Store,
    progress: Progress | None,
    embedder: Embedder | None,
    deadline: float,
    wait: float,
) -> bool:
    marker = _marker(store)
    marker.parent.mkdir(mode=0o700, exist_ok=True)
    with locked(marker.with_name("purge-lock"), wait) as held:
        if not held:
            raise Unavailable("another lintai process is cleaning up the store.")
        if (tombstone := _unpurged(store)) is None:
            return True
        rebuild = PurgeRebuild(store.projections, tombstone.position, deadline, progress, embedder)
        if not rebuild.run():
            return False
        # The log is cleaned up in every round, or steady deletions could put that off forever.
        is_clean = rebuild.sweep()
        error_log.erase_messages(store.folder, tombstone.time)
        try:
            store.log.compact(min(deadline - time.monotonic(), LOCK_WAIT))
        except LogBusy as error:
            raise Unavailable("another process is reading or writing the log.") from error
        _erase_from_copy(store, min(deadline - time.monotonic(), LOCK_WAIT))
        if is_clean:
            marker.write_text(tombstone.id)
    return is_clean


def _erase_from_copy(store: Store, wait: float) -> None:
    if copy := store.copy:
        try:
            copy.erase(store.local_log, wait)
        except FAILURES as error:
            raise Unavailable(f"the copy in {copy.folder} cannot be cleaned up. {error}") from error


def _unpurged(store: Store) -> Event | None:
    tombstone = store.log.last(ERASURE_TYPES) if store.exists() else None
    with suppress(FileNotFoundError):
        if tombstone and _marker(store).read_bytes() == tombstone.id.encode():
            return None
    return tombstone


def _marker(store: Store) -> Path:
    """Returns the file that names the last purged tombstone. Losing it costs one more purge."""
    return store.folder / FOLDER / "purged"
