"""Ways for a thread to wake a task without waiting for the event loop.

`anyio.from_thread` blocks its caller until the loop has run the call, which would hold up the
store's thread at every answer. So this module uses asyncio, the loop that the runtime runs on.
"""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TypeVar

T = TypeVar("T")


async def result_of(future: Future[T]) -> T:
    return await asyncio.wrap_future(future)


class Wakeup:
    """A flag that any thread may set and one task waits for. Setting it twice wakes it once."""

    def __init__(self) -> None:
        self._is_set = False
        self._notify: Callable[[], object] | None = None

    def set(self) -> None:
        self._is_set = True
        if notify := self._notify:
            with suppress(RuntimeError):  # The loop has ended, and the waiting task with it.
                notify()

    async def wait(self) -> None:
        """Returns once the flag is set, and clears it."""
        event = asyncio.Event()
        self._notify = partial(asyncio.get_running_loop().call_soon_threadsafe, event.set)
        try:
            if not self._is_set:
                await event.wait()
            self._is_set = False
        finally:
            self._notify = None
