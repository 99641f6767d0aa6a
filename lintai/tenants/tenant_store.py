"""Opens a store that is a standalone folder, outside any project."""

import os
from pathlib import Path

from platformdirs import user_data_path

from lintai.base.errors import LintaiError, NoStore
from lintai.base.locate import IN_GIT, STORE, WORKTREES_IN_GIT
from lintai.base.project import Project, find_project
from lintai.store.log_copy import COPY, Copy
from lintai.store.project_store import Store


class _Folder(Project, frozen=True):
    @property
    def store(self) -> Path:
        return self.root

    @property
    def views(self) -> Path:
        return self.root


class _FolderStore(Store):
    of_users = True

    @property
    def copy(self) -> Copy | None:
        """A log copy exists only if this is also a project's store. Erasure must then reach it."""
        return Copy(self.folder) if (self.folder / COPY).exists() else None

    def _protect(self) -> None:
        """A folder that holds other files keeps its mode and its ignore rules."""
        if not any(self.folder.iterdir()):
            super()._protect()


def default_index() -> Path:
    return user_data_path("lintai", appauthor=False) / "http"


def open_store(path: str | os.PathLike[str], create: bool = True, online: bool = True) -> Store:
    folder = Path(path).expanduser().resolve()
    store = _FolderStore(_project_of(folder), online=online)
    if not create and not store.exists():
        raise NoStore(f"{folder} holds no store. Name the folder that `lintai http` was given.")
    try:
        store.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise LintaiError(f"Cannot use {folder} as a folder: {error.strerror}.") from error
    store.create()
    return store


def _project_of(folder: Path) -> Project:
    """Returns the project if the folder is its store or its file views, or else a stand-in."""
    if folder.name in (STORE, IN_GIT, WORKTREES_IN_GIT) and folder.parent.is_dir():
        project = find_project(folder.parent)
        if folder in (project.store, project.views):
            return project
    return _Folder(folder, folder, None, None)
