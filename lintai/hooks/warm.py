"""Answering hooks from inside the MCP server, on a private Unix socket.

Of a project's servers, the one that holds a file lock listens. The others wait for the lock in the
kernel, at no cost, and one takes over when the holder goes. Lock and socket are outside the
project, so a server also listens where there is no store, and spares those hooks a cold start.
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
from lintai.memory.maintenance import catch_up
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai.store.storage import find_storage
from lintai_events.bodies import BODY_TYPES
from lintai_projections.errors import Unavailable

if TYPE_CHECKING:
    from lintai.hooks.replicator import Replicator

# A relay sends its request at once. One that was stopped must not hold up the others.
RELAY_SECONDS = 0.5
# Upkeep goes in slices, between which hooks are answered.
SLICE_SECONDS = 0.03
# While another process holds the fold lock, the pause between attempts doubles.
RETRY_SECONDS, MAX_RETRY_SECONDS = 0.05, 2.0
# So that neither a rebuild nor loading numpy competes with the MCP handshake.
FIRST_UPKEEP_SECONDS = 3.0
MAX_FRUITLESS_SLICES = 20
# An open text index polls its folder twice a second, and opening it costs a hook 1.5 ms. So the
# store stays open during a conversation, and is closed in a window that was left alone.
REST_SECONDS = 300.0
# How often an idle server checks that its socket is still there. macOS deletes old temporary files.
SOCKET_CHECK_SECONDS = 5.0
_WORTH_A_COPY = BODY_TYPES.keys() - {"HookRan", "LinesInjected", "TranscriptRead"}


class Listener:
    def __init__(self, project: Project, provider: str, env: Mapping[str, str]) -> None:
        self._store = Store(project, env, online=False)
        self._tracker = Tracker(project)
        self._replicator: Replicator | None = None
        self._has_warned = False
        self._copied: object = None
        self._provider = provider
        self._env = env
        self._handshake_until = time.monotonic() + FIRST_UPKEEP_SECONDS
        self._files: list[tuple[str, int]] = []  # Path and inode of the socket and the lock.

    def start(self) -> None:
        threading.Thread(target=self._run, name="hooks", daemon=True).start()

    def unlink(self) -> None:
        """Removes the socket and the lock, unless they are a successor's by now."""
        for path, inode in self._files:
            if _is_file(path, inode):
                with suppress(OSError):
                    os.unlink(path)

    def _run(self) -> None:
        try:
            path = socket_path(str(self._store.project.root))
            self._news, self._bell = socket.socketpair()  # Rung when a shared log has new events.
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
        news = self._news

        def is_called(seconds: float) -> list[socket.socket]:
            return select.select([server, news], [], [], seconds)[0]

        with suppress(LintaiError):
            if find_storage(self._store.project, "", self._env, of_users=False):
                self._follow(self._env)
        pause = FIRST_UPKEEP_SECONDS
        fruitless = 0
        while True:
            if (called := is_called(pause)) == [news]:
                news.recv(4096)
                pause, fruitless = 0, 0
                continue
            if called:
                # The last three come from a request that was cut short.
                broken = OSError, EOFError, ValueError, TypeError
                with suppress(*broken), server.accept()[0] as relay:
                    self._answer(relay)
                pause, fruitless = RETRY_SECONDS, 0
                continue
            progress = self._keep_up()
            fruitless = 0 if progress else fruitless + 1
            pause = 0 if progress else min(RETRY_SECONDS * 2**fruitless, MAX_RETRY_SECONDS)
            if progress is None or fruitless > MAX_FRUITLESS_SLICES:
                rests_at = time.monotonic() + REST_SECONDS
                while not is_called(SOCKET_CHECK_SECONDS):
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
            self._share(request[4])
        except Exception as error:
            report_error(self._store, "storage", error)

    def _share(self, env: Mapping[str, str]) -> None:
        """Has what a hook wrote sent. The hook's own setting comes before this server's."""
        theirs, ours = self._store.storage_for(env), self._store.storage_for(self._env)
        if theirs != ours and not self._has_warned:
            self._has_warned = True
            hooks, server = (storage or "the embedded log" for storage in (theirs, ours))
            warning = LintaiError(
                f"Hooks use {hooks}, but the MCP server uses {server}. "
                "Set it with `lintai config storage`, and not by LINT_AI_STORAGE."
            )
            report_error(self._store, "storage", warning)
        if theirs or ours or self._replicator:
            self._follow(env if theirs else self._env)

    def _follow(self, env: Mapping[str, str]) -> None:
        if self._replicator is None:
            from lintai.hooks.replicator import Replicator

            self._replicator = Replicator(self._store.project, lambda: self._bell.send(b"!"))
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
        """What captures have left uncopied. Returns whether there is no more to do for now."""
        store, log = self._store, self._store.local_log
        state = log.project, log.last(_WORTH_A_COPY)
        if state != self._copied:
            deadline = time.monotonic() + SLICE_SECONDS
            if store.back_up(deadline, SLICE_SECONDS):
                return True
            if time.monotonic() > deadline:
                return False
            self._copied = state
        return True

    def _keep_up(self) -> bool | None:
        """One slice of upkeep. None when none is left, else whether it got any further."""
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
                if not catch_up(memory):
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
    """Waits for the lock. A holder unlinks it as it leaves; those who waited then start over."""
    while True:
        os.makedirs(folder := os.path.dirname(path), mode=0o700, exist_ok=True)
        if not is_private(folder):
            raise PermissionError(f"{folder} is not private to this user")
        with open(path, "ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if os.fstat(lock.fileno()).st_nlink:
                yield
                return
