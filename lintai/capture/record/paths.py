"""Gives each file one name: its path in the repository, whichever checkout a turn ran in.

The "top" of a checkout is its root folder. If a file's folder still exists, the top is looked up on
disk. If the folder was deleted, the top is inferred from where the turn ran, the worktrees that the
turn added or removed, the folders where tools put worktrees, and the files that the project has
today.
"""

import os
import posixpath
import re
from functools import cached_property

from lintai.base.locate import is_bare, locate
from lintai.capture.record.checkout import Checkout, upwards
from lintai.capture.turns.turn import Turn
from lintai_projections.language.patterns import lazy_pattern

# A worktree is often named after a branch, such as `team/ann/fix`.
MAX_NAME_DEPTH = 3
# This many of a turn's files are enough to infer the top of its checkout.
SAMPLED_PATHS = 20
MAX_PATH_CHARS = 4096

_WORKTREES = lazy_pattern(r"(?:\A|/)(?:\.worktrees?|\.[\w-]+/worktrees)/")
_ABSOLUTE = lazy_pattern(r"/|[A-Za-z]:/")


class Paths:
    def __init__(self, turn: Turn, checkout: Checkout) -> None:
        self._turn = turn
        self._disk = checkout
        self._checkout = checkout.path.as_posix()
        self._cwd = turn.prompt.cwd.replace("\\", "/")[:MAX_PATH_CHARS] or self._checkout
        self._tops: dict[str, str] = {}

    def name(self, path: str) -> str:
        """Returns the path in the repository, or the absolute path of a file outside it."""
        name = self.inside(path)
        if name is None and self.inside(path, is_folder=True) is None:
            return self._absolute(path)
        return name or "."

    def spellings(self, path: str) -> set[str]:
        """Returns the file's name, and also its path from the checkout or the turn's folder.

        The second form is a fallback in case the name was inferred wrongly.
        """
        whole = self._absolute(path)
        bases = [base for base in (self._checkout, self._cwd) if _contains(base, whole)]
        return {self.name(path), *(whole[len(base) + 1 :] for base in bases[:1])} if path else set()

    def inside(self, path: str, is_folder: bool = False) -> str | None:
        """Returns the path in the repository ("" for its top), or None if it is outside."""
        path = self._absolute(path)
        folder = path if is_folder else posixpath.dirname(path)
        if folder not in self._tops:
            self._tops[folder] = self._top_of(folder, path)
        return path[len(top) + 1 :] if (top := self._tops[folder]) else None

    def shortened(self, text: str, folder: str) -> str:
        """Rewrites the paths under `folder` in a command or its output as relative paths."""
        base = self._absolute(folder)
        if self.inside(folder, is_folder=True) is None or base not in text:
            return text
        text = re.sub(rf"(?<![\w./-]){re.escape(base)}/(?=[\w.])", "", text)
        return re.sub(rf"(?<![\w./-]){re.escape(base)}/?(?![\w./-])", ".", text)

    def _absolute(self, path: str) -> str:
        path = path.replace("\\", "/")[:MAX_PATH_CHARS]
        if path.startswith("~/") or path == "~":
            path = os.path.expanduser(path)
        return posixpath.normpath(path if _ABSOLUTE.match(path) else f"{self._cwd}/{path}")

    def _top_of(self, folder: str, path: str) -> str:
        """Returns the top of the checkout that contains `folder`, or "" if not this project's."""
        existing = self._disk.top_around(folder)
        if existing and os.path.isdir(folder) and not _WORKTREES.search(folder[len(existing) :]):
            return existing
        known = [top for top in (*self._named_worktrees, self._cwd_top) if _contains(top, folder)]
        top = max([existing, *known], key=len)
        if not top and _contains(self._checkout, folder):
            top = self._checkout
        return (
            self._nested_worktree(top, folder, path) or top or self._deleted_sibling(folder, path)
        )

    @cached_property
    def _named_worktrees(self) -> list[str]:
        named = map(self._absolute, self._turn.effects.worktrees)
        return [folder for folder in named if not os.path.isdir(folder)]

    @cached_property
    def _cwd_top(self) -> str:
        """The top of the checkout that the turn ran in.

        The turn belongs to the project, so its folder was in one of the checkouts.
        """
        cwd = posixpath.normpath(self._cwd)
        existing = self._disk.top_around(cwd) or self._checkout * _contains(self._checkout, cwd)
        if existing and os.path.isdir(cwd) and not _WORKTREES.search(cwd[len(existing) :]):
            return existing
        effects = self._turn.effects
        files = list(map(self._absolute, [*effects.edits.values(), *effects.read][:SAMPLED_PATHS]))
        tops = [top for top in upwards(cwd) if not existing or _contains(existing, top)]
        # Without evidence the first one wins: the checkout, unless this looks like a worktree.
        if existing and not _WORKTREES.search(cwd[len(existing) :]) and self._has_files(existing):
            tops.reverse()
        return max(tops, key=lambda top: sum(self._match_score(top, f) for f in files), default="")

    def _has_files(self, top: str) -> bool:
        """False for the folder of a bare repository, which contains only worktrees."""
        return not is_bare(locate(top)[2])

    def _nested_worktree(self, top: str, folder: str, path: str) -> str:
        if not top or not (found := _WORKTREES.search(folder[len(top) :])):
            return ""
        parent = folder[: len(top) + found.end()]
        names = folder[len(parent) :].split("/")[:MAX_NAME_DEPTH]
        tops = [parent + "/".join(names[:depth]) for depth in range(1, len(names) + 1)]
        if path == folder:  # Unless the project has such a folder, it was the worktree's top.
            return max(reversed(tops), key=lambda top: self._match_score(top, f"{folder}/"))
        return max(tops, key=lambda top: self._match_score(top, path))

    def _deleted_sibling(self, folder: str, path: str) -> str:
        """Returns a deleted parent folder that seems to have been a checkout, or "".

        Its name must start with the project's, and the project must have the same file.
        """
        name = posixpath.basename(self._disk.root)
        for top in upwards(posixpath.dirname(folder)):
            if os.path.isdir(top):
                break
            is_named = posixpath.basename(top).startswith(name)
            if is_named and os.path.exists(f"{self._checkout}{path[len(top) :]}"):
                return top
        return ""

    def _match_score(self, top: str, path: str) -> int:
        """Scores how well the project's files agree that `top` was the top of a checkout."""
        if not _contains(top, path):
            return 0
        here = f"{self._checkout}{path[len(top) :]}"
        folder = posixpath.dirname(here)
        return 2 * os.path.isfile(here) + (folder != self._checkout and os.path.isdir(folder))


def _contains(folder: str, path: str) -> bool:
    return bool(folder) and f"{path}/".startswith(f"{folder}/")
