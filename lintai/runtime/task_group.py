"""The task group that owns all background work, and that other threads can start tasks in."""

import logging
import os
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
        except Exception as error:
            if started.done():
                raise
            started.set_exception(error)


class SharedRuntime:
    """One `RuntimeThread` for the whole process, which runs while anyone uses it.

    Under gevent all threads are one, and it has room for only one event loop. The caller serialises
    the calls.
    """

    def __init__(self) -> None:
        self._thread: RuntimeThread
        self._users = self._pid = 0

    def acquire(self) -> Runtime:
        if not self._users or self._pid != os.getpid():  # A thread does not survive a fork.
            self._thread, self._users, self._pid = RuntimeThread(), 0, os.getpid()
        self._users += 1
        return self._thread.runtime

    def release(self) -> None:
        self._users -= 1
        if not self._users:
            self._thread.close()
