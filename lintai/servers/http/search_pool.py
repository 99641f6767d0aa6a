"""Distributes searches between the server's own engine and the search worker processes."""

import asyncio
import logging
from asyncio.subprocess import PIPE
from collections import deque
from contextlib import suppress
from pathlib import Path

import msgspec

from lintai.servers.http import search_worker
from lintai.tenants import worker_process
from lintai.tenants.engine import Engine
from lintai.tenants.event_bodies import Prepared
from lintai.tenants.tenant_store import open_store
from lintai_events.log import LogError

# Workers start once the store has this many events, or once `QUEUED` searches wait for the engine.
EAGER_FROM_EVENTS = 10_000
QUEUED = 3
# A worker that takes longer is suspended or stuck, and is replaced.
ANSWER_SECONDS = 20
RESTART_SECONDS = 5

logger = logging.getLogger("lintai")


class Child:
    def __init__(self, folder: Path) -> None:
        self.waiting: deque[asyncio.Future[bytes]] = deque()
        self.process: asyncio.subprocess.Process | None = None  # Set while it is ready.
        self.task = asyncio.create_task(self._keep_running(folder))

    async def ask(self, line: bytes) -> bytes:
        process = self.process
        assert process and process.stdin
        loop = asyncio.get_running_loop()
        answer: asyncio.Future[bytes] = loop.create_future()
        self.waiting.append(answer)
        process.stdin.write(line)
        watchdog = loop.call_later(ANSWER_SECONDS, _kill, process)
        try:
            return await answer
        finally:
            watchdog.cancel()

    async def _keep_running(self, folder: Path) -> None:
        while True:
            try:
                await self._run(folder)
            except (OSError, asyncio.IncompleteReadError):
                logger.warning("A search process ended. Another starts in %d s.", RESTART_SECONDS)
            await asyncio.sleep(RESTART_SECONDS)

    async def _run(self, folder: Path) -> None:
        command = worker_process.command(search_worker.__name__, str(folder))
        process = await asyncio.create_subprocess_exec(
            *command, stdin=PIPE, stdout=PIPE, **worker_process.options()
        )
        assert process.stdout
        try:
            await process.stdout.readexactly(search_worker.LENGTH_BYTES)
            self.process = process
            while True:
                length = int.from_bytes(
                    await process.stdout.readexactly(search_worker.LENGTH_BYTES)
                )
                self._answer(await process.stdout.readexactly(length))
        finally:
            self.process = None
            while self.waiting:
                self._answer(b"")
            _kill(process)
            await process.wait()

    def _answer(self, answer: bytes) -> None:
        if not (future := self.waiting.popleft()).cancelled():
            future.set_result(answer)


class SearchPool:
    def __init__(self, engine: Engine, count: int) -> None:
        self._engine = engine
        self._count = count
        # The engine's connection belongs to its thread.
        self._store = open_store(engine.service.memory.store.folder, online=False)
        self._children: list[Child] = []
        self._engine_searches = 0  # The number of searches in flight in the engine.

    def start_if_needed(self) -> None:
        is_needed = (
            self._engine_searches >= QUEUED or self._engine.service.head >= EAGER_FROM_EVENTS
        )
        if is_needed and not self._children:
            self._children = [Child(self._store.folder) for _ in range(self._count)]

    async def search(self, prepared: Prepared) -> bytes:
        """Uses a worker only if the engine is busier, so one client's indexes load only once."""
        ready = (child for child in self._children if child.process)
        child = min(ready, key=lambda child: len(child.waiting), default=None)
        if child and len(child.waiting) < self._engine_searches:
            with suppress(LogError):
                asked = self._required(), prepared.operation, prepared.request
                line = msgspec.json.encode(asked) + b"\n"
                if answer := await child.ask(line):
                    return answer
        self._engine_searches += 1
        try:
            return msgspec.json.encode(await asyncio.wrap_future(self._engine.submit(prepared)))
        finally:
            self._engine_searches -= 1

    async def close(self) -> None:
        for child in self._children:
            child.task.cancel()
        await asyncio.gather(*(child.task for child in self._children), return_exceptions=True)
        self._store.close()

    def _required(self) -> int:
        """Returns the log position that an answer must include.

        Events that the engine has not seen yet count too, because another process may have
        acknowledged them.
        """
        head, service = self._store.log.head(), self._engine.service
        return service.required if head == service.head else head


def _kill(process: asyncio.subprocess.Process) -> None:
    with suppress(ProcessLookupError):
        process.kill()
