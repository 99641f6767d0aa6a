"""The thread that owns the store, and the order in which it serves requests.

The thread works in rounds. A round commits a group of waiting writes, folds new events for a short
time, and answers the reads and writes whose events are folded. When no request is waiting, it
updates the text index.
"""

import logging
import os
import queue
import sqlite3
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from math import inf
from typing import Any

from lintai.base.errors import LintaiError, MemoryUnavailable
from lintai.capture.redaction.redactor import Redactor
from lintai.memory.error_reporting import explain
from lintai.runtime.task_group import Runtime
from lintai.store.project_store import Store
from lintai.tenants.checking import parse
from lintai.tenants.event_bodies import NoRedaction, Prepared, prepare
from lintai.tenants.replication import Replication
from lintai.tenants.tenant_service import READS, Job, Service
from lintai_events.log import LogAway, LogBusy, LogError
from lintai_projections.errors import Unavailable

# A request fails once the fold has not moved for this long, or its write has been locked out.
STALL_SECONDS = 20.0
RETRY_SECONDS = 0.005
RECOVERY_SECONDS = 5.0
# After this long without a request, the text index is updated. Only other commands use it.
IDLE_SECONDS = 0.5
# While searches wait, writes get this share of the time. Writes that queue up share a commit.
WRITE_SHARE = 0.1
MAX_WRITE_PAUSE = 0.1
STORE_ERRORS = (LintaiError, LogError, Unavailable, sqlite3.Error, OSError)
# The cause names the database, so it goes to the server's output and not to the caller.
SHARED_LOG_UNAVAILABLE = "The shared log is temporarily unavailable. Try again."
FAILED = "The store failed, and the cause was logged. Try again."
_WAKE_UP = object()

logger = logging.getLogger("lintai")


class Pause:
    """A request that the engine's thread close the store's files and wait until `is_over`."""

    def __init__(self) -> None:
        self.has_closed_files = False
        self.has_begun, self.is_over = threading.Event(), threading.Event()


class Engine:
    """Runs the store's thread. Any other thread may call `prepare` and `submit`."""

    def __init__(
        self, runtime: Runtime, store: Store, env: Mapping[str, str], redact: bool = True
    ) -> None:
        self.service = Service(store, env)
        self._runtime = runtime
        # Whether the last round failed with an error that is not transient.
        self.has_failed = False
        self._redactor = Redactor if redact else NoRedaction
        self._inbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._reads: list[Job] = []
        self._writes: list[Job] = []
        self._durable: list[Job] = []  # Committed writes that are not folded yet.
        self._next_write = self._last_progress = 0.0
        self._next_flush = self._locked_out_since = inf
        self._progress: object = None
        self._is_closed, self._closing = False, threading.Lock()
        self._is_ending = False
        self.pid = os.getpid()
        self._store, self.folder, self.storage = store, store.folder, store.storage
        self.replication = self._new_replication()
        self._stop_maintainer = runtime.start(self.service.maintainer.run)
        self._thread = threading.Thread(target=self._run, name="lintai", daemon=True)
        self._thread.start()

    def prepare(self, operation: str, body: bytes | bytearray) -> Prepared:
        settings = self.service.memory.settings
        # An application's ids and metadata may be random, and must come back as they were.
        redact = self._redactor(settings.redact_patterns, settings.exclude_paths, by_look=False)
        return prepare(operation, parse(operation, body), redact)

    def submit(self, prepared: Prepared) -> Future[Any]:
        job = Job(prepared, Future(), time.monotonic())
        job.future.set_running_or_notify_cancel()  # A submitted write cannot be cancelled.
        with self._closing:
            if self._is_closed:
                raise LintaiError("This memory is closed. Open it again.")
            self._inbox.put(job)
        return job.future

    def wake(self) -> None:
        """Runs a round, so that other processes' events are folded before a request needs them."""
        self._inbox.put(_WAKE_UP)

    def close(self) -> None:
        """Answers every submitted request, finishes any pending purge, and stops the thread."""
        with self._closing:
            self._is_closed = True
            self._inbox.put(None)
        self._thread.join()
        self._stop_maintainer()

    def pause(self, timeout: float) -> Pause:
        """Waits until the thread has closed its files. The caller must end the pause."""
        pause, deadline = Pause(), time.monotonic() + timeout
        if threading.current_thread() is not self._thread:
            self._inbox.put(pause)
            while not pause.has_begun.wait(RETRY_SECONDS) and time.monotonic() < deadline:
                if not self._thread.is_alive():
                    pause.has_closed_files = True
                    break
        return pause

    def _wait_out(self, pause: Pause) -> None:
        """Closes the files and blocks until the pause is over.

        The store reopens on its next use.
        """
        if self.replication:
            self.replication.close()
            self.replication = None
        self._store.close()
        pause.has_closed_files = True
        pause.has_begun.set()
        pause.is_over.wait()
        pause.has_closed_files = False

    def _new_replication(self) -> Replication | None:
        shared = self._store.shared
        return Replication(self._runtime, shared, self.wake) if shared else None

    def _run(self) -> None:
        wait = 0.0
        while not self._is_ending or self._reads or self._writes or self._durable:
            self._take(wait)
            cause = "another process has locked the store. Try again."
            try:
                wait = self._watched_round()
                self.has_failed = False
            # A lock is held, or a deletion is being folded.
            except (LogBusy, Unavailable) as error:
                cause, wait = str(error), RETRY_SECONDS
                # Writes pause before they retry, or searches would starve.
                self._next_write = time.monotonic() + MAX_WRITE_PAUSE
            except Exception as error:
                self.has_failed, wait = True, RECOVERY_SECONDS
                known = explain(error)
                logger.error("The store failed: %s", known or error, exc_info=not known)
                self._fail(inf, MemoryUnavailable(known or FAILED))
            self._fail_stalled(cause)
        if self.replication:
            self.replication.close()
        try:
            self.service.close()
        except STORE_ERRORS as error:
            logger.warning("Cleanup of deleted text will finish at the next start: %s", error)

    def _take(self, wait: float) -> None:
        with suppress(queue.Empty):
            job = self._inbox.get(timeout=None if wait == inf else max(wait, 0))
            while True:
                if job is None:
                    self._is_ending = True
                elif isinstance(job, Pause):
                    self._wait_out(job)
                elif isinstance(job, Job):
                    (self._reads if job.prepared.operation in READS else self._writes).append(job)
                job = self._inbox.get_nowait()

    def _watched_round(self) -> float:
        """Runs a round. Folding a large deletion blocks reads for long, but counts as progress."""
        try:
            return self._round()
        except Unavailable:
            if (progress := self.service.progress()) != self._progress:
                self._progress, self._last_progress = progress, time.monotonic()
            raise

    def _round(self) -> float:
        """Runs one round, and returns how long the thread may then wait for a request."""
        service, started = self.service, time.monotonic()
        head, folded = service.head, service.folded
        if self.storage and not self.replication:
            self.replication = self._new_replication()
        if self.replication and not self._replicate(self.replication):
            return RECOVERY_SECONDS if self.replication.error else 0
        if not (has_reads := bool(self._reads)) and not self._writes:
            service.notice_new_events()
        may_write = not self._durable and (not has_reads or started >= self._next_write)
        if self._writes and may_write and (count := self._write()):
            self._durable, self._writes = self._writes[:count], self._writes[count:]
            service.read([])
            spent = time.monotonic() - started
            pause = min(spent * (1 / WRITE_SHARE - 1), MAX_WRITE_PAUSE)
            self._next_write = started + spent + pause
            self._acknowledge()
        if (
            has_reads or self._durable or service.folded < service.head or not self._last_progress
        ) and (service.read(self._reads)):
            self._reads = [job for job in self._reads if not job.future.done()]
        self._acknowledge()
        now = time.monotonic()
        # A longer log is no progress: other processes can append while the fold is locked.
        if has_progressed := service.folded != folded or not self._last_progress:
            self._last_progress = now
        if has_progressed or service.head != head or (has_reads and self._next_flush < inf):
            self._next_flush = now + IDLE_SECONDS
        elif now >= self._next_flush and service.flush():
            self._next_flush = inf
        if self._reads or self._writes or self._durable or service.folded < service.head:
            return 0 if has_progressed else RETRY_SECONDS
        return self._next_flush - now

    def _replicate(self, replication: Replication) -> bool:
        """Fetches from the shared log, and returns whether requests can be answered.

        While the database is unreachable, writes are refused, but searches work unless the local
        copy is known to be behind.
        """
        replication.fetch()
        self.service.notice_new_events()
        if replication.error:
            self._writes = _refused(self._writes)
        if replication.is_behind and replication.error:
            self._reads = _refused(self._reads)
            self._answer_durable()
        elif replication.is_behind:
            self.service.read([])
            self._last_progress = time.monotonic()
        return not replication.is_behind

    def _write(self) -> int:
        since, self._locked_out_since = self._locked_out_since, inf
        try:
            return self.service.write(self._writes)
        except LogBusy:
            self._locked_out_since = min(since, time.monotonic())
            raise
        except LogAway as error:  # The write may have been committed. A retry will detect that.
            assert self.replication
            self.replication.record_error(error)
            self._writes = _refused(self._writes)
            return 0

    def _acknowledge(self) -> None:
        if self._durable and self.service.folded >= self._durable[0].position:
            self._answer_durable()

    def _answer_durable(self) -> None:
        """Acknowledges the committed writes, even if their fold failed.

        Reads wait for that fold.
        """
        for job in self._durable:
            self.service.required = max(self.service.required, job.position)
            _finish(job, job.answer)
        self._durable = []

    def _fail_stalled(self, cause: str) -> None:
        stalled = time.monotonic() - STALL_SECONDS
        error = MemoryUnavailable(f"Memory is not answering: {cause}")
        if self._last_progress < stalled:
            self._fail(stalled, error)
        elif self._locked_out_since < stalled:
            self._writes = _without_failed(self._writes, stalled, error)

    def _fail(self, arrived_by: float, error: Exception) -> None:
        self._reads = _without_failed(self._reads, arrived_by, error)
        self._writes = _without_failed(self._writes, arrived_by, error)
        if any(job.arrived <= arrived_by for job in self._durable):
            self._answer_durable()


def _without_failed(jobs: list[Job], arrived_by: float, error: Exception) -> list[Job]:
    """Fails the jobs that had arrived by the given time, and returns those that are still open."""
    for job in jobs:
        if job.arrived <= arrived_by:
            _finish(job, error)
    return [job for job in jobs if not job.future.done()]


def _refused(jobs: list[Job]) -> list[Job]:
    return _without_failed(jobs, inf, MemoryUnavailable(SHARED_LOG_UNAVAILABLE))


def _finish(job: Job, answer: object) -> None:
    if not job.future.done():
        if isinstance(answer, Exception):
            job.future.set_exception(answer)
        else:
            job.future.set_result(answer)
