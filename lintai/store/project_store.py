"""A project's store: making it, refusing a stranger's, keeping it open, removing it."""

from __future__ import annotations

import os
import shutil
import sqlite3
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from functools import cached_property, partial
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base import git, settings
from lintai.base.errors import LintaiError, NoStore
from lintai.base.locate import DAMAGED, LOG, NEW_LOG, SETTINGS_ID, WITH_SUBFOLDERS, holds_log
from lintai.base.project import Project
from lintai.store import error_log, ignore_files, kept_out, relocation, view_folder
from lintai.store.log_copy import COPY, FAILURES, LOCK_WAIT, Copy, delete, store_lock
from lintai.store.log_files import new_log
from lintai.store.storage import ONLY_EMBEDDED, author_of, find_storage
from lintai_events.log import Log, LogDamaged, LogError
from lintai_events.sqlite.sqlite_log import SALVAGE, SqliteLog
from lintai_projections.files import file_views
from lintai_projections.runtime import runner
from lintai_projections.runtime.runner import Projections

if TYPE_CHECKING:
    from lintai_events.shared.shared_log import SharedLog, Storage

_RESTORE = "Run `lintai restore` to go on from its copy."
# A write does not wait long for another process that is copying. The next one catches up.
COPY_WAIT = 1.0
# What a command does not write in this time, the next hooks do.
VIEWS_SECONDS = 5.0
_PARTS = {
    "log": f"{LOG}*",
    "indexes": runner.FOLDER,
    "markdown": "*-memory",
    "recordings": "*-sessions",
}


class Store:
    """Opens on first use, and again if the folder was replaced. For one thread at a time."""

    of_users = False  # An application's, and not a project's.

    def __init__(
        self, project: Project, env: Mapping[str, str] = os.environ, online: bool = True
    ) -> None:
        """With a shared log, one that is `online` fetches before its first read, and sends each
        write at once. Any other uses the network only when it is told to, or for a write that
        cannot wait. The same goes for keeping up the log's copy.
        """
        self.project = project
        self.folder = _usable_folder(project)
        self._log_path = self.folder / LOG
        self._open: tuple[SqliteLog, Projections] | None = None
        self._env = env
        self._online = self._should_fetch = online
        self._shared: SharedLog | None = None

    @property
    def log(self) -> Log:
        local = self._parts()[0]
        return self._sharing(local) or local

    @property
    def local_log(self) -> SqliteLog:
        """The store's own file, also where the log is a shared one."""
        return self._parts()[0]

    @property
    def copy(self) -> Copy | None:
        """None where no copy is kept."""
        return None if self._is_thrown_away else Copy(self.folder)

    @property
    def views(self) -> Path:
        """The folder that has the Markdown files and the recordings just now."""
        return self._parts()[1].views().folder

    @property
    def _is_thrown_away(self) -> bool:
        return bool(self._env.get("LINT_AI_REPLAY")) or self._env is ONLY_EMBEDDED

    @property
    def shared(self) -> SharedLog | None:
        """The log, if it is a shared one. None also while there is no store."""
        return self._sharing(self._parts()[0]) if self.exists() else None

    @cached_property
    def storage(self) -> Storage | None:
        """None for the embedded log."""
        return self.storage_for(self._env)

    @property
    def projections(self) -> Projections:
        self._fetch_once()
        return self._parts()[1]

    @property
    def node(self) -> str:
        """Empty while there is no store."""
        return self._parts()[0].node if self.exists() else ""

    @property
    def settings_id(self) -> str:
        return settings.store_id(self.project, self.node)

    def storage_for(self, env: Mapping[str, str]) -> Storage | None:
        return find_storage(self.project, self.node, env, self.of_users)

    def use(self, env: Mapping[str, str]) -> None:
        """Looks the storage up again, for a new request."""
        self._env = env
        vars(self).pop("storage", None)

    def sync(self) -> None:
        """For what must not make do with this node's copy of a shared log."""
        if shared := self.shared:
            shared.sync()

    def owed_erasure(self) -> str:
        """Why a shared log still holds what was forgotten here; empty if none does."""
        from lintai_events.shared.outbox import owed_erasures

        if not (self.exists() and (names := owed_erasures(self._parts()[0]))):
            return ""
        if (shared := self.shared) and shared.storage.name in names:
            return (
                f"the shared log has not been told yet. {shared.outbox.trouble().message}".strip()
            )
        return f"the shared log {names[0]} is told when lintai next runs with its storage setting."

    def exists(self) -> bool:
        """Also lets go of a log that has been deleted since it was opened."""
        if self._open and not self._open[0].is_in_place():
            self.close()
        if self._open or holds_log(str(self.folder)) or git.signature(self.folder / COPY):
            return True
        return holds_log(str(self.project.views)) or bool(relocation.old_copies(self.folder))

    def is_read_only(self) -> bool:
        return self.folder.is_dir() and not os.access(self.folder, os.W_OK)

    def back_up(self, deadline: float = inf, wait: float = LOCK_WAIT) -> str:
        """Brings the copy up to date, as far as time allows. Returns why it could not, if so."""
        try:
            if copy := self.copy:
                self.note_choices()
                copy.follow(self.local_log, deadline, wait)
        except (LintaiError, LogError) as error:
            return str(error)
        except (OSError, sqlite3.Error) as error:
            return f"It cannot be written ({error}). Check the permissions and the free space."
        return ""

    def note_choices(self) -> None:
        """If the user's state folder takes no writes, a later write tries again."""
        if self.copy and not self.of_users:
            with suppress(*FAILURES):
                kept_out.note(self.project, self.local_log)

    def follow_views(self) -> None:
        """Git may have brought old files back, or the ignore files may have changed."""
        if self.exists() and self.folder != self.project.views and not self.is_read_only():
            projections, place = self._parts()[1], self._place()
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
        """The folders in which `restore` has put them."""
        return sorted(path for path in self.folder.glob(f"{DAMAGED}*") if not path.is_symlink())

    def is_wanted(self) -> bool:
        folders = self.folder, self.project.views
        return any(f.is_dir() and not (f / view_folder.PURGED).exists() for f in folders)

    def create(self, with_subfolders: bool = False) -> None:
        """Outside git, the folders below the project are part of it only if that was asked for."""
        if not self.exists():
            self.check_trust()
            try:
                self._make()
            except OSError as error:
                raise LintaiError(f"Cannot create {self.folder}: {error.strerror}.") from error
            self.use(self._env)  # Its node may name its log.
            self._claim_settings()
            self._fetch_once()
            self._parts()[0].after_write()
        if with_subfolders and not self.project.git_dir:
            (self.folder / WITH_SUBFOLDERS).touch()

    def check_trust(self) -> None:
        """Under the git directory, a store needs nothing from the working tree."""
        view_folder.refuse_planted(self.folder, self.project.root)
        is_in_git = self.folder != self.project.views
        if not (is_in_git and (holds_log(str(self.folder)) or relocation.old_copies(self.folder))):
            view_folder.check_trust(self.project)

    def disk_bytes(self) -> int:
        return sum(self.disk_parts().values())

    def disk_parts(self) -> dict[str, int]:
        parts = dict.fromkeys((*_PARTS, "other"), 0)
        for top in (top for folder in self.places() for top in folder.glob("*")):
            part = next((name for name, pattern in _PARTS.items() if top.match(pattern)), "other")
            sizes = (git.signature(path) for path in (top, *top.rglob("*")) if path.is_file())
            parts[part] += sum(found[1] for found in sizes if found)
        return parts

    def purge(self) -> None:
        """Deletes what is ours. Other programs' files stay, and with them `.lint-ai/`."""
        self.check_trust()
        self.note_choices()
        self.close()
        views = self.project.views
        folders = dict.fromkeys((self.folder, views))
        if views != self.folder and not view_folder.is_ours(self.project):
            del folders[views]
        for folder in filter(Path.is_dir, folders):
            shutil.rmtree(folder / runner.FOLDER, onerror=_stop_if_denied)
            with store_lock(folder):  # Whoever waits for it then finds nothing to copy.
                for name in (LOG, NEW_LOG, COPY, SETTINGS_ID, WITH_SUBFOLDERS, *error_log.FILES):
                    delete(folder / name)
                file_views.remove_all(folder)
                for damaged in folder.glob(f"{DAMAGED}*"):
                    shutil.rmtree(damaged, ignore_errors=True)
                (folder / "lock").unlink()
            if folder == views:
                view_folder.give_up(folder)
            else:
                shutil.rmtree(folder)

    def close(self) -> None:
        if self._open:
            log, projections = self._open
            self._open = self._shared = None
            self._should_fetch = self._online
            self.use(self._env)
            projections.discard()
            log.close()

    def _sharing(self, local: SqliteLog) -> SharedLog | None:
        if self.storage is None:
            return None
        if self._shared is None or self._shared.storage != self.storage:
            from lintai_events.shared.shared_log import SharedLog

            author = str if self.of_users else lambda: author_of(self.project)
            self._shared = SharedLog(local, self.storage, author, self.of_users, self._online)
        return self._shared

    def _fetch_once(self) -> None:
        local = self._parts()[0]
        if self._should_fetch and (shared := self._sharing(local)):
            shared.try_sync()
        self._should_fetch = False

    def _make(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        (self.project.views / view_folder.PURGED).unlink(missing_ok=True)
        self._protect()
        with store_lock(self.folder, relocation.MOVE_WAIT):
            if not self.exists():
                with new_log(self.folder) as draft, closing(SqliteLog(draft)) as log:
                    if self.copy and not self.of_users:
                        kept_out.hand_down(self.project, log)

    def _claim_settings(self) -> None:
        """Those that `lintai config` saved here before there was a store."""
        with suppress(LintaiError, OSError):
            if not self.of_users and settings.is_unclaimed(self.project.root):
                from lintai.store import settings_writer

                settings_writer.claim(self.project.root, self.node)

    def _parts(self) -> tuple[SqliteLog, Projections]:
        if self._open is None:
            if not self.exists():
                raise NoStore(f"{self.project.root} has no memory yet. Run `lintai install` there.")
            self.check_trust()
            has_moved = self._move_in()
            with suppress(OSError):  # A read-only store can still be read.
                self._protect()
            has_copy = (self.folder / COPY).exists()
            # SQLite would take it for a new one. A log has its first page before it has a copy.
            if has_copy and not (self._log_path.exists() and self._log_path.stat().st_size):
                raise LogDamaged(self._log_path, "it is missing or empty", _RESTORE)
            log = SqliteLog(self._log_path, remedy=_RESTORE if has_copy else SALVAGE)
            is_read_only = self.is_read_only()
            if not is_read_only:
                copying = partial(self.back_up, wait=COPY_WAIT)
                log.after_write = copying if self._online else self.note_choices
            if is_read_only and self._online:
                from lintai_projections.runtime.scratch import ScratchProjections

                self._open = log, ScratchProjections(self.folder, log)
            else:
                self._open = log, Projections(self.folder, log, self._place)
            if has_moved:
                self.note_choices()
        return self._open

    def _place(self) -> file_views.Place:
        is_usual = self.folder == self.project.store
        return view_folder.place(self.project) if is_usual else file_views.Place(self.folder)

    def _move_in(self) -> bool:
        old = self.project.views
        if self.folder == old or self.is_read_only():
            return False
        has_log = holds_log(str(old)) and view_folder.is_trusted(self.project)
        if is_due := has_log or bool(relocation.old_copies(self.folder)):
            relocation.move_in(self.folder, old if has_log else None)
        return is_due

    def _protect(self) -> None:
        if self.folder != self.project.views:
            view_folder.close_to_others(self.folder)
            return
        view_folder.protect(self.folder)
        # The log itself lies in the working tree, and has no other place to wait in.
        is_exposed = self.copy and not self.of_users and ignore_files.missing(self.project)
        if is_exposed and self.folder == self.project.store:
            from lintai.base import file_edits
            from lintai.store import ignore_lines

            with suppress(LintaiError):
                file_edits.apply(ignore_lines.plan(self.project).edits)


def _usable_folder(project: Project) -> Path:
    """A log that has yet to move is used where it is while the git directory is read-only."""
    store, old = project.store, project.views
    if store != old and holds_log(str(old)) and not holds_log(str(store)):
        return store if os.access(store if store.exists() else store.parent, os.W_OK) else old
    return store


def _stop_if_denied(_call: object, path: str, raised: tuple[object, BaseException, object]) -> None:
    """Any other error means that the file is gone already, or that a server is at work."""
    if isinstance(raised[1], PermissionError):
        raise LintaiError(
            f"You may not delete {path}, so the memory stays. `lintai doctor` has the remedy."
        )
