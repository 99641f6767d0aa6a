"""The project's `.lint-ai/` folder, and whether the files for people may be written there."""

import os
import shutil
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from lintai.base import git
from lintai.base.errors import LintaiError
from lintai.base.locate import LOG, STORE
from lintai.base.project import Project
from lintai.store import ignore_files
from lintai_projections.files.file_views import Place
from lintai_projections.runtime import runner

# Left by a purge in a folder that other programs' files keep, which would pass for consent.
PURGED = "purged-by-lintai"
_IGNORE_ALL = b"# lintai: memory is private to this machine.\n*\n"


def place(project: Project) -> Place:
    """`.lint-ai/` while no package or image would take it along, and else the store."""
    store, folder = project.store, project.views
    if store == folder:
        return Place(store)
    if not is_ours(project):
        return Place(store, state="refused")
    is_used = False
    with suppress(OSError):
        missing = ignore_files.missing(project).values()
        is_covered = not any(each.endswith(STORE) for folders in missing for each in folders)
        if is_covered and (folder.is_dir() or _may_be_made(project)):
            folder.mkdir(mode=0o700, exist_ok=True)
            protect(folder)
            is_used = os.access(folder, os.W_OK)
    # Git writes this file anew when it brings the folder back, with whatever that held.
    state = f"{is_used} {git.signature(folder / '.gitignore')[2:]}"
    return Place(folder, store, state) if is_used else Place(store, folder, state)


def is_ours(project: Project) -> bool:
    """Whether our files in `.lint-ai/` may be changed. Those that git tracks may not."""
    folder, shared = project.views, project.shared_git_dir
    if folder.is_symlink() or is_a_strangers(folder, project.root):
        return False
    with suppress(LintaiError):
        return not (shared and folder.exists() and _tracks(folder, git.signature(shared / "index")))
    return False


def check_trust(project: Project) -> None:
    """A cloned repository could plant memories, or aim our writes elsewhere.

    So could another user, with a store in a folder that all may write to, such as /tmp.
    """
    folder = project.views
    refuse_planted(folder, project.root)
    if folder.exists() and git.tracks(folder):
        raise LintaiError(
            f"{folder} is tracked by git, so it may be somebody else's. "
            "Delete it, or if it is yours run `git rm -r --cached .lint-ai`."
        )


def is_trusted(project: Project) -> bool:
    with suppress(LintaiError):
        check_trust(project)
        return True
    return False


def refuse_planted(folder: Path, root: Path) -> None:
    if is_a_strangers(folder, root):
        raise LintaiError(
            f"{folder} belongs to another user. If it is yours, take it back with "
            "`sudo chown -R`; if not, make your own folder a project with `git init`."
        )
    for path in (folder, folder / LOG, folder / runner.FOLDER):
        if os.path.islink(path):
            raise LintaiError(f"{path} is a symbolic link, which lintai refuses. Remove it.")


def is_a_strangers(folder: Path, root: Path) -> bool:
    """The project's owner is no stranger: a container often runs as another user than its files."""
    try:
        owner = folder.lstat().st_uid
    except OSError:
        return False
    return owner not in (0, root.stat().st_uid) and owner != os.getuid()


def protect(folder: Path) -> None:
    """Closes it to other users, and has git ignore it."""
    close_to_others(folder)
    path = folder / ".gitignore"
    if path.is_symlink():
        return
    present = path.read_bytes() if path.exists() else b""
    if b"*" not in present.splitlines():
        path.write_bytes(present + (b"\n" if present else b"") + _IGNORE_ALL)


def close_to_others(folder: Path) -> None:
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)


def give_up(folder: Path) -> None:
    """Once our files are deleted. Other programs' files stay, and with them the folder."""
    if [path.name for path in folder.glob("*")] in ([], [".gitignore"]):
        shutil.rmtree(folder, ignore_errors=True)
    elif not (folder / PURGED).is_symlink():
        (folder / PURGED).touch()


@lru_cache(maxsize=16)
def _tracks(folder: Path, _index: object) -> bool:
    return git.tracks(folder)


def _may_be_made(project: Project) -> bool:
    """Not while a stash may hold it: `git stash pop` refuses to overwrite files."""
    if not (project.store / LOG).exists():
        return False
    status, stashes = git.run(project.root, "stash", "list", "--format=%P")
    # A stash with untracked files has a third parent.
    return status == 0 and all(parents.count(" ") < 2 for parents in stashes.splitlines())
