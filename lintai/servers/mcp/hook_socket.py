"""The private Unix socket on which one MCP server of a project listens for hooks.

A project may have several servers, one for each open window. Only the one that holds a file lock
listens. The others wait for that lock, and one takes over when the listener exits. The lock and the
socket are outside the project, so a server also listens in a project without a store. Hooks there
then learn quickly that they have nothing to do.
"""

import fcntl
import os
import socket
from contextlib import ExitStack, suppress

from lintai.base.locate import is_private, socket_path

BACKLOG = 64


class HookSocket:
    def __init__(self, root: str) -> None:
        self._root = root
        self._files: list[tuple[str, int]] = []  # Path and inode of the socket and the lock.
        self._held = ExitStack()

    def open(self) -> socket.socket:
        """Blocks until this server holds the lock, and returns the listening socket."""
        path = socket_path(self._root)
        self._take_lock(lock := f"{path}.lock")
        with suppress(FileNotFoundError):
            os.unlink(path)
        server = self._held.enter_context(socket.socket(socket.AF_UNIX))
        server.bind(path)
        self._files = [(file, os.stat(file).st_ino) for file in (path, lock)]
        server.listen(BACKLOG)
        server.setblocking(False)
        return server

    def is_in_place(self) -> bool:
        return _is_file(*self._files[0])

    def close(self) -> None:
        self._held.close()

    def unlink(self) -> None:
        """Removes the socket and the lock, unless another server has replaced them."""
        for path, inode in self._files:
            if _is_file(path, inode):
                with suppress(OSError):
                    os.unlink(path)

    def _take_lock(self, path: str) -> None:
        """If the lock's last holder deleted the file, it locks a new one instead."""
        while True:
            os.makedirs(folder := os.path.dirname(path), mode=0o700, exist_ok=True)
            if not is_private(folder):
                raise PermissionError(f"{folder} is not private to this user")
            lock = self._held.enter_context(open(path, "ab"))  # noqa: SIM115
            fcntl.flock(lock, fcntl.LOCK_EX)
            if os.fstat(lock.fileno()).st_nlink:
                return
            self._held.close()


def _is_file(path: str, inode: int) -> bool:
    try:
        return os.stat(path).st_ino == inode
    except OSError:
        return False
