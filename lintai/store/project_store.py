"""`Store` creates and opens a project's log and projections, and keeps them open.

Every hook opens a store, so what is seldom needed is imported where it is used.
"""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base import git, settings
from lintai.base.errors import LintaiError, NoStore
from lintai.base.locate import DAMAGED, LOG, WITH_SUBFOLDERS, holds_log
from lintai.base.project import Project
from lintai.store import kept_out, trust, view_folder
from lintai.store.log_copy import COPY, FAILURES, LOCK_WAIT, MOVE_WAIT, Copy, old_copies, store_lock
from lintai.store.storage import ONLY_EMBEDDED, author_of, find_storage, unsent_erasure_notice
from lintai_events.log import Log, LogDamaged, LogError
from lintai_events.sqlite.sqlite_log import SALVAGE, SqliteLog
from lintai_projections.files import file_views
from lintai_projections.generations.runner import ProjectionRunner

if TYPE_CHECKING:
    from lintai_events.shared.shared_log import SharedLog, Storage

_RESTORE = "Run `lintai restore` to go on from its copy."
# Seconds that a write waits for another process that is updating the copy. If the wait runs out,
# the next write updates it.
COPY_WAIT = 1.0
# How long a command spends on writing file views. Later hooks write the rest.
VIEWS_SECONDS = 5.0


class Store:
    """Opens the log on first use, and again if its file was replaced. It is not thread-safe."""

    of_users = False  # True if it holds the memories of an application's users.

    def __init__(
        self, project: Project, env: Mapping[str, str] = os.environ, online: bool = True
    ) -> None:
        """`online` decides when the store does its slow work.

        An online store fetches from a shared log before its first read. After each write it sends
        the events and updates the log's copy. Otherwise the caller does so with `sync` and
        `back_up`, and only a write that needs the database uses the network.
        """
        self.project = project
        self.folder = _usable_folder(project)
        self._log_path = self.folder / LOG
        self._open: tuple[SqliteLog, ProjectionRunner] | None = None
        self._env = env
        self._online = self._should_fetch = online
        self._shared: SharedLog | None = None

    @property
    def log(self) -> Log:
        local = self.local_log
        return self._shared_log_of(local) or local

    @property
    def local_log(self) -> SqliteLog:
        """The store's own SQLite log, even if a shared log is in use."""
        return self._opened()[0]

    @property
    def copy(self) -> Copy | None:
        """The log's backup copy. A temporary store, such as a replay's, has none."""
        return None if self._is_temporary else Copy(self.folder)

    @property
    def views(self) -> Path:
        """The folder that currently has the Markdown files and the recordings."""
        return self._opened()[1].views().folder

    @property
    def _is_temporary(self) -> bool:
        return bool(self._env.get("LINT_AI_REPLAY")) or self._env is ONLY_EMBEDDED

    @property
    def _is_project_memory(self) -> bool:
        return not (self._is_temporary or self.of_users)

    @property
    def shared(self) -> SharedLog | None:
        """The shared log. It is None with embedded storage, and before the store exists."""
        return self._shared_log_of(self.local_log) if self.exists() else None

    @cached_property
    def storage(self) -> Storage | None:
        """None for the embedded log."""
        return self.storage_for(self._env)

    @property
    def projections(self) -> ProjectionRunner:
        self._fetch_once()
        return self._opened()[1]

    @property
    def node(self) -> str:
        """The id that this store writes into its events. It is empty before the store exists."""
        return self.local_log.node if self.exists() else ""

    @property
    def settings_id(self) -> str:
        return settings.store_id(self.project, self.node)

    def storage_for(self, env: Mapping[str, str]) -> Storage | None:
        return find_storage(self.project, self.node, env, self.of_users)

    def use(self, env: Mapping[str, str]) -> None:
        """Switches to a new request's environment, which may select another storage."""
        self._env = env
        vars(self).pop("storage", None)

    def sync(self) -> None:
        """Syncs with the shared log, if there is one. Raises if the database is unreachable."""
        if shared := self.shared:
            shared.sync()

    def owed_erasure(self) -> str:
        """Returns why a shared log still has something that was forgotten here, or ""."""
        return unsent_erasure_notice(self.local_log, self.shared) if self.exists() else ""

    def exists(self) -> bool:
        """Whether there is a log or a copy of one. Closes the log if its file was deleted."""
        if self._open and not self._open[0].is_in_place():
            self.close()
        if self._open or holds_log(str(self.folder)) or git.signature(self.folder / COPY):
            return True
        return holds_log(str(self.project.views)) or bool(old_copies(self.folder))

    def is_read_only(self) -> bool:
        return self.folder.is_dir() and not os.access(self.folder, os.W_OK)

    def back_up(self, wait: float = LOCK_WAIT) -> str:
        """Updates the log's copy. Returns an error message, or ""."""
        try:
            if copy := self.copy:
                self.note_choices()
                copy.follow(self.local_log, wait=wait)
        except (LintaiError, LogError) as error:
            return str(error)
        except (OSError, sqlite3.Error) as error:
            return f"It cannot be written ({error}). Check the permissions and the free space."
        return ""

    def note_choices(self) -> None:
        """Saves what the user has kept out of memory. If that fails, the next write retries."""
        if self._is_project_memory:
            with suppress(*FAILURES):
                kept_out.note(self.project, self.local_log)

    def follow_views(self) -> None:
        """Updates the file views after git restored old files or an ignore file changed."""
        if self.exists() and self.folder != self.project.views and not self.is_read_only():
            projections, place = self._opened()[1], self._place()
            if place.folder != self.folder:
                projections.follow_views(time.monotonic() + VIEWS_SECONDS)
            elif place.unused:
                with suppress(OSError):
                    file_views.remove_all(place.unused)

    def places(self) -> list[Path]:
        """The folders that hold any of the memory."""
        folders = dict.fromkeys((self.folder, self.project.views)) if self.exists() else ()
        return [folder for folder in folders if folder.is_dir()]

    def damaged_logs(self) -> list[Path]:
        """The folders to which damaged logs have been moved."""
        return sorted(path for path in self.folder.glob(f"{DAMAGED}*") if not path.is_symlink())

    def is_wanted(self) -> bool:
        """Whether the user has asked for memory here, which an existing folder shows."""
        folders = self.folder, self.project.views
        return any(f.is_dir() and not (f / view_folder.DELETED_MARK).exists() for f in folders)

    def create(self, with_subfolders: bool = False) -> None:
        """Creates the store if needed. Outside git, subfolders share it only `with_subfolders`."""
        if not self.exists():
            self.check_trust()
            try:
                self._create_log()
            except OSError as error:
                raise LintaiError(f"Cannot create {self.folder}: {error.strerror}.") from error
            self.use(self._env)  # The shared log's name may depend on the new node id.
            self._claim_settings()
            self._fetch_once()
            self.local_log.after_write()
        if with_subfolders and not self.project.git_dir:
            (self.folder / WITH_SUBFOLDERS).touch()

    def check_trust(self) -> None:
        trust.check_store(self.project, self.folder)

    def close(self) -> None:
        if self._open:
            log, projections = self._open
            self._open = self._shared = None
            self._should_fetch = self._online
            self.use(self._env)
            projections.discard()
            log.close()

    def _shared_log_of(self, local: SqliteLog) -> SharedLog | None:
        if self.storage is None:
            return None
        if self._shared is None or self._shared.storage != self.storage:
            from lintai_events.shared.shared_log import SharedLog

            author = str if self.of_users else lambda: author_of(self.project)
            self._shared = SharedLog(local, self.storage, author, self.of_users, self._online)
        return self._shared

    def _fetch_once(self) -> None:
        local = self.local_log
        if self._should_fetch and (shared := self._shared_log_of(local)):
            shared.try_sync()
        self._should_fetch = False

    def _create_log(self) -> None:
        from lintai.store.log_files import new_log

        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.project.views / view_folder.DELETED_MARK).unlink(missing_ok=True)
        self._protect()
        with store_lock(self.folder, MOVE_WAIT):
            if not self.exists():  # Another process may have created it meanwhile.
                with new_log(self.folder) as draft, closing(SqliteLog(draft)) as log:
                    if self._is_project_memory:
                        kept_out.copy_into(self.project, log)

    def _claim_settings(self) -> None:
        """Gives a new store the settings that `lintai config` saved before it existed."""
        with suppress(LintaiError, OSError):
            if not self.of_users and settings.is_unclaimed(self.project.root):
                from lintai.store import settings_writer

                settings_writer.claim(self.project.root, self.node)

    def _protect(self) -> None:
        view_folder.protect_store(self.project, self.folder, self._is_project_memory)

    def _opened(self) -> tuple[SqliteLog, ProjectionRunner]:
        if self._open is None:
            if not self.exists():
                raise NoStore(f"{self.project.root} has no memory yet. Run `lintai install` there.")
            self.check_trust()
            has_moved = self._relocate_old_log()
            with suppress(OSError):  # A read-only store can still be read.
                self._protect()
            has_copy = (self.folder / COPY).exists()
            # SQLite would treat a missing or empty file as a new log. But a copy is only made of a
            # log that has content, so this log was lost.
            if has_copy and not (self._log_path.exists() and self._log_path.stat().st_size):
                raise LogDamaged(self._log_path, "it is missing or empty", _RESTORE)
            log = SqliteLog(self._log_path, remedy=_RESTORE if has_copy else SALVAGE)
            is_read_only = self.is_read_only()
            if not is_read_only:
                copying = partial(self.back_up, wait=COPY_WAIT)
                log.after_write = copying if self._online else self.note_choices
            if is_read_only and self._online:
                from lintai_projections.generations.scratch import ScratchProjections

                self._open = log, ScratchProjections(self.folder, log)
            else:
                self._open = log, ProjectionRunner(self.folder, log, self._place)
            if has_moved:
                self.note_choices()
        return self._open

    def _place(self) -> file_views.Place:
        is_usual = self.folder == self.project.store
        return view_folder.place(self.project) if is_usual else file_views.Place(self.folder)

    def _relocate_old_log(self) -> bool:
        old = self.project.views
        if self.folder == old or self.is_read_only():
            return False
        has_log = holds_log(str(old)) and trust.is_view_folder_trusted(self.project)
        if is_due := has_log or bool(old_copies(self.folder)):
            from lintai.store import relocation

            relocation.move_in(self.folder, old if has_log else None)
        return is_due


def _usable_folder(project: Project) -> Path:
    """A log in `.lint-ai/` is used in place for as long as the git directory is read-only."""
    store, old = project.store, project.views
    if store != old and holds_log(str(old)) and not holds_log(str(store)):
        return store if os.access(store if store.exists() else store.parent, os.W_OK) else old
    return store
