"""Distributes searches between the server's own engine and the search worker processes."""

import logging
from contextlib import suppress
from functools import partial

import anyio
import msgspec

from lintai.runtime.task_group import Runtime
from lintai.runtime.wakeups import result_of
from lintai.runtime.workers import Worker, WorkerEnded, start_worker
from lintai.servers.http import search_worker
from lintai.tenants.engine import Engine
from lintai.tenants.event_bodies import Prepared
from lintai_events.aio import AsyncLogReader
from lintai_events.log import LogError

# Workers start once the store has this many events, or once `QUEUED` searches wait for the engine.
EAGER_FROM_EVENTS = 10_000
QUEUED = 3
# A worker that takes longer is suspended or stuck, and is replaced.
ANSWER_SECONDS = 20
RESTART_SECONDS = 5

logger = logging.getLogger("lintai")


class SearchPool:
    def __init__(self, runtime: Runtime, engine: Engine, log: AsyncLogReader, size: int) -> None:
        self._runtime = runtime
        self._engine = engine
        self._log = log
        self._folder = str(engine.folder)
        self._unstarted = size
        self._ready: list[Worker] = []
        self._engine_searches = 0  # The number of searches in flight in the engine.

    def start_if_needed(self) -> None:
        if self._engine_searches >= QUEUED or self._engine.service.head >= EAGER_FROM_EVENTS:
            for _ in range(self._unstarted):
                self._runtime.start(self._keep_worker_running)
            self._unstarted = 0

    async def search(self, prepared: Prepared) -> bytes:
        """Uses a worker only if the engine is busier, so one client's indexes load only once."""
        if self._free_worker():
            with suppress(LogError, WorkerEnded):
                position = await self._required()
                if answer := await self._ask_worker(position, prepared):
                    return answer
        self._engine_searches += 1
        try:
            return msgspec.json.encode(await result_of(self._engine.submit(prepared)))
        finally:
            self._engine_searches -= 1

    def _free_worker(self) -> Worker | None:
        worker = min(self._ready, key=lambda worker: worker.backlog, default=None)
        return worker if worker and worker.backlog < self._engine_searches else None

    async def _ask_worker(self, position: int, prepared: Prepared) -> bytes:
        if worker := self._free_worker():
            asked = self._folder, position, prepared.operation, prepared.request
            with anyio.move_on_after(ANSWER_SECONDS):
                return await worker.call(partial(search_worker.search, *asked))
            worker.kill()
        return b""

    async def _required(self) -> int:
        """Returns the log position that an answer must include.

        Events that the engine has not seen yet count too, because another process may have
        acknowledged them.
        """
        head, service = await self._log.head(), self._engine.service
        return service.required if head <= service.head else head

    async def _keep_worker_running(self) -> None:
        while True:
            with suppress(OSError):
                async with start_worker("searching") as worker:
                    with suppress(WorkerEnded):
                        await worker.call(partial(search_worker.warm_up, self._folder))
                        self._ready.append(worker)
                        await worker.ended.wait()
                        self._ready.remove(worker)
            logger.warning("A search process ended. Another starts in %d s.", RESTART_SECONDS)
            await anyio.sleep(RESTART_SECONDS)
