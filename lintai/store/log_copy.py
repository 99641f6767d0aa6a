"""Maintains `copy.db`, the backup copy of the log, and erases forgotten text from it."""

from __future__ import annotations

import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from math import inf
from pathlib import Path

from msgspec.structs import replace

from lintai.base.errors import LintaiError
from lintai.base.locate import LOG
from lintai_events.event import Event
from lintai_events.log import LogBusy, LogDamaged, LogError
from lintai_events.sqlite import copying
from lintai_events.sqlite.sqlite_log import DEFAULT_WAIT, SqliteLog, files_of
from lintai_projections.folds import switches
from lintai_projections.lock import locked

COPY = "copy.db"
# Copying this many events takes about 10 ms.
BATCH = 500
LOCK_WAIT = 5.0
MOVE_WAIT = 60.0  # Long enough for another process to move a large log into the store.
FAILURES = (LintaiError, LogError, OSError, sqlite3.Error)
# Release 0.1.0 kept a numbered copy of each log that the project had had.
_OLD_COPY = r"(\d+)-[0-9a-f]+\.db"
_REMEDY = "It is only a copy: delete it if the store has all that you need."


def old_copies(store: Path) -> list[Path]:
    """Returns the copies that release 0.1.0 made, newest first. Links are skipped."""
    with suppress(OSError), os.scandir(store) as entries:
        files = (e for e in entries if e.name[0].isdigit() and e.is_file(follow_symlinks=False))
        names = filter(None, (re.fullmatch(_OLD_COPY, file.name) for file in files))
        return [store / name[0] for name in sorted(names, key=lambda name: -int(name[1]))]
    return []


@contextmanager
def store_lock(folder: Path, wait: float = LOCK_WAIT) -> Iterator[None]:
    with locked(folder / "lock", wait) as held:
        if not held:
            raise LogBusy(
                f"Another lintai process is using {folder}. "
                "Try again; if an agent is suspended, resume it."
            )
        yield


@contextmanager
def open_copy(path: Path) -> Iterator[SqliteLog]:
    with closing(SqliteLog(path, remedy=_REMEDY)) as copy:
        copy.ask("PRAGMA synchronous = NORMAL")  # A batch that a power cut undoes is copied again.
        yield copy


def delete(path: Path) -> None:
    """Deletes a file and any SQLite side files that it has."""
    for file in files_of(path):
        file.unlink(missing_ok=True)


def merge(log: SqliteLog, other: SqliteLog) -> int:
    """Merges `other` into `log`, and returns how many events were new.

    It works in batches, so that hooks can write in between. A memory or recording switch of `other`
    is skipped if `log` has a later one.
    """
    own = (e for e in log.read(types=switches.EVENT_TYPES) if e.node == log.node)
    switched = {event.provider: event.time for event in own}

    def adopted(events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if event.type not in switches.EVENT_TYPES:
                yield event
            elif event.node == other.node and event.time >= switched.get(event.provider, 0):
                yield replace(event, node=log.node)

    count = 0
    for start in range(0, other.head(), BATCH):
        count += log.merge(adopted(other.read(start, BATCH)))
    copying.take_unsent(log, other, DEFAULT_WAIT)
    return count


class Copy:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / COPY

    def follow(self, log: SqliteLog, deadline: float = inf, wait: float = LOCK_WAIT) -> bool:
        """Copies new events, at least one batch. Returns whether the copy is now up to date."""
        if not log.is_in_place():
            return True
        with store_lock(self.folder, wait):
            return self.follow_under_lock(log, deadline)

    @contextmanager
    def following(self, seconds: float) -> Iterator[None]:
        """Copies on a thread for about `seconds`, during the block. Copying is mostly disk waits.

        A failure shows in `status`, which tries again.
        """
        from threading import Thread  # Only the hooks that end a turn need it.

        def follow() -> None:
            with suppress(*FAILURES), closing(SqliteLog(self.folder / LOG)) as log:
                self.follow(log, time.monotonic() + seconds, seconds)

        thread = Thread(target=follow, name="copy", daemon=True)
        thread.start()
        try:
            yield
        finally:
            thread.join()

    def follow_under_lock(self, log: SqliteLog, deadline: float = inf) -> bool:
        if not log.is_in_place():  # It was deleted meanwhile, perhaps along with its copy.
            return True
        if self.path.is_symlink():
            raise LintaiError(f"{self.path} is a symbolic link, which lintai refuses. Remove it.")
        if self.path.exists():
            try:
                with open_copy(self.path) as copy:
                    if copying.continues(log, copy):
                        return _extend(copy, log, deadline)
                    # The log was rolled back, so the copy has events that the log lacks.
                    with closing(SqliteLog(self.folder / LOG)) as unwatched:
                        merge(unwatched, copy)
                delete(self.path)
            except LogDamaged as error:
                self._drop_damaged(log, error)
        self.path.touch(0o600)
        with open_copy(self.path) as copy:
            return _extend(copy, log, deadline)

    def erase(self, log: SqliteLog, wait: float) -> None:
        """Removes every trace of forgotten text from the copy, or raises."""
        with store_lock(self.folder, wait):
            self.follow_under_lock(log)
            try:
                with open_copy(self.path) as copy:
                    copy.compact(wait)
            except LogDamaged as error:
                self._drop_damaged(log, error)
                self.follow_under_lock(log)

    def _drop_damaged(self, log: SqliteLog, error: LogDamaged) -> None:
        """Deletes a damaged copy if the log is intact. Otherwise the copy may be needed."""
        if error.path != self.path:
            raise error
        log.verify()
        delete(self.path)


def _extend(copy: SqliteLog, log: SqliteLog, deadline: float) -> bool:
    while not copying.extend(copy, log, BATCH):
        if time.monotonic() > deadline:
            return False
    return True
