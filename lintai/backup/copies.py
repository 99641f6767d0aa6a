"""The folder of a project's copies: keeping one up with the log, and erasing from all."""

from __future__ import annotations

import os
import re
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from math import inf
from pathlib import Path
from threading import Thread

from lintai.errors import LintaiError
from lintai.locate import COPIES, WORKTREE_COPIES, is_bare
from lintai.project import Project
from lintai_events import sqlite_copy
from lintai_events.erasure import ERASURE_TYPES
from lintai_events.log import LogBusy, LogDamaged, LogError
from lintai_events.sqlite import SqliteLog, files_of
from lintai_projections.lock import locked

# Copying as many takes about 10 ms.
BATCH = 500
LOCK_WAIT = 5.0
FAILURES = (LintaiError, LogError, OSError, sqlite3.Error)
# Its number in the order of making, and the id of the log that it was made from.
_NAME = re.compile(r"(\d+)-([0-9a-f]+)\.db")
_REMEDY = "It is only a copy: delete it if the store has all that you need."


def copies_of(project: Project) -> Copies | None:
    """None where git has no directory that is safe from a commit, and from `git clean`."""
    shared, checkout = project.shared_git_dir, project.checkout
    if shared is None:
        return None
    if shared.is_relative_to(checkout) and shared != checkout / ".git" and not is_bare(str(shared)):
        return None
    # A submodule's worktrees have a store of their own, beside that of its main checkout.
    return Copies(shared / (WORKTREE_COPIES if project.root == shared else COPIES))


@contextmanager
def open_copy(path: Path) -> Iterator[SqliteLog]:
    with closing(SqliteLog(path, remedy=_REMEDY)) as copy:
        copy.ask("PRAGMA synchronous = NORMAL")  # Closing it makes all durable, at half the cost.
        yield copy


def delete(path: Path) -> None:
    for file in (*files_of(path), told_mark(path)):
        file.unlink(missing_ok=True)


def told_mark(path: Path) -> Path:
    """There once the user has been told that this copy's log is gone."""
    return path.with_suffix(".told")


class Copies:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def all(self) -> list[Path]:
        """Oldest first. No link is followed."""
        with suppress(OSError):
            if not self.folder.is_symlink():
                with os.scandir(self.folder) as entries:
                    names = [e.name for e in entries if e.is_file(follow_symlinks=False)]
                return sorted((self.folder / n for n in names if _NAME.fullmatch(n)), key=_number)
        return []

    def own(self, log: SqliteLog) -> Path | None:
        """By names alone, which are right as of the last `follow`."""
        return next((p for p in self.all()[::-1] if p.stem.endswith(f"-{log.project}")), None)

    def lost(self, log: SqliteLog | None) -> list[Path]:
        own = log and self.own(log)
        return [path for path in self.all() if path != own]

    def follow(self, log: SqliteLog, until: float = inf, wait: float = LOCK_WAIT) -> bool:
        """Copies what is new; one batch even past the deadline. Returns whether it got through."""
        if not log.is_in_place():
            return True
        with self.lock(wait):
            return self.follow_under_lock(log, until)

    @contextmanager
    def following(self, path: Path, seconds: float) -> Iterator[None]:
        """Copies for about that long beside the caller's work, since it mostly waits for the disk.

        A failure shows in `status`, which tries again.
        """

        def follow() -> None:
            with suppress(*FAILURES), closing(SqliteLog(path)) as log:
                self.follow(log, time.monotonic() + seconds, seconds)

        thread = Thread(target=follow, name="copy", daemon=True)
        thread.start()
        try:
            yield
        finally:
            thread.join()

    def follow_under_lock(self, log: SqliteLog, until: float = inf) -> bool:
        if not log.is_in_place():  # It was deleted meanwhile, perhaps along with its copies.
            return True
        if path := self.own(log):
            try:
                with open_copy(path) as copy:
                    if sqlite_copy.continues(log, copy):
                        told_mark(path).unlink(missing_ok=True)
                        return _extend(copy, log, until)
            except LogDamaged as error:
                self._drop_damaged(path, log, error)
        number = max(map(_number, self.all()), default=0) + 1
        path = self.folder / f"{number}-{log.project}.db"
        path.touch(0o600, exist_ok=False)
        with open_copy(path) as copy:
            return _extend(copy, log, until)

    def erase(self, log: SqliteLog, wait: float) -> None:
        """Leaves no trace in any copy of what the log's tombstones name; or raises."""
        if not self.all():
            return
        with self.lock(wait):
            self.follow_under_lock(log)
            own = self.own(log)
            for path in self.all():
                try:
                    with open_copy(path) as copy:
                        if path != own:
                            copy.merge(log.read(types=ERASURE_TYPES))
                        copy.compact(wait)
                except LogDamaged as error:
                    if path != own:
                        raise
                    self._drop_damaged(path, log, error)
                    self.follow_under_lock(log)

    def remove(self) -> None:
        """After the log, so that whoever waits for the lock finds nothing to copy."""
        if self.folder.is_dir() and not self.folder.is_symlink():
            with locked(self.folder / "lock", LOCK_WAIT):
                shutil.rmtree(self.folder)

    @contextmanager
    def lock(self, wait: float = LOCK_WAIT) -> Iterator[None]:
        if self.folder.is_symlink():
            raise LintaiError(f"{self.folder} is a symbolic link, which lintai refuses. Remove it.")
        self.folder.mkdir(mode=0o700, exist_ok=True)
        if self.folder.stat().st_mode & 0o077:
            self.folder.chmod(0o700)
        with locked(self.folder / "lock", wait) as held:
            if not held:
                raise LogBusy(
                    f"Another lintai process is using {self.folder}. "
                    "Try again; if an agent is suspended, resume it."
                )
            yield

    def _drop_damaged(self, path: Path, log: SqliteLog, error: LogDamaged) -> None:
        """Only if the log is sound, since a damaged copy may still be the better of the two."""
        if error.path != path:
            raise error
        log.verify()
        delete(path)


def _extend(copy: SqliteLog, log: SqliteLog, until: float) -> bool:
    while not sqlite_copy.extend(copy, log, BATCH):
        if time.monotonic() > until:
            return False
    return True


def _number(path: Path) -> int:
    return int(path.name.partition("-")[0])
