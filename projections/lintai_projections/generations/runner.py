"""Keeps a store's projections up to date with its log.

Any process may fold, under one lock. The lock's holder may have been suspended, so every wait has a
timeout, after which a reader uses stale data. Work is done in checkpointed batches, so the next
process continues where a deadline or a kill stopped the last one.
"""

from __future__ import annotations

import shutil
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lintai_events.erasure import Forgotten
from lintai_events.log import Log
from lintai_projections.errors import Damaged, Unavailable, is_damage
from lintai_projections.files import file_views
from lintai_projections.files.file_views import Place
from lintai_projections.generations import folders
from lintai_projections.generations.cutoff import EVERYTHING, Cutoff
from lintai_projections.generations.folders import Folders, may_hold
from lintai_projections.lock import locked
from lintai_projections.read_model import (
    EMBED_BATCH,
    INDEX_BATCH,
    INDEX_GROUP,
    ReadModel,
)

if TYPE_CHECKING:
    from lintai_projections.indexes.embedder import Embedder

T = TypeVar("T")
Progress = Callable[[int, int], None]  # Is called with the events folded so far and their total.

FOLDER = "projections"
BATCH = 2000
# The batch sizes under a deadline. One batch of the largest turns takes about 50 ms.
TIMED_BATCH = 50
TIMED_INDEX_BATCH = 1000
LOCK_WAIT = 5.0
# A request first folds or embeds a backlog of up to this many events or records. It spends only
# this part of its time on a longer one, or on waiting for a lock that it can do without.
SHORT_BACKLOG = 200
SHORT_SHARE = 1 / 16
# How often a read is tried if other processes keep switching to a new generation during it.
ATTEMPTS = 8
MEMORY_CHANGES = (
    *("TurnCaptured", "DocumentAdded", "Pinned", "Unpinned", "Superseded"),
    *("ScratchpadWritten", "ScratchpadClosed"),
)
_TRY_AGAIN = "Try again; if an agent is suspended, resume it."


class ProjectionRunner:
    """A store's live projections. Every `deadline` is a value of `time.monotonic`."""

    def __init__(self, store: Path, log: Log, views: Callable[[], Place] | None = None) -> None:
        """`views` returns where the file views currently belong. The default is the store."""
        self.views = views or (lambda: Place(store))
        self.log = log
        self.folders = Folders(store / FOLDER)
        self._read_model: ReadModel | None = None
        self._opened: Path | None = None
        self.is_stale = False  # Whether the last read missed events that were in the log.

    def read(
        self,
        query: Callable[[ReadModel], T],
        deadline: float = inf,
        progress: Progress | None = None,
    ) -> T:
        """Folds the new events, then runs the query.

        After the deadline it uses stale data, unless that could show a forgotten memory.
        """
        head = self.log.head()

        def unless_forgotten() -> T:
            read_model = self.catch_up(deadline, progress)
            if read_model.is_index_far_behind():
                self.write_out(read_model, deadline)
            position = read_model.checkpoint()
            self.is_stale = position < head
            if self.is_stale:
                for tombstone in self.log.read(position, 1, [Forgotten.__name__]):
                    if tombstone.position <= head and may_hold(
                        read_model.folder, tombstone.position
                    ):
                        raise Unavailable("a deletion is still being applied. Try again.")
            return query(read_model)

        return self.with_repair(unless_forgotten, deadline)

    def read_complete(self, query: Callable[[ReadModel], T], deadline: float = inf) -> T:
        """Like `read`, but raises `Unavailable` instead of missing a change to a memory.

        It waits for as long as another process is seen to fold, up to the deadline.
        """
        head, position = self.log.head(), -1
        while True:
            before, position = position, self.read(ReadModel.checkpoint, deadline)
            missed = self.log.read(position, 1, MEMORY_CHANGES) if position < head else []
            if not missed or missed[0].position > head:
                return self.read(query, deadline)
            if position == before or time.monotonic() > deadline:
                raise Unavailable(f"the latest memories are not indexed yet. {_TRY_AGAIN}")

    def flush(
        self,
        deadline: float = inf,
        progress: Progress | None = None,
        embedder: Embedder | None = None,
    ) -> bool:
        """Folds, then updates the indexes and file views. Returns whether no work is left."""
        wait = (deadline - time.monotonic()) * SHORT_SHARE

        def work() -> bool:
            read_model = self.catch_up(deadline, progress, wait)
            is_written = self.write_out(read_model, deadline, wait)
            return is_written and self.embed(read_model, embedder, deadline, wait)

        return self.with_repair(work, deadline)

    def flush_after_write(self, deadline: float) -> None:
        """Flushes after a write to the log, if possible.

        The write is already durable, and an error would make the caller repeat it. A long backlog
        is not this write's, so it gets only a part of the time.
        """

        def is_backlog_long() -> bool:
            live = self.live(deadline)
            return max(self.lag(live), live.unindexed(SHORT_BACKLOG + 1)) > SHORT_BACKLOG

        try:
            if deadline < inf and self.with_repair(is_backlog_long, deadline):
                deadline -= (deadline - time.monotonic()) * (1 - SHORT_SHARE)
            self.flush(deadline)
        except (Unavailable, OSError, sqlite3.Error) as error:
            if is_damage(error):
                raise

    def follow_views(self, deadline: float) -> None:
        """Flushes if the file views now belong elsewhere, or have been replaced."""
        with suppress(Damaged, Unavailable, OSError, sqlite3.Error):  # The next read retries.
            if file_views.is_misplaced(self.live(deadline), self.views()):
                self.flush(deadline)

    def embed(
        self, read_model: ReadModel, embedder: Embedder | None, deadline: float, wait: float = inf
    ) -> bool:
        """Computes the missing vectors. Returns whether it finished."""
        while embedder and read_model.lacks_vectors(embedder):
            with self.lock(deadline, wait) as held:
                if not held or self.folders.named() != read_model.folder:
                    return False
                if read_model.lacks_vectors(embedder):
                    read_model.embed(embedder, EMBED_BATCH if deadline == inf else TIMED_BATCH)
            if time.monotonic() > deadline:
                return False
        return True

    def lag(self, generation: ReadModel | None = None) -> int:
        """Returns how many events a generation has not folded.

        The default is the live one. For that, it also counts the events that a search would miss
        because the text index is far behind.
        """
        if generation:
            return self.log.head() - generation.checkpoint()
        with suppress(sqlite3.DatabaseError):  # A purge may have emptied its file since.
            if live := self._read_model:
                slowest = "text" if live.is_index_far_behind() else "rows"
                return self.log.head() - live.checkpoint(slowest)
        return 0

    def folded(self) -> int:
        """Returns the position of the last event that the live generation has folded."""
        return self.with_repair(lambda: self.live(inf).checkpoint(), inf)

    def progress(self) -> list[tuple[str, int]]:
        query = "SELECT name, position FROM checkpoints"
        with suppress(sqlite3.DatabaseError):
            return self._read_model.db.execute(query).fetchall() if self._read_model else []
        return []

    @contextmanager
    def shadow_build(
        self,
        cutoff: Cutoff = EVERYTHING,
        progress: Progress | None = None,
        embedder: Embedder | None = None,
    ) -> Iterator[ReadModel]:
        """Yields a fresh fold of the events up to `cutoff`, and deletes it unless it went live."""
        with self.new_generation() as fresh:
            try:
                self.advance(fresh, progress=progress, cutoff=cutoff)
                fresh.index_all(embedder)
                yield fresh
            finally:
                fresh.close()
                if self.folders.named() != fresh.folder:
                    shutil.rmtree(fresh.folder, ignore_errors=True)

    def rebuild(self, progress: Progress | None = None, embedder: Embedder | None = None) -> None:
        """Builds a new generation and switches to it. Readers use the old one until then."""
        with self.shadow_build(EVERYTHING, progress, embedder) as fresh, self.lock_or_fail():
            self.advance(fresh)
            self.switch_to(fresh.folder)
            self.renew_views()

    @contextmanager
    def new_generation(self) -> Iterator[ReadModel]:
        with (
            self.folders.new(self.log.head()) as folder,
            closing(ReadModel(folder, create=True)) as fresh,
        ):
            yield fresh

    def switch_to(self, folder: Path, shred: bool = False) -> None:
        """Makes a generation live and removes the others. The caller holds the lock."""
        self.folders.point(folders.CURRENT, folder)
        for old in self.folders.others():
            self.folders.remove(old, shred=shred)

    def renew_views(self) -> None:
        """Updates the file views and deletes the obsolete ones. The caller holds the lock."""
        read_model = self.live(inf, has_lock=True)
        self.advance(read_model)
        file_views.write(read_model, self.log, place := self.views())
        file_views.sweep(read_model, place)

    def advance(
        self,
        generation: ReadModel,
        deadline: float = inf,
        progress: Progress | None = None,
        stop: int | None = None,
        cutoff: Cutoff = EVERYTHING,
    ) -> None:
        """Folds up to `stop` or the end of the log. Even past the deadline, it folds one batch."""
        head = self.log.head() if stop is None else stop
        size = BATCH if deadline == inf else TIMED_BATCH
        position = generation.checkpoint()
        while position < head and (batch := self.log.read(position, min(size, head - position))):
            position = batch[-1].position
            # Imports and restores bring in earlier times, so the log is not ordered by time.
            if events := [event for event in batch if cutoff.includes(event)]:
                generation.fold(events)
            if progress:
                progress(position, head)
            if time.monotonic() > deadline:
                return

    def finish_under_lock(self, embedder: Embedder | None) -> ReadModel:
        """Brings the live projections up to date and returns them. The caller holds the lock."""
        read_model = self.live(inf, has_lock=True)
        self.advance(read_model)
        read_model.index_all(embedder)
        file_views.write(read_model, self.log, self.views())
        return read_model

    @contextmanager
    def lock(self, deadline: float, wait: float = inf) -> Iterator[bool]:
        """Waits for only part of the remaining time, to leave some for reading stale data."""
        self.folders.root.mkdir(mode=0o700, exist_ok=True)
        wait = min((deadline - time.monotonic()) / 4, LOCK_WAIT, wait)
        with locked(self.folders.root / "lock", wait) as held:
            yield held

    @contextmanager
    def lock_or_fail(self, deadline: float = inf) -> Iterator[None]:
        with self.lock(deadline) as held:
            if not held:
                raise Unavailable(f"another lintai process is updating the index. {_TRY_AGAIN}")
            yield

    def close(self) -> None:
        if self._read_model:
            self._read_model.close()
            self._read_model = None

    def discard(self) -> None:
        """Closes the projections permanently."""
        self.close()

    def with_repair(self, work: Callable[[], T], deadline: float) -> T:
        """Repeats the work if the live generation was replaced meanwhile, or is damaged."""
        is_repaired = False
        for _attempt in range(ATTEMPTS):
            try:
                return work()
            except Exception as error:
                if self._opened not in (None, self.folders.named()):  # It was replaced meanwhile.
                    self.close()
                    self._opened = None
                elif is_damage(error) and not is_repaired:
                    self._replace_damaged(deadline)
                    is_repaired = True
                else:
                    raise
        raise Unavailable("other processes keep rebuilding the index. Try again.")

    def catch_up(
        self, deadline: float, progress: Progress | None = None, wait: float = inf
    ) -> ReadModel:
        """Folds new events into the live generation until the deadline, and returns it."""
        read_model = self.live(deadline)
        while self.lag(read_model):
            head = self.log.head()
            with self.lock(deadline, wait) as held:
                if not held:
                    break
                read_model = self.live(deadline, has_lock=True)
                self.advance(read_model, deadline, stop=min(read_model.checkpoint() + BATCH, head))
            if progress:
                progress(read_model.checkpoint(), head)
            if time.monotonic() > deadline or read_model.checkpoint() >= head:
                break
        return read_model

    def write_out(self, read_model: ReadModel, deadline: float, wait: float = inf) -> bool:
        """Updates the text index and the file views. Returns whether it finished."""
        if (lag := self.lag(read_model)) >= TIMED_BATCH:
            return False
        if not lag:
            self.folders.drop_recent()
        if read_model.unindexed() < INDEX_GROUP and not file_views.is_due(read_model, self.views()):
            return True
        with self.lock(deadline, wait) as held:
            if not held or self.folders.named() != read_model.folder:
                return False
            while read_model.unindexed() >= INDEX_GROUP:
                read_model.index_text(INDEX_BATCH if deadline == inf else TIMED_INDEX_BATCH)
                if time.monotonic() > deadline:
                    return False
            return file_views.write(read_model, self.log, self.views(), deadline)

    def live(self, deadline: float, has_lock: bool = False) -> ReadModel:
        """Returns the live generation as it is. If there is none, an empty one becomes live."""
        folder = self.folders.named()
        if folder is None:
            if not has_lock:
                with self.lock_or_fail(deadline):
                    return self.live(deadline, has_lock=True)
            folder = self.start_over()
        if self._read_model is None or self._read_model.folder != folder:
            self.close()
            self._opened = folder
            self._read_model = ReadModel(folder)
            position, last = self._read_model.last_event()
            if last and [event.id for event in self.log.read(position - 1, 1)] != [last]:
                raise Damaged("the index was built from another log")
        return self._read_model

    def _replace_damaged(self, deadline: float) -> None:
        self.close()
        with self.lock_or_fail(deadline):
            if self.folders.named() == self._opened:  # Or another process has replaced it.
                self.start_over()

    def start_over(self) -> Path:
        """Switches to an empty generation. The caller holds the lock."""
        with self.new_generation() as empty:
            self.switch_to(empty.folder)
        return empty.folder
