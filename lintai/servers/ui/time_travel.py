"""Memory as it was at an earlier time. A thread folds it once and keeps it while it is in use.

This snapshot may contain text that is forgotten later, and a purge has to wait for it. So it closes
itself at the next tombstone, whichever process writes that.
"""

import time
from collections.abc import Callable
from contextlib import closing, suppress
from math import inf
from threading import Event, RLock, Thread
from typing import TypeVar

from lintai.memory.service import MemoryService
from lintai.servers.ui.catalog import Catalog
from lintai_events.erasure import ERASURE_TYPES
from lintai_events.log import Log
from lintai_projections.folds import segments
from lintai_projections.folds.segments import Scope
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
    def __init__(self, open_memory: Callable[[], MemoryService], as_of: int, head: int) -> None:
        self.catalog = Catalog()
        self._head = head
        self._share = 0.0
        self._started = self._used = time.monotonic()
        self._generation: ReadModel | None = None
        self._error: Exception | None = None
        self._reading = RLock()
        self._ready, self._ended = Event(), Event()
        self._thread = Thread(target=self._run, args=(open_memory, as_of))
        self._thread.start()

    def is_valid(self, log: Log) -> bool:
        tombstone = log.last(ERASURE_TYPES)
        if tombstone and tombstone.position > self._head:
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
        self._thread.join()

    def _run(self, open_memory: Callable[[], MemoryService], as_of: int) -> None:
        try:
            memory = open_memory()
            with closing(memory.store), suppress(_Ended):
                self._fold_and_hold(memory, as_of)
        except Exception as error:
            self._error = error
        self._ready.set()

    def _fold_and_hold(self, memory: MemoryService, as_of: int) -> None:
        def check_in(done: int = 1, total: int = 1) -> None:
            self._share = done / total
            if time.monotonic() - self._used > IDLE_SECONDS:
                self._ended.set()
            if not self.is_valid(memory.store.log):
                raise _Ended

        with memory.store.projections.shadow_build(as_of, check_in) as generation:
            while memory.embedder and generation.lacks_vectors(memory.embedder):
                generation.embed(memory.embedder)
                check_in()
            self._generation = generation
            self._ready.set()
            try:
                while not self._ended.wait(POLL_SECONDS):
                    check_in()
            finally:
                with self._reading:
                    self._generation = None


class MemoryThen(MemoryService):
    """A `MemoryService` whose `read` sees the past."""

    def __init__(self, present: MemoryService, past: Past) -> None:
        super().__init__(present.store, present.provider, present._env)
        self.deadline, self.settings, self.scope = present.deadline, present.settings, present.scope
        self._past = past

    def read(self, query: Callable[[ReadModel, Scope], T], nothing: T, as_of: float = inf) -> T:
        def in_scope(then: ReadModel) -> T:
            scope = segments.find_scope(then.db, self.scope)
            return query(then, scope) if scope else nothing

        return self._past.read(in_scope)
