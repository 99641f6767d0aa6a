"""The task group that owns all background work, and that other threads can start tasks in."""

import logging
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from threading import Thread

import anyio

from lintai.runtime.wakeups import Wakeup

Task = Callable[[], Awaitable[object]]

logger = logging.getLogger("lintai")


class Runtime:
    def __init__(self) -> None:
        self._unstarted: deque[tuple[Task, Wakeup]] = deque()
        self._has_unstarted = Wakeup()

    def start(self, task: Task) -> Callable[[], None]:
        """Starts a task, and returns a function that cancels it. Any thread may call both."""
        self._unstarted.append((task, stop := Wakeup()))
        self._has_unstarted.set()
        return stop.set

    async def run(self) -> None:
        async with anyio.create_task_group() as tasks:
            while True:
                await self._has_unstarted.wait()
                while self._unstarted:
                    tasks.start_soon(_run_until, *self._unstarted.popleft())


async def _run_until(task: Task, stop: Wakeup) -> None:
    async def cancel_when_stopped() -> None:
        await stop.wait()
        tasks.cancel_scope.cancel()

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(cancel_when_stopped)
        try:
            await task()
        except Exception:  # Requests and the other tasks can go on without it.
            logger.exception("A background task failed.")
        stop.set()


@asynccontextmanager
async def running() -> AsyncIterator[Runtime]:
    """Yields a runtime. At the end of the block it cancels all tasks, and waits for them."""
    runtime, failure = Runtime(), None
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(runtime.run)
        try:
            yield runtime
        except Exception as error:  # The task group would wrap it in an `ExceptionGroup`.
            failure = error
        tasks.cancel_scope.cancel()
    if failure:
        raise failure


class RuntimeThread:
    """A runtime for a synchronous program. Its event loop has a thread of its own.

    anyio's blocking portal would do the same, but hangs when a forked child discards its copy.
    """

    def __init__(self) -> None:
        self._closing = Wakeup()
        started: Future[Runtime] = Future()
        self._thread = Thread(target=self._run, args=[started], name="lintai-runtime", daemon=True)
        self._thread.start()
        self.runtime = started.result()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self, started: Future[Runtime]) -> None:
        async def hold() -> None:
            async with running() as runtime:
                started.set_result(runtime)
                await self._closing.wait()

        try:
            anyio.run(hold)
        except OSError as error:  # There are no file descriptors left for an event loop.
            started.set_exception(error)
