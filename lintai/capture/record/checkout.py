"""Looks up the project's checkouts on disk, and caches the answers."""

import os
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path, PurePath

from lintai.base import git
from lintai.base.locate import locate

CACHED_FOLDERS = 4096


class Checkout:
    """Folders come and go, so an instance serves only one turn, or one import."""

    def __init__(self, path: PurePath) -> None:
        self.path = path
        self.top_around = lru_cache(CACHED_FOLDERS)(self._top_around)
        self._top_of = lru_cache(CACHED_FOLDERS)(self._top_of_existing)

    @cached_property
    def root(self) -> str:
        return locate(self.path.as_posix())[0]

    @cached_property
    def names(self) -> set[str]:
        """The names that the repository has at its remotes."""
        return git.repository_names(Path(self.path))

    def has_commit(self, id: str) -> bool:
        return git.has_commit(Path(self.path), id)

    def _top_around(self, folder: str) -> str:
        """Returns the top of this project's checkout around the nearest existing folder, or ""."""
        existing = next((parent for parent in upwards(folder) if os.path.isdir(parent)), "")
        return existing and self._top_of(existing)

    def _top_of_existing(self, folder: str) -> str:
        root, checkout, _, _ = locate(folder)
        if root != self.root:
            return ""
        # The path may lead there through a symbolic link.
        tops = (p for p in upwards(folder) if p == checkout or os.path.realpath(p) == checkout)
        return next(tops, "")


def upwards(folder: str) -> Iterator[str]:
    """Yields the folder and its parents, without the root of the file system."""
    while "/" in folder.rstrip("/"):
        yield folder
        folder = folder.rpartition("/")[0]
