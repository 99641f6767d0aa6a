"""Refuses a store that somebody else may have put in place.

A cloned repository could contain a `.lint-ai/` with planted memories, or with links that redirect
lintai's writes. Another user could do the same in a folder that all may write to, such as /tmp.
"""

import os
from contextlib import suppress
from pathlib import Path

from lintai.base import git
from lintai.base.errors import LintaiError
from lintai.base.locate import LOG, holds_log
from lintai.base.project import Project
from lintai.store.log_copy import old_copies
from lintai_projections.generations import runner


def check_store(project: Project, folder: Path) -> None:
    """Raises unless the store in `folder` is safe to open or to create.

    A store that already exists under the git directory does not depend on `.lint-ai/`.
    """
    _refuse_planted(folder, project.root)
    is_in_git = folder != project.views
    if not (is_in_git and (holds_log(str(folder)) or old_copies(folder))):
        _check_view_folder(project)


def is_view_folder_trusted(project: Project) -> bool:
    with suppress(LintaiError):
        _check_view_folder(project)
        return True
    return False


def belongs_to_another_user(folder: Path, root: Path) -> bool:
    """Whether its owner is not this user, root or the project's owner.

    The project's owner is accepted because a container often runs as another user than its files.
    """
    try:
        owner = folder.lstat().st_uid
    except OSError:
        return False
    return owner not in (0, root.stat().st_uid) and owner != os.getuid()


def _check_view_folder(project: Project) -> None:
    folder = project.views
    _refuse_planted(folder, project.root)
    if folder.exists() and git.tracks(folder):
        raise LintaiError(
            f"{folder} is tracked by git, so it may be somebody else's. "
            "Delete it, or if it is yours run `git rm -r --cached .lint-ai`."
        )


def _refuse_planted(folder: Path, root: Path) -> None:
    if belongs_to_another_user(folder, root):
        raise LintaiError(
            f"{folder} belongs to another user. If it is yours, take it back with "
            "`sudo chown -R`; if not, make your own folder a project with `git init`."
        )
    for path in (folder, folder / LOG, folder / runner.FOLDER):
        if os.path.islink(path):
            raise LintaiError(f"{path} is a symbolic link, which lintai refuses. Remove it.")
