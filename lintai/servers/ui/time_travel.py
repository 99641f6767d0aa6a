"""Memory as it was at an earlier time. A task folds it once and keeps it while it is in use.

This snapshot may contain text that is forgotten later, and a purge has to wait for it. So it closes
itself at the next tombstone, whichever process writes that. It is also replaced once an import or a
restore has added something that was said by its time.
"""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from math import inf
from threading import Event, RLock
from typing import TypeVar

import anyio
from anyio import to_thread

from lintai.base.locate import LOG
from lintai.memory.service import MemoryService
from lintai.servers.ui.catalog import Catalog
from lintai.store.project_store import Store
from lintai_events.aio import AsyncLogReader
from lintai_events.erasure import ERASURE_TYPES
from lintai_events.log import Log
from lintai_projections.folds.segments import Scope
from lintai_projections.generations.cutoff import Cutoff
from lintai_projections.generations.runner import BATCH
from lintai_projections.read_model import ReadModel

T = TypeVar("T")

# A small store is folded within this time, so its page appears without a progress page first.
WAIT_SECONDS = 1.0
# Well within the time that a purge waits for a reader.
POLL_SECONDS = 0.25
IDLE_SECONDS = 15 * 60


class NotReady(Exception):
    def __init__(self, share: float) -> None:
        self.share = share  # The fraction of the work that is done.


class _Ended(Exception):
    pass


class Past:
    def __init__(
        self, open_memory: Callable[[], MemoryService], cutoff: Cutoff, store: Store
    ) -> None:
        self.catalog = Catalog()
        self._open_memory, self._cutoff = open_memory, cutoff
        self._log_path, self._head = store.folder / LOG, store.log.head()
        self._checked = self._head  # No event up to this position has changed the past.
        self._share = 0.0
        self._started = self._used = time.monotonic()
        self._generation: ReadModel | None = None
        self._error: Exception | None = None
        self._reading = RLock()
        self._ready, self._ended, self._released = Event(), Event(), Event()

    def is_valid(self, log: Log) -> bool:
        while not self._ended.is_set() and (new := log.read(self._checked, BATCH)):
            self._checked = new[-1].position
            if any(event.type in ERASURE_TYPES or self._cutoff.includes(event) for event in new):
                self._ended.set()
        return not self._ended.is_set()

    def read(self, query: Callable[[ReadModel], T]) -> T:
        self._used = time.monotonic()
        self._ready.wait(self._started + WAIT_SECONDS - self._used)
        with self._reading:
            if self._generation:
                return query(self._generation)
        if self._error:
            self._ended.set()  # The error is reported once, and the next visit tries again.
        raise self._error or NotReady(self._share)

    def close(self) -> None:
        self._ended.set()
        self._released.wait()

    async def run(self) -> None:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._end_at_tombstone)
                await to_thread.run_sync(self._fold_and_hold)
                tasks.cancel_scope.cancel()
        finally:
            self._released.set()

    async def _end_at_tombstone(self) -> None:
        erased = 0
        try:
            async with AsyncLogReader(lambda: self._log_path) as log:
                while erased <= self._head:
                    erased = await log.tail(erased, POLL_SECONDS, ERASURE_TYPES)
        finally:  # This also ends the thread if the task is cancelled.
            self._ended.set()

    def _fold_and_hold(self) -> None:
        try:
            memory = self._open_memory()
            with (
                closing(memory.store) as store,
                suppress(_Ended),
                store.projections.shadow_build(self._cutoff, self._check_in) as generation,
            ):
                while memory.embedder and generation.lacks_vectors(memory.embedder):
                    generation.embed(memory.embedder)
                    self._check_in()
                self._hold(generation)
        except Exception as error:
            self._error = error
        self._ready.set()

    def _check_in(self, done: int = 1, total: int = 1) -> None:
        self._share = done / total
        if self._ended.is_set():
            raise _Ended

    def _hold(self, generation: ReadModel) -> None:
        self._generation = generation
        self._ready.set()
        while not self._ended.wait(self._used + IDLE_SECONDS - time.monotonic()):
            if time.monotonic() - self._used >= IDLE_SECONDS:
                self._ended.set()
        with self._reading:
            self._generation = None


class MemoryThen(MemoryService):
    """A `MemoryService` whose reads see the past."""

    def __init__(self, present: MemoryService, past: Past) -> None:
        super().__init__(present.store, present.provider, present._env)
        self.deadline, self.settings, self.scope = present.deadline, present.settings, present.scope
        self._past = past

    def read_any_scope(self, query: Callable[[ReadModel], T]) -> T:
        return self._past.read(query)

    def read(self, query: Callable[[ReadModel, Scope], T], nothing: T, as_of: float = inf) -> T:
        return super().read(query, nothing)  # The past is folded already, so `as_of` is not needed.
