"""A project: a git repository with all its worktrees and submodules, or a plain folder."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from lintai.base.errors import LintaiError
from lintai.base.locate import STORE, locate, store_of

# A warm hook asks for the same few paths many times, and building one costs more than a `stat`.
_path: Callable[..., Path] = lru_cache(maxsize=64)(Path)


class Project(Struct, frozen=True):
    root: Path  # Holds `.lint-ai/`.
    checkout: Path  # Differs from `root` in a worktree.
    git_dir: Path | None
    shared_git_dir: Path | None

    @property
    def store(self) -> Path:
        """The folder of the log and its projections."""
        return _path(store_of(str(self.root), str(self.checkout), str(self.shared_git_dir or "")))

    @property
    def views(self) -> Path:
        """The folder of the Markdown files and recordings. Outside git it is the store too."""
        return _path(self.root, STORE)


def find_project(start: str | Path = ".") -> Project:
    if not os.path.isdir(start):
        raise LintaiError(f"{start} is not a folder. Name the project's folder.")
    root, checkout, own, shared = locate(os.fspath(start))
    return Project(
        _path(root), _path(checkout), *((_path(own), _path(shared)) if own else (None, None))
    )


class Tracker:
    """Follows a project's folder if it is moved while a server runs, even if its path is reused."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._folder = -1
        with suppress(OSError):
            self._folder = os.open(project.root, os.O_RDONLY)

    def __del__(self) -> None:
        with suppress(OSError):
            os.close(self._folder)

    def current(self) -> Project:
        old = self._project
        with suppress(OSError, LintaiError):  # If the folder was deleted, keep its last path.
            if (root := _path_of(self._folder)) != old.root:
                is_inside = old.checkout.is_relative_to(old.root)
                checkout = root / old.checkout.relative_to(old.root) if is_inside else root
                self._project = find_project(checkout if checkout.is_dir() else root)
            elif not old.git_dir:  # `git init` moves the store.
                self._project = find_project(root)
        return self._project


def _path_of(descriptor: int) -> Path:
    if sys.platform == "darwin":
        import fcntl

        path = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
        return Path(os.fsdecode(path.partition(b"\0")[0]))
    return Path(os.readlink(f"/proc/self/fd/{descriptor}"))
