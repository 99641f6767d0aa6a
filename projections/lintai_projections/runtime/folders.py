"""The generations' folders, and the pointer files that say which is live and which comes next.

Any process may remove any folder, except the live one and one that is in use. So a folder is in use
from before it has any content until it is live or given up.
"""

import os
import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from lintai_projections import VERSION, atomic
from lintai_projections.lock import locked
from lintai_projections.read_model import ROWS

CURRENT, NEXT = "current", "next"
_IN_USE = "in-use"
# The projections' version, the log's last position when the folder was made, and a random part.
_NAME = re.compile(r"(\d+)-(\d+)-[0-9a-f]+")
# Every read asks for the live folder, and making two paths anew took 3% of a search.
_child: Callable[[Path, str], Path] = lru_cache(maxsize=16)(Path.joinpath)


class Folders:
    def __init__(self, root: Path) -> None:
        self.root = root

    def named(self, role: str = CURRENT) -> Path | None:
        try:
            with open(self._pointer(role), "rb", buffering=0) as pointer:
                name = pointer.read().decode(errors="replace")
        except FileNotFoundError:
            return None
        return _child(self.root, name) if _NAME.fullmatch(name) else None

    @contextmanager
    def new(self, head: int) -> Iterator[Path]:
        """An empty one, in use."""
        while True:
            self.root.mkdir(mode=0o700, exist_ok=True)
            folder = self.root / f"{VERSION}-{head}-{os.urandom(6).hex()}"
            folder.mkdir()
            with in_use(folder) as is_ours:
                if is_ours:
                    yield folder
                    return

    def remove(self, folder: Path, wait: float = 0, shred: bool = False) -> None:
        """Leaves one that stays in use for `wait` seconds, or that has become the live one.

        An idle server keeps a deleted file's content on disk, so `shred` empties those that hold
        text. A reader that is caught by this tries again with the live folder.
        """
        with suppress(OSError, sqlite3.Error), in_use(folder, wait) as is_ours:
            if is_ours and folder != self.named():
                for path in (folder / ROWS, folder / f"{ROWS}-wal"):
                    with suppress(FileNotFoundError):
                        if shred:
                            os.truncate(path, 0)
                        path.unlink()  # Before the lock's file, so that nobody resumes a part.
                shutil.rmtree(folder, ignore_errors=True)

    def point(self, role: str, folder: Path) -> None:
        pointer = self._pointer(role)
        atomic.replace(pointer, folder.name.encode(), f"{pointer.name}.new")

    def others(self, up_to_version: float = VERSION) -> list[Path]:
        """All but the live one."""
        read_model = self.named()
        found = ((path, _NAME.fullmatch(path.name)) for path in self.root.iterdir())
        return [
            p for p, name in found if name and int(name[1]) <= up_to_version and p != read_model
        ]

    def _pointer(self, role: str) -> Path:
        # Each version has its own, so that two releases in use do not undo each other's work.
        return _child(self.root, f"{role}-{VERSION}")


def may_hold(folder: Path, tombstone: int) -> bool:
    """Whether it began before the tombstone at that position, and may have met what that erased."""
    return int(folder.name.split("-")[1]) < tombstone


@contextmanager
def in_use(folder: Path, wait: float = 0) -> Iterator[bool]:
    """Yields whether this process has it; not if another does, or has removed it meanwhile."""
    lock = folder / _IN_USE
    with ExitStack() as stack:
        try:
            lock.touch()
            before = lock.stat()
            is_ours = stack.enter_context(locked(lock, wait))
            is_ours = is_ours and os.path.samestat(before, lock.stat())
        except FileNotFoundError:
            is_ours = False
        except sqlite3.OperationalError:
            if lock.exists():
                raise
            is_ours = False
        yield is_ours
