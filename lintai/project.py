"""A project: a git repository with all its worktrees and submodules, or a plain folder."""

import os
from pathlib import Path

from msgspec import Struct

from lintai.errors import LintaiError
from lintai.locate import STORE, locate


class Project(Struct, frozen=True):
    root: Path  # Holds the store.
    checkout: Path  # Differs from `root` in a worktree.
    git_dir: Path | None
    shared_git_dir: Path | None

    @property
    def store(self) -> Path:
        return self.root / STORE


def find_project(start: str | Path = ".") -> Project:
    if not os.path.isdir(start):
        raise LintaiError(f"{start} is not a folder. Name the project's folder.")
    root, checkout, own, shared = locate(os.fspath(start))
    return Project(
        Path(root), Path(checkout), *((Path(own), Path(shared)) if own else (None, None))
    )
