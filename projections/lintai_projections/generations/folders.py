"""The generations' folders, and the pointer files that name the live, next and recent one.

Any process may remove any folder, except the live one and one that is locked as in use. A folder is
therefore locked from before it has any content until it goes live or is abandoned.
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

CURRENT, NEXT, RECENT = "current", "next", "recent"
_IN_USE = "in-use"
# The projections' version, the log's last position when the folder was made, and a random part.
# For a purge's copy, the position is the checkpoint of the generation that was copied.
_NAME = re.compile(r"(\d+)-(\d+)-[0-9a-f]+")
# Every read asks for the live folder, and building the two paths each time took 3% of a search.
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
        """Yields a new, empty folder, which is locked as in use."""
        while True:
            self.root.mkdir(mode=0o700, exist_ok=True)
            folder = self.root / f"{VERSION}-{head}-{os.urandom(6).hex()}"
            folder.mkdir()
            with in_use(folder) as is_locked:
                if is_locked:
                    yield folder
                    return

    def remove(self, folder: Path, wait: float = 0, shred: bool = False) -> None:
        """Deletes a folder, unless it has become live or stays in use for `wait` seconds.

        An idle server that has a deleted file open keeps its content on disk, so `shred` first
        empties the files that contain text. A reader that fails because of this tries again with
        the live folder.
        """
        with suppress(OSError, sqlite3.Error), in_use(folder, wait) as is_locked:
            if is_locked and folder != self.named():
                for path in (folder / ROWS, folder / f"{ROWS}-wal"):
                    with suppress(FileNotFoundError):
                        if shred:
                            os.truncate(path, 0)
                        # Delete these before the lock file, so that nobody resumes the folder.
                        path.unlink()
                shutil.rmtree(folder, ignore_errors=True)

    def remove_unused(self) -> None:
        """Deletes the folders that are not in use, except the one that a purge has begun."""
        for folder in self.others():
            if folder != self.named(NEXT):
                self.remove(folder)

    def drop_recent(self) -> None:
        if recent := self.named(RECENT):
            self.remove_unused()
            if not recent.exists():
                self._pointer(RECENT).unlink(missing_ok=True)

    def point(self, role: str, folder: Path) -> None:
        pointer = self._pointer(role)
        # Several processes may write the pointer to the recent one, as they hold no common lock.
        draft = "" if role == RECENT else f"{pointer.name}.new"
        atomic.replace(pointer, folder.name.encode(), draft)

    def others(self, up_to_version: float = VERSION) -> list[Path]:
        """Returns all folders except the live one."""
        live = self.named()
        found = ((path, _NAME.fullmatch(path.name)) for path in self.root.iterdir())
        return [p for p, name in found if name and int(name[1]) <= up_to_version and p != live]

    def _pointer(self, role: str) -> Path:
        # Each version has its own pointers, so that two releases do not undo each other's work.
        return _child(self.root, f"{role}-{VERSION}")


def made_at(folder: Path) -> int:
    """Returns the position up to which the folder has no trace of what the tombstones erased."""
    return int(folder.name.split("-")[1])


def may_hold(folder: Path, tombstone: int) -> bool:
    """Returns whether the folder predates the tombstone, and so may contain the erased text."""
    return made_at(folder) < tombstone


@contextmanager
def in_use(folder: Path, wait: float = 0) -> Iterator[bool]:
    """Locks a folder. Yields False if another process has locked or removed it."""
    lock = folder / _IN_USE
    with ExitStack() as stack:
        try:
            lock.touch()
            before = lock.stat()
            is_locked = stack.enter_context(locked(lock, wait))
            is_locked = is_locked and os.path.samestat(before, lock.stat())
        except FileNotFoundError:
            is_locked = False
        except sqlite3.OperationalError:
            if lock.exists():
                raise
            is_locked = False
        yield is_locked
