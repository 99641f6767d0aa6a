"""Moves a log from `.lint-ai/` to the store under the git directory.

Release 0.1.0 kept its log there, and so does a folder until it becomes a repository. The move is a
merge, so it can be repeated: after a kill, or when an old log comes back from a stash or a backup.

The old log is write-locked while it is read. The same transaction then seals it, by giving it a
format number that every release refuses. A write by a running 0.1.0 server is therefore either
included in the move or refused. Finally an empty sealed log replaces the old one, because that
server would otherwise create a new log and answer from it.
"""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from lintai.base.locate import (
    DAMAGED,
    LOG,
    SEALED_BYTES,
    SETTINGS_ID,
    WITH_SUBFOLDERS,
    holds_log,
)
from lintai.store import error_log
from lintai.store.log_copy import (
    COPY,
    MOVE_WAIT,
    Copy,
    delete,
    merge,
    old_copies,
    open_copy,
    store_lock,
)
from lintai.store.log_files import new_log, set_aside
from lintai_events.log import LogDamaged, LogTooNew
from lintai_events.sqlite.migrations import APPLICATION_ID, stored_format
from lintai_events.sqlite.sqlite_log import DEFAULT_WAIT, SqliteLog
from lintai_projections.files import file_views
from lintai_projections.generations import runner

SEALED = 1000


def move_in(store: Path, old: Path | None) -> None:
    """Merges the old copies into the store, and the log in the folder `old` if that is given."""
    store.mkdir(mode=0o700, exist_ok=True)
    with store_lock(store, MOVE_WAIT):
        if old and holds_log(str(old)):
            if (old / COPY).is_file():  # The folder was a store before it became a repository.
                shutil.move(old / COPY, store / "0-0.db")
            _take_log(store, old / LOG)
            _clear(store, old)
        for path in old_copies(store):
            try:
                with open_copy(path) as copy:
                    _take(store, copy)
            except LogDamaged as error:
                if error.path != path or not (store / LOG).exists():
                    raise
                _set_aside(store, path)
            delete(path)
            path.with_suffix(".told").unlink(missing_ok=True)
        if (store / LOG).exists():
            with closing(SqliteLog(store / LOG)) as log:
                Copy(store).follow_under_lock(log, deadline=0)


def _take_log(store: Path, path: Path) -> None:
    if not path.stat().st_size:
        return
    try:
        with closing(SqliteLog(path)) as log, log.writing(DEFAULT_WAIT) as writer:
            with closing(SqliteLog(path)) as reader:  # VACUUM cannot run in a transaction.
                _take(store, reader)
            writer.db.execute(f"PRAGMA user_version = {SEALED}")
    except LogTooNew:
        with closing(sqlite3.connect(path)) as db:
            if stored_format(db) != SEALED:
                raise
    except LogDamaged as error:
        if error.path != path or not (old_copies(store) or (store / LOG).exists()):
            raise
        _set_aside(store, path)


def _take(store: Path, other: SqliteLog) -> None:
    """Copies the first log exactly, with its ids and key. Later logs are merged into it."""
    other.verify()
    if not (store / LOG).exists() and not Copy(store).path.exists():
        with new_log(store) as draft:
            other.ask("VACUUM INTO ?", str(draft))
        return
    if not holds_log(str(store)) or not (store / LOG).stat().st_size:
        raise LogDamaged(store / LOG, "it is missing or empty", "Run `lintai restore`.")
    with closing(SqliteLog(store / LOG)) as log:
        merge(log, other)


def _set_aside(store: Path, path: Path) -> None:
    folder = set_aside(path, store)
    error_log.record(store, "store", f"{path} was damaged, and is now in {folder}.")


def _clear(store: Path, old: Path) -> None:
    """Cleans up the old folder. Its log is replaced last, so a killed cleanup is run again."""
    for folder in old.glob(f"{DAMAGED}*"):
        shutil.move(folder, store)
    shutil.rmtree(old / runner.FOLDER, ignore_errors=True)
    file_views.remove_all(old)
    if (old / SETTINGS_ID).is_file() and not (store / SETTINGS_ID).exists():
        shutil.move(old / SETTINGS_ID, store)
    for name in (COPY, "lock", SETTINGS_ID, WITH_SUBFOLDERS, *error_log.FILES):
        delete(old / name)
    if (old / LOG).exists():
        # Empty the WAL, so that a server with the old log open cannot write it into the new file.
        with closing(sqlite3.connect(old / LOG, timeout=1)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    with new_log(old) as draft, closing(sqlite3.connect(draft, isolation_level=None)) as db:
        db.execute(f"PRAGMA page_size = {SEALED_BYTES}")
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {SEALED}")
