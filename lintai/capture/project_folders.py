"""Decides whether the folder in which a past conversation ran is part of a project."""

import os
import re
from pathlib import Path

from lintai.base import git
from lintai.base.locate import takes_subfolders
from lintai.base.project import Project, find_project


def checkouts(project: Project) -> list[Path]:
    listed = git.run(project.root, "worktree", "list", "--porcelain")[1] if project.git_dir else ""
    return [project.root, *map(Path, re.findall(r"^worktree (.+)$", listed, re.MULTILINE))]


def resolved(folder: str) -> Path | None:
    """Returns the real path, or None if the transcript's text is not a valid absolute path."""
    try:
        return Path(os.path.realpath(folder)) if os.path.isabs(folder) else None
    except (ValueError, OSError):
        return None


def belongs(folder: Path | None, project: Project, checkouts: list[Path]) -> bool:
    if folder is None or not any(
        folder == top
        or (folder.is_relative_to(top) and takes_subfolders(str(top), bool(project.git_dir)))
        for top in checkouts
    ):
        return False
    # A deleted folder counts as part of the project that has its nearest existing parent.
    existing = next(path for path in (folder, *folder.parents) if os.path.isdir(path))
    owner = find_project(existing)
    is_nested = owner.root != project.root and any(map(existing.is_relative_to, checkouts))
    return not (is_nested and (owner.git_dir or owner.store.is_dir()))
