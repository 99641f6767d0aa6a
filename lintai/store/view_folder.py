"""The project's `.lint-ai/` folder, and whether the file views may be written there."""

import os
from contextlib import suppress
from pathlib import Path

from lintai.base import git
from lintai.base.errors import LintaiError
from lintai.base.locate import LOG, STORE
from lintai.base.project import Project
from lintai.store import ignore_files, trust
from lintai.store.index_answers import remembered
from lintai_projections.files.file_views import Place

# Marks a `.lint-ai/` that remains after its store was deleted, because other programs have files in
# it. Without the mark, hooks would take the folder as consent to start a new store.
DELETED_MARK = "purged-by-lintai"
_IGNORE_ALL = b"# lintai: memory is private to this machine.\n*\n"


def place(project: Project) -> Place:
    """Returns where the file views belong.

    That is `.lint-ai/` if no package or image would include it, and otherwise the store's folder.
    """
    store, folder = project.store, project.views
    if store == folder:
        return Place(store)
    if not may_change(project):
        return Place(store, state="refused")
    is_used = False
    with suppress(OSError):
        missing = ignore_files.missing(project).values()
        is_covered = not any(each.endswith(STORE) for folders in missing for each in folders)
        if is_covered and (folder.is_dir() or _may_be_made(project)):
            folder.mkdir(mode=0o700, exist_ok=True)
            _protect(folder)
            is_used = os.access(folder, os.W_OK)
    # If git restores the folder, perhaps with old files in it, this file's signature changes.
    state = f"{is_used} {git.signature(folder / '.gitignore')[2:]}"
    return Place(folder, store, state) if is_used else Place(store, folder, state)


def may_change(project: Project) -> bool:
    """Whether lintai may change `.lint-ai/`: it is not a link, another user's or tracked by git."""
    folder, shared = project.views, project.shared_git_dir
    if folder.is_symlink() or trust.belongs_to_another_user(folder, project.root):
        return False
    with suppress(LintaiError):
        return not (shared and folder.exists() and _is_tracked(project, shared / "index"))
    return False


def protect_store(project: Project, folder: Path, is_project_memory: bool) -> None:
    """Makes the store private. If it is in `.lint-ai/`, also adds it to the ignore files."""
    if folder != project.views:
        _make_private(folder)
        return
    _protect(folder)
    # File views can stay in the git directory until they are ignored, but this log cannot.
    if is_project_memory and ignore_files.missing(project) and folder == project.store:
        from lintai.base import file_edits
        from lintai.store import ignore_lines

        with suppress(LintaiError):
            file_edits.apply(ignore_lines.plan(project).edits)


def _protect(folder: Path) -> None:
    """Makes the folder private to this user, and makes git ignore it."""
    _make_private(folder)
    path = folder / ".gitignore"
    if path.is_symlink():
        return
    present = path.read_bytes() if path.exists() else b""
    if b"*" not in present.splitlines():
        path.write_bytes(present + (b"\n" if present else b"") + _IGNORE_ALL)


def _make_private(folder: Path) -> None:
    if folder.stat().st_mode & 0o077:
        folder.chmod(0o700)


def remove_or_mark_deleted(folder: Path) -> None:
    """Removes `.lint-ai/` after its store was deleted, or marks it if it still has other files."""
    import shutil  # Hooks load this module, and never call this.

    if [path.name for path in folder.glob("*")] in ([], [".gitignore"]):
        shutil.rmtree(folder, ignore_errors=True)
    elif not (folder / DELETED_MARK).is_symlink():
        (folder / DELETED_MARK).touch()


def _is_tracked(project: Project, index: Path) -> bool:
    question = f"tracks {project.views}"
    return remembered(project, index, question, lambda: str(git.tracks(project.views))) != "False"


def _may_be_made(project: Project) -> bool:
    """False while a stash may contain `.lint-ai/`: `git stash pop` refuses to overwrite files."""
    if not (project.store / LOG).exists():
        return False
    status, stashes = git.run(project.root, "stash", "list", "--format=%P")
    # A stash with untracked files has a third parent.
    return status == 0 and all(parents.count(" ") < 2 for parents in stashes.splitlines())
