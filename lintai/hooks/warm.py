"""Answers hooks from inside the MCP server, on a private Unix socket.

A project may have several servers, one for each open window. Only the one that holds a file lock
listens. The others wait for that lock, and one takes over when the listener exits. The lock and the
socket are outside the project, so a server also listens in a project without a store. Hooks there
then learn quickly that they have nothing to do.
"""

import fcntl
import marshal
import os
import select
import socket
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from lintai.base.errors import LintaiError
from lintai.base.hook_protocol import ANSWER, DECLINED, GREETING
from lintai.base.locate import is_private, socket_path
from lintai.base.project import Project, Tracker
from lintai.hooks.handler import NotOurs, handle
from lintai.memory.error_reporting import report_error
from lintai.memory.maintenance import run_maintenance
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai.store.storage import find_storage
from lintai_events.bodies import BODY_TYPES
from lintai_projections.errors import Unavailable

if TYPE_CHECKING:
    from lintai.hooks.replicator import Replicator

# A relay sends its request at once. This timeout keeps a suspended one from blocking the others.
RELAY_SECONDS = 0.5
# Maintenance runs in slices of this length, and hooks are answered between them.
SLICE_SECONDS = 0.03
# While another process holds the fold lock, the pause between attempts doubles.
RETRY_SECONDS, MAX_RETRY_SECONDS = 0.05, 2.0
# Maintenance starts late, so that neither a rebuild nor loading numpy slows the MCP handshake.
FIRST_MAINTENANCE_SECONDS = 3.0
# After this many slices without progress, maintenance waits for the next hook.
MAX_STALLED_SLICES = 20
# An open text index polls its folder twice a second, and opening it costs a hook 1.5 ms. So the
# store stays open during a conversation, and is closed after this long without a hook.
REST_SECONDS = 300.0
# How often an idle server checks that its socket is still there. macOS deletes old temporary files.
SOCKET_CHECK_SECONDS = 5.0
_COPIED_AT_ONCE = BODY_TYPES.keys() - {"HookRan", "LinesInjected", "TranscriptRead"}


class Listener:
    def __init__(self, project: Project, provider: str, env: Mapping[str, str]) -> None:
        self._store = Store(project, env, online=False)
        self._tracker = Tracker(project)
        self._replicator: Replicator | None = None
        self._has_warned = False
        self._copied: object = None
        self._provider = provider
        self._env = env
        self._handshake_until = time.monotonic() + FIRST_MAINTENANCE_SECONDS
        self._files: list[tuple[str, int]] = []  # Path and inode of the socket and the lock.

    def start(self) -> None:
        threading.Thread(target=self._run, name="hooks", daemon=True).start()

    def unlink(self) -> None:
        """Removes the socket and the lock, unless another server has replaced them."""
        for path, inode in self._files:
            if _is_file(path, inode):
                with suppress(OSError):
                    os.unlink(path)

    def _run(self) -> None:
        try:
            path = socket_path(str(self._store.project.root))
            # The replicator writes to this pair to wake the loop for a teammate's events.
            self._wakeups, self._waker = socket.socketpair()
            while True:
                with _only_holder(lock := f"{path}.lock"), socket.socket(socket.AF_UNIX) as server:
                    with suppress(FileNotFoundError):
                        os.unlink(path)
                    server.bind(path)
                    self._files = [(file, os.stat(file).st_ino) for file in (path, lock)]
                    server.listen(64)
                    self._serve(server)
        except Exception as error:  # Hooks then run cold.
            report_error(self._store, "hook listener", error)

    def _serve(self, server: socket.socket) -> None:
        """Returns if the socket's file has been deleted, so that it is made again."""
        wakeups = self._wakeups

        def wait_for_input(seconds: float) -> list[socket.socket]:
            return select.select([server, wakeups], [], [], seconds)[0]

        with suppress(LintaiError):
            if find_storage(self._store.project, "", self._env, of_users=False):
                self._wake_replicator(self._env)
        pause = FIRST_MAINTENANCE_SECONDS
        stalled = 0
        while True:
            if (ready := wait_for_input(pause)) == [wakeups]:
                wakeups.recv(4096)
                pause, stalled = 0, 0
                continue
            if ready:
                # `marshal` raises the last three for a request that was cut short.
                broken = OSError, EOFError, ValueError, TypeError
                with suppress(*broken), server.accept()[0] as relay:
                    self._answer(relay)
                pause, stalled = RETRY_SECONDS, 0
                continue
            progress = self._maintain()
            stalled = 0 if progress else stalled + 1
            pause = 0 if progress else min(RETRY_SECONDS * 2**stalled, MAX_RETRY_SECONDS)
            if progress is None or stalled > MAX_STALLED_SLICES:
                rests_at = time.monotonic() + REST_SECONDS
                while not wait_for_input(SOCKET_CHECK_SECONDS):
                    if not _is_file(*self._files[0]):
                        return
                    if time.monotonic() > rests_at:
                        self._store.close()

    def _answer(self, relay: socket.socket) -> None:
        relay.settimeout(RELAY_SECONDS)
        relay.sendall(GREETING)
        request = marshal.loads(b"".join(iter(lambda: relay.recv(1 << 20), b"")))
        try:
            handle(request, self._own_store, lambda text: relay.sendall(ANSWER + text + b"\n"))
        except NotOurs:
            relay.sendall(DECLINED + b"\n")
            return
        relay.close()
        try:
            self._replicate_after_hook(request[4])
        except Exception as error:
            report_error(self._store, "storage", error)

    def _replicate_after_hook(self, env: Mapping[str, str]) -> None:
        """Sends a hook's events to the shared log. The hook's setting wins over this server's."""
        of_hook, of_server = self._store.storage_for(env), self._store.storage_for(self._env)
        if of_hook != of_server and not self._has_warned:
            self._has_warned = True
            hooks, server = (storage or "the embedded log" for storage in (of_hook, of_server))
            warning = LintaiError(
                f"Hooks use {hooks}, but the MCP server uses {server}. "
                "Set it with `lintai config storage`, and not by LINT_AI_STORAGE."
            )
            report_error(self._store, "storage", warning)
        if of_hook or of_server or self._replicator:
            self._wake_replicator(env if of_hook else self._env)

    def _wake_replicator(self, env: Mapping[str, str]) -> None:
        if self._replicator is None:
            from lintai.hooks.replicator import Replicator

            self._replicator = Replicator(self._store.project, lambda: self._waker.send(b"!"))
        self._replicator.wake(env)

    def _own_store(self, project: Project) -> Store:
        if (current := self._tracker.current()).store != self._store.folder:
            self._store.close()
            self._store = Store(current, self._env, online=False)
        if project.root != self._store.project.root:
            raise NotOurs
        self._store.project = project  # The hook may come from another worktree.
        return self._store

    def _back_up(self) -> bool:
        """Adds new events to the log's copy. Returns False if it ran out of time."""
        store, log = self._store, self._store.local_log
        state = log.project, log.last(_COPIED_AT_ONCE)
        if state != self._copied:
            deadline = time.monotonic() + SLICE_SECONDS
            error = store.back_up(deadline, SLICE_SECONDS)
            if error:  # Retrying at once would not help. `lintai status` reports the cause.
                return True
            if time.monotonic() > deadline:
                return False
            self._copied = state
        return True

    def _maintain(self) -> bool | None:
        """Runs one slice. Returns whether it made progress, or None if no work is left."""
        try:
            if not self._store.exists():
                return None
            if not self._back_up():
                return True
            before = self._store.projections.progress()
            memory = MemoryService(self._store, self._provider, self._env, SLICE_SECONDS)
            if time.monotonic() < self._handshake_until:
                memory.flush()
            elif memory.flush(vectors=True):
                if not run_maintenance(memory):
                    return True
                memory.warm_up()
                return None
            return self._store.projections.progress() != before
        except Unavailable:
            return False
        except Exception as error:
            report_error(self._store, "upkeep", error)
            return None


def _is_file(path: str, inode: int) -> bool:
    try:
        return os.stat(path).st_ino == inode
    except OSError:
        return False


@contextmanager
def _only_holder(path: str) -> Iterator[None]:
    """Waits for the lock. If its last holder deleted the file, it locks a new one instead."""
    while True:
        os.makedirs(folder := os.path.dirname(path), mode=0o700, exist_ok=True)
        if not is_private(folder):
            raise PermissionError(f"{folder} is not private to this user")
        with open(path, "ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if os.fstat(lock.fileno()).st_nlink:
                yield
                return
