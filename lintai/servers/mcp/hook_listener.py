"""The tasks that answer hooks inside the MCP server, and maintain the store between hooks.

The event loop greets every hook at once, so a burst of hooks queues here instead of running cold.
Hooks and slices of maintenance then take turns on the store, first come, first served.
"""

from __future__ import annotations

import marshal
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import anyio
from anyio import to_thread

from lintai.base.hook_protocol import GREETING
from lintai.base.project import Project, Tracker
from lintai.runtime.maintainer import Maintainer
from lintai.runtime.task_group import Runtime
from lintai.runtime.wakeups import Wakeup
from lintai.servers.mcp.hook_socket import HookSocket

if TYPE_CHECKING:
    from lintai.hooks.warm import WarmStore

T = TypeVar("T")

# A relay sends its request at once, and reads its answer at once, unless it has been suspended.
RELAY_SECONDS = 0.5
# If one call has had the store for this long, it may be stuck, and new hooks had better run cold.
STUCK_SECONDS = 1.5
# Maintenance waits until no hook has come for this long.
QUIET_SECONDS = 0.05
# Maintenance that needs more slices than this is left to a worker process.
MAX_SLICES = 20
# numpy is loaded only after this long, so that it does not slow the MCP handshake.
WARM_UP_SECONDS = 3.0
# An open text index polls its folder twice a second, and opening it costs a hook 1.5 ms. So the
# store stays open during a conversation, and is closed after this long without news.
REST_SECONDS = 300.0
# How often an idle server looks for other processes' events, and checks that its socket is there.
POLL_SECONDS = 5.0


class Listener:
    def __init__(
        self,
        runtime: Runtime,
        maintainer: Maintainer,
        project: Project,
        provider: str,
        env: Mapping[str, str],
    ) -> None:
        self.socket = HookSocket(str(project.root))
        self.news = Wakeup()  # Set it when the log may have events that need maintenance.
        self._runtime, self._maintainer = runtime, maintainer
        self._tracker, self._provider, self._env = Tracker(project), provider, env
        self._turn = anyio.CapacityLimiter(1)
        self._busy_since: float | None = None
        self._follows_worker = False
        self._warm_up_at = time.monotonic() + WARM_UP_SECONDS

    async def run(self) -> None:
        try:
            while True:
                server = await to_thread.run_sync(self.socket.open, abandon_on_cancel=True)
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._accept, server)
                    tasks.start_soon(self._maintain)
                    tasks.start_soon(self._tail_log)
                    while self.socket.is_in_place():  # macOS deletes old temporary files.
                        await anyio.sleep(POLL_SECONDS)
                    tasks.cancel_scope.cancel()
                self.socket.close()
        except* Exception as failures:  # Hooks then run cold, and the tools go on working.
            self.socket.unlink()
            self.socket.close()
            await self._on_store(self._report, failures.exceptions[0])

    def resume_after_worker(self) -> None:
        self._follows_worker = True
        self.news.set()

    async def _accept(self, server: socket.socket) -> None:
        async with anyio.create_task_group() as hooks:
            while True:
                await anyio.wait_readable(server)
                with suppress(BlockingIOError, ConnectionError):
                    while True:
                        hooks.start_soon(self._serve, server.accept()[0])

    async def _serve(self, relay: socket.socket) -> None:
        # `marshal` raises the last three for a request that was cut short.
        with relay, suppress(OSError, EOFError, ValueError, TypeError):
            if self._busy_since and time.monotonic() - self._busy_since > STUCK_SECONDS:
                return
            relay.settimeout(RELAY_SECONDS)
            relay.sendall(GREETING)
            request = marshal.loads(await _read_to_end(relay))
            await self._on_store(lambda: self._warm.answer(request, relay.sendall))
            self.news.set()

    async def _maintain(self) -> None:
        while True:
            if (pause := self._warm_up_at - time.monotonic()) <= 0:
                await self._run_slices(warms_up=True)
                with anyio.move_on_after(REST_SECONDS) as rest:
                    await self.news.wait()
                if rest.cancelled_caught:
                    await self._on_store(lambda: self._warm.store.close())
                    await self.news.wait()
            else:
                with anyio.move_on_after(pause):
                    await self.news.wait()
                await self._run_slices(warms_up=False)

    async def _run_slices(self, warms_up: bool) -> None:
        await anyio.sleep(QUIET_SECONDS)
        if self._maintainer.is_pending and not self._maintainer.problem:
            return  # Slices would only compete with its worker. `news` is set when that ends.
        # If work is left after a worker has succeeded, another would not help either. That happens
        # when lintai is upgraded under this server, and the worker runs the new code.
        may_hand_over, self._follows_worker = not self._follows_worker, False
        for slices_left in reversed(range(MAX_SLICES)):
            if not await self._on_store(self._slice, warms_up, may_hand_over, not slices_left):
                return

    def _slice(self, warms_up: bool, may_hand_over: bool, is_last: bool) -> bool:
        """Returns whether another slice should follow."""
        from lintai.hooks.warm import Left

        if (left := self._warm.maintain(warms_up)) is Left.NOTHING:
            return False
        if left is Left.PURGE or (may_hand_over and (left is Left.MUCH or is_last)):
            self._maintainer.request(self._warm.store)
            return False
        return True

    async def _tail_log(self) -> None:
        """Notices what commands, cold hooks and other windows append."""
        from lintai_events.aio import AsyncLogReader

        warm, head = await self._on_store(lambda: self._warm), 0
        async with AsyncLogReader(lambda: warm.log_path) as log:
            while True:
                head = await log.tail(head, POLL_SECONDS)
                self.news.set()

    async def _on_store(self, function: Callable[..., T], *arguments: object) -> T:
        def timed() -> T:
            self._busy_since = time.monotonic()
            try:
                return function(*arguments)
            finally:
                self._busy_since = None

        return await to_thread.run_sync(timed, limiter=self._turn)

    @cached_property
    def _warm(self) -> WarmStore:
        # These are imported late, because the servers of other windows never answer a hook.
        from lintai.hooks.warm import WarmStore
        from lintai.runtime.replicator import Replicator

        replicator = Replicator(self._runtime, self.news.set)
        self._runtime.start(replicator.run)
        return WarmStore(self._tracker, self._provider, self._env, replicator.wake)

    def _report(self, error: Exception) -> None:
        from lintai.memory.error_reporting import report_error

        with suppress(Exception):
            report_error(self._warm.store, "hook listener", error)


async def _read_to_end(relay: socket.socket) -> bytes:
    chunks: list[bytes] = []
    while True:
        with anyio.fail_after(RELAY_SECONDS):
            await anyio.wait_readable(relay)
        if not (chunk := relay.recv(1 << 18)):
            return b"".join(chunks)
        chunks.append(chunk)
