"""The store operations that the engine's thread runs.

Each call does a short slice of work, and leaves the rest for a later call.
"""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from math import inf
from typing import Any

from msgspec import Struct

from lintai.base.errors import Refused
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory import forgetting
from lintai.memory.service import MemoryService
from lintai.runtime.maintainer import Maintainer
from lintai.store.project_store import Store
from lintai.tenants import writing
from lintai.tenants.event_bodies import Prepared
from lintai.tenants.memory_history import history
from lintai.tenants.names import User
from lintai.tenants.profile import Unfinished
from lintai.tenants.reading import PROFILE_SECONDS, Reader
from lintai.tenants.writing import Change, Writer
from lintai_events.erasure import ERASURE_TYPES
from lintai_events.event import Draft
from lintai_events.log import LogBusy
from lintai_projections.errors import is_damage
from lintai_projections.lock import locked
from lintai_projections.read_model import ReadModel

READS: dict[str, Callable[[Reader, ReadModel, User, Any], object]] = {
    "search": Reader.search,
    "context": Reader.context,
    "get": Reader.get,
    "list": Reader.list,
    "history": lambda _reader, *asked: history(*asked),
}
APPENDS: dict[str, Callable[[Writer, User, Prepared], Change]] = {
    "add": Writer.add,
    "upsert": Writer.upsert,
    "supersede": Writer.supersede,
    "pin": Writer.pin,
    "unpin": Writer.pin,
}
# How long searches wait behind the folding of a large write, or behind another process's lock.
SLICE_SECONDS = 0.04
# After this long a read runs to completion, since other reads might keep evicting its index.
MAX_SLICED_SECONDS = 15.0

logger = logging.getLogger("lintai")


class Job(Struct):
    prepared: Prepared
    future: Future[Any]
    arrived: float
    answer: object = None  # The result, or the exception to raise.
    position: int = 0  # The log position that must be folded before a write is answered.


class Service:
    def __init__(self, store: Store, env: Mapping[str, str]) -> None:
        store.use(env)
        # With a timeout of 0, it never waits for a fold.
        self.memory = MemoryService(store, DEFAULT_PROVIDER, env, timeout=0)
        self.maintainer = Maintainer(env, self._log_problem, is_throttled=True)
        self.folded = 0  # All events up to this position are folded and embedded.
        self.head = 0  # The log's last position, as far as known.
        self.required = 0  # The last write that may have been acknowledged, by any process.
        self._erased = 0  # The position of the last tombstone that was noticed.
        self._store = store
        self._reader = Reader(self.memory.embedder)

    def read(self, jobs: Sequence[Job]) -> bool:
        """Folds a slice of new events, then answers the jobs if all acknowledged writes are folded.

        Returns whether they are.
        """
        self.notice_new_events()
        embedder, deadline = self.memory.embedder, time.monotonic() + SLICE_SECONDS

        def answer(read_model: ReadModel) -> bool:
            self._store.projections.embed(read_model, embedder, time.monotonic() + SLICE_SECONDS)
            with self._reader.snapshot(read_model) as self.folded:
                if jobs and self.folded >= self.required:
                    self._answer(read_model, jobs)
            return self.folded >= self.required

        return self._store.projections.read(answer, deadline)

    def write(self, jobs: Sequence[Job]) -> int:
        """Commits the first job, and those after it that can share the commit. Returns how many."""
        projections, log, appended = self._store.projections, self._store.log, 0

        def commit(read_model: ReadModel) -> int:
            nonlocal appended
            if read_model.checkpoint() < self.head:
                return 0
            if jobs[0].prepared.operation not in APPENDS:
                job = jobs[0]
                user = User(log, log.key, job.prepared.request.user_id)
                changed = job.answer = writing.write_tombstones(
                    self.memory, read_model.db, user, job.prepared
                )
                appended = changed.affected
                return 1
            writer, group = Writer(log, read_model.db), _group(jobs)
            drafts: list[Draft] = []
            for job in group:
                try:
                    user = User(log, log.key, job.prepared.request.user_id)
                    change = APPENDS[job.prepared.operation](writer, user, job.prepared)
                except Refused as error:
                    change = Change(error)
                job.answer = change.answer
                drafts += change.drafts
            if drafts:
                appended = len(log.append(drafts, SLICE_SECONDS))
            return len(group)

        # The lock keeps other processes from writing between a request's check and its append.
        projections.folders.root.mkdir(mode=0o700, exist_ok=True)
        with locked(projections.folders.root / "write-lock", SLICE_SECONDS) as held:
            if not held:
                raise LogBusy("another process is writing to the store. Try again.")
            self.notice_new_events()
            count = projections.read(commit, time.monotonic() + SLICE_SECONDS)
            if count:
                self._advance(appended)
        for job in jobs[:count]:
            job.position = self.head
            job.prepared.release()
        return count

    def progress(self) -> object:
        """Returns a value that changes while the fold advances, even if reads are still blocked."""
        return self._store.projections.progress()

    def flush(self) -> bool:
        """Does a slice of the indexing that no request waits for.

        Returns whether it is finished.
        """
        return self._store.projections.flush(time.monotonic() + SLICE_SECONDS)

    def close(self) -> None:
        """Finishes any pending purge, and closes the store."""
        try:
            forgetting.purge(self._store, embedder=self.memory.embedder)
        finally:
            self._store.close()

    def notice_new_events(self) -> None:
        self._advance(0)

    def _advance(self, own: int) -> None:
        """Updates `head` after this process appended `own` events.

        Other writers may have added more.
        """
        if (head := self._store.log.head()) == self.head:
            return
        if head != self.head + own:
            self.required = head  # This is set before `head`, because other threads read both.
        tombstone = self._store.log.last(ERASURE_TYPES)
        if tombstone and tombstone.position != self._erased:
            if forgetting.is_pending(self._store):
                # Even if a purge is running, it may have started before this deletion.
                self.maintainer.request(self._store)
            self._erased = tombstone.position
        self.head = head

    async def _log_problem(self) -> None:
        if problem := self.maintainer.problem:
            logger.warning("Cleanup of deleted text failed, and will be retried: %s", problem)

    def _answer(self, read_model: ReadModel, jobs: Sequence[Job]) -> None:
        """Answers each read. An error fails only its own job, and an unfinished job stays open."""
        log = self._store.log
        key = log.key
        for job in jobs:
            if job.future.done():
                continue
            read, request = READS[job.prepared.operation], job.prepared.request
            is_overdue = time.monotonic() - job.arrived > MAX_SLICED_SECONDS
            self._reader.profile_seconds = inf if is_overdue else PROFILE_SECONDS
            try:
                answer = read(self._reader, read_model, User(log, key, request.user_id), request)
            except Unfinished:
                continue
            except Exception as error:
                if is_damage(error):
                    raise
                job.future.set_exception(error)
            else:
                job.future.set_result(answer)


def _group(jobs: Sequence[Job]) -> Sequence[Job]:
    """Returns the leading jobs that can share one commit.

    Only an `add` may follow another write of the same user, because the other operations must first
    read that write's result.
    """
    users, size = set(), 0
    for count, job in enumerate(jobs):
        operation, user = job.prepared.operation, job.prepared.request.user_id
        if operation not in APPENDS or (operation != "add" and user in users):
            return jobs[:count]
        size += len(job.prepared.bodies)
        if count and size > writing.COMMIT_EVENTS:
            return jobs[:count]
        users.add(user)
    return jobs
