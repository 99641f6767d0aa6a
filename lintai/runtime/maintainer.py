"""Runs long maintenance, such as a purge, in a worker process, and retries it until it is done.

On a thread, that work would slow every answer by competing for the interpreter's lock.
"""

from __future__ import annotations

import sys
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import TYPE_CHECKING

import anyio
from anyio import to_thread

from lintai.base import worker_process
from lintai.runtime.wakeups import Wakeup
from lintai.runtime.workers import WorkerEnded, start_worker

if TYPE_CHECKING:
    from lintai.store.project_store import Store

# After a failure, the pause before the next attempt doubles.
RETRY_SECONDS, MAX_RETRY_SECONDS = 1.0, 120.0
# A throttled maintainer waits this long for further requests, because deletions come in bursts.
GATHER_SECONDS = 1.0
# It also rests this long for each second of work, so steady deletion takes a fifth of a core.
REST_PER_SECOND = 4


class Maintainer:
    def __init__(
        self,
        env: Mapping[str, str],
        after_attempt: Callable[[], Awaitable[None]] | None = None,
        is_throttled: bool = False,
    ) -> None:
        self.problem = ""  # Why the last attempt failed.
        self._env = dict(env)
        self._after_attempt = after_attempt
        self._is_throttled = is_throttled
        self._due = Wakeup()
        self._open_store: Callable[[], Store]
        self._requested = self._served = 0

    @property
    def is_pending(self) -> bool:
        """Whether a request is waiting, running or about to be retried."""
        return self._served < self._requested

    def request(self, store: Store) -> None:
        """Asks for all of the store's pending maintenance. Any thread may call it."""
        self._open_store = partial(type(store), store.project, self._env, online=False)
        self._requested += 1
        self._due.set()

    def finish_purge_after_exit(self) -> None:
        """Call it before exiting without a wait, so that forgotten text still leaves the disk."""
        if self.is_pending:
            with suppress(OSError):  # The next hook or command then purges.
                worker_process.run_detached(partial(_purge, self._open_store))

    async def run(self) -> None:
        retry = 0.0
        while True:
            while not self.is_pending:
                await self._due.wait()
            await anyio.sleep(max(retry, GATHER_SECONDS * self._is_throttled))
            started, requested = time.monotonic(), self._requested
            self.problem = await self._attempt()
            if self._after_attempt:
                await self._after_attempt()
            if self.problem:
                retry = min(max(2 * retry, RETRY_SECONDS), MAX_RETRY_SECONDS)
            else:
                retry, self._served = 0, requested
            await anyio.sleep((time.monotonic() - started) * REST_PER_SECOND * self._is_throttled)

    async def _attempt(self) -> str:
        job = partial(_maintain, self._open_store, self._env)
        if getattr(sys, "frozen", False):  # `sys.executable` would start the application again.
            return await to_thread.run_sync(job)
        try:
            async with start_worker("maintenance", is_silent=True) as worker:
                try:
                    return await worker.call(job)
                except WorkerEnded:
                    return "The cleanup process crashed or was killed."
        except OSError as error:
            return f"The cleanup process could not start: {error.strerror}."


def _maintain(open_store: Callable[[], Store], env: Mapping[str, str]) -> str:
    """Runs in the worker. Returns why the work is unfinished, or ""."""
    # A server that only waits for requests need not load these.
    from lintai.clients import DEFAULT_PROVIDER
    from lintai.memory import maintenance
    from lintai.memory.error_reporting import explain, report_error
    from lintai.memory.service import MemoryService

    with closing(open_store()) as store:
        try:
            memory = MemoryService(store, DEFAULT_PROVIDER, env)
            is_done = maintenance.step(memory, waits_for_purge=True)
            if store.exists():
                store.back_up()
        except Exception as error:
            return explain(error) or report_error(store, "upkeep", error)
    return "" if is_done else "another lintai process is updating the index."


def _purge(open_store: Callable[[], Store]) -> None:
    from lintai.memory.forgetting import purge

    with closing(open_store()) as store:
        purge(store)
