"""Starts a worker process, sends it jobs, and kills it when its task is cancelled.

`lintai/base/worker_process.py` has the protocol, and the worker's side of it.
"""

import pickle
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from subprocess import DEVNULL
from typing import Any, TypeVar, cast

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from lintai.base import worker_process

T = TypeVar("T")


class WorkerEnded(Exception):
    """The worker crashed or was killed before it had answered."""


class _Reply:
    def __init__(self) -> None:
        self.is_final = anyio.Event()
        self.pickled = b""  # It stays empty if the worker ends first.


class Worker:
    def __init__(self, process: Process) -> None:
        self.ended = anyio.Event()
        self._process = process
        self._sending = anyio.Lock(fast_acquire=True)
        self._replies: deque[_Reply] = deque()

    @property
    def backlog(self) -> int:
        return len(self._replies)

    async def call(self, job: Callable[[], T]) -> T:
        """Runs a job. Several may be sent at once, so that the worker never waits for the next."""
        assert self._process.stdin
        reply = _Reply()
        async with self._sending:
            if self.ended.is_set():
                raise WorkerEnded
            self._replies.append(reply)
            try:
                await self._process.stdin.send(worker_process.encode(job))
            except (OSError, anyio.BrokenResourceError, anyio.ClosedResourceError):
                self.kill()
            except BaseException:  # After half a message, no later reply could be trusted.
                self.kill()
                raise
        await reply.is_final.wait()
        if not reply.pickled:
            raise WorkerEnded
        return cast(T, pickle.loads(reply.pickled))

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()

    async def receive_replies(self) -> None:
        assert self._process.stdout
        results = BufferedByteReceiveStream(self._process.stdout)
        try:
            with suppress(anyio.IncompleteRead):
                while True:
                    length = await results.receive_exactly(worker_process.LENGTH_BYTES)
                    self._replies[0].pickled = await results.receive_exactly(int.from_bytes(length))
                    self._replies.popleft().is_final.set()
        finally:
            self.ended.set()
            while self._replies:
                self._replies.popleft().is_final.set()


@asynccontextmanager
async def start_worker(purpose: str, is_silent: bool = False) -> AsyncIterator[Worker]:
    """Yields a new worker, or raises `OSError`. Catch `WorkerEnded` inside the block."""
    options: dict[str, Any] = worker_process.options() | {"stderr": DEVNULL if is_silent else None}
    async with (
        await anyio.open_process(worker_process.command(purpose), **options) as process,
        anyio.create_task_group() as tasks,
    ):
        worker = Worker(process)
        tasks.start_soon(worker.receive_replies)
        try:
            yield worker
        finally:
            worker.kill()
            tasks.cancel_scope.cancel()
