"""The embedded log: one SQLite file.

It uses a rollback journal. WAL mode needs shared memory between all processes, which network
folders and folders shared with a VM do not provide. WAL mode also has a bug in SQLite 3.7.0 to
3.51.2 that can lose commits. With a rollback journal, readers and a commit block each other, so no
read may keep its cursor open.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from lintai_events.bodies import BODY_TYPES, BODY_VERSION, Body
from lintai_events.event import Draft, Event
from lintai_events.log import LogBusy, LogDamaged, LogError, LogTooNew, LogUnwritable
from lintai_events.sqlite.migrations import (
    APPLICATION_ID,
    FIRST_FORMAT,
    FORMAT,
    migrate,
    stored_format,
)
from lintai_events.sqlite.writer import Writer, unpack

DEFAULT_WAIT = 15.0
SALVAGE = "Restore a backup of it, or try `sqlite3 log.db .recover`."
VERIFIED_BATCH = 2000
SCANNED_BATCH = 200
# A transaction with more dirty pages writes to the file early, and blocks readers until it ends.
UNSPILLED_PAGES = 8192
_NO_ACCESS = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}
_SELECT = """
    SELECT position, lsn, id, type, version, time, node, scope, provider, session, subject, body"""
_READ = f"""{_SELECT} FROM events LEFT JOIN bodies USING (position)
    WHERE position > ? {{}} ORDER BY position LIMIT ?"""
# These two types do not count, because a new log inherits them from the project's previous log.
_HAS_MEMORY = """SELECT 1 FROM events
    WHERE subject != '' AND type NOT IN ('Forgotten', 'TurnSkipped') LIMIT 1"""
_AT = f"""{_SELECT} FROM events JOIN bodies USING (position)
    WHERE position IN (SELECT value FROM json_each(?))"""
_IN_SCOPE = f"{_SELECT} FROM events JOIN bodies USING (position) WHERE scope = ?1 AND subject != ''"
_ABOUT = f"""{_IN_SCOPE} AND subject = ?2 UNION ALL
    {_SELECT} FROM bodies CROSS JOIN events USING (position) WHERE copy_of = ?2 AND scope = ?1"""


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


def files_of(path: Path) -> list[Path]:
    """Returns the log's file, followed by the side files that SQLite may keep beside it."""
    return [Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm", "-journal")]


class SqliteLog:
    """Implements `Log`, and creates the file if there is none. It is not thread-safe."""

    def __init__(
        self, path: Path, clock: Callable[[], int] = wall_clock, remedy: str = SALVAGE
    ) -> None:
        """`remedy` is the advice in the error message if the file is damaged."""
        self.after_write: Callable[[], object] = lambda: None
        self._path = path
        self._remedy = remedy
        self._inode = _inode(path)
        self._clock = clock
        with self._translating_errors():
            self._db = sqlite3.connect(
                path, timeout=DEFAULT_WAIT, isolation_level=None, check_same_thread=False
            )
            try:
                self._prepare()
                meta = dict(self._db.execute("SELECT key, value FROM meta"))
                if not {"project", "node", "key"} <= meta.keys():
                    raise sqlite3.DatabaseError("it names no project")
            except BaseException:
                self._db.close()
                raise
        self._inode = self._inode or _inode(path)
        self.project: str = meta["project"]
        self.node: str = meta["node"]

    @property
    def key(self) -> str:
        with self._translating_errors():  # Not cached, because a restore may change the key.
            return str(self._db.execute("SELECT value FROM meta WHERE key = 'key'").fetchone()[0])

    def append(self, drafts: Sequence[Draft], wait: float = DEFAULT_WAIT) -> list[Event]:
        with self.writing(wait) as writer:
            return [event for draft in drafts for event in writer.add(draft)]

    def merge(self, events: Iterable[Event], key: str = "") -> int:
        with self.writing(DEFAULT_WAIT) as writer:
            if key and not self._db.execute(_HAS_MEMORY).fetchone():
                self._db.execute("UPDATE meta SET value = ? WHERE key = 'key'", (key,))
            return sum(bool(writer.restore(event)) for event in events)

    def read(self, after: int = 0, limit: int = -1, types: Collection[str] = ()) -> list[Event]:
        only = f"AND type IN ({','.join('?' * len(types))})" if types else ""
        if types and "HookRan" not in types:
            only += " AND type != 'HookRan'"  # Lets SQLite use the partial index.
        with self._translating_errors():
            rows = self._db.execute(_READ.format(only), (after, *types, limit)).fetchall()
            return [self._event(row) for row in rows]

    def about(self, scope: str, subjects: Collection[str] | None = None) -> Iterator[Event]:
        with self._translating_errors():
            if subjects is None:
                found = "SELECT position FROM events WHERE scope = ? AND subject != ''"
                positions = [row[0] for row in self._db.execute(found, (scope,)).fetchall()]
                for start in range(0, len(positions), SCANNED_BATCH):
                    batch = msgspec.json.encode(positions[start : start + SCANNED_BATCH]).decode()
                    yield from map(self._event, self._db.execute(_AT, (batch,)).fetchall())
            for subject in subjects or ():
                yield from map(self._event, self._db.execute(_ABOUT, (scope, subject)).fetchall())

    def scopes(self) -> list[str]:
        query = "SELECT DISTINCT scope FROM events WHERE subject != ''"
        with self._translating_errors():
            return [scope for (scope,) in self._db.execute(query)]

    def last(self, types: Collection[str]) -> Event | None:
        query = "SELECT max(position) FROM events WHERE type = ? AND type != 'HookRan'"
        with self._translating_errors():
            position = max(self._db.execute(query, (kind,)).fetchone()[0] or 0 for kind in types)
        return self.read(position - 1, 1)[0] if position else None

    def compact(self, wait: float = DEFAULT_WAIT) -> None:
        with self._translating_errors(), self._busy_timeout(wait):
            # `secure_delete` misses the copies that are left where a page was split or merged.
            self._db.execute("VACUUM")
            self._empty_wal()

    def known(self, ids: Collection[str]) -> set[str]:
        return set(filter(self.lsn_of, ids))

    def lsn_of(self, id: str) -> int:
        with self._translating_errors():
            rows = self._db.execute("SELECT lsn FROM events WHERE id = ?", (bytes.fromhex(id),))
            return int((rows.fetchone() or (0,))[0])

    def head(self) -> int:
        with self._translating_errors():
            return int(self._db.execute("SELECT max(position) FROM events").fetchone()[0] or 0)

    def is_in_place(self) -> bool:
        """False once its file has been deleted or replaced."""
        return _inode(self._path) == self._inode

    def verify(self) -> None:
        """Reads the whole log, and raises `LogDamaged` if any part is unreadable."""
        (verdict,) = self.ask("PRAGMA integrity_check(1)")[0]
        if verdict != "ok":
            raise LogDamaged(self._path, " ".join(verdict.split()), self._remedy)
        for start in range(0, self.head(), VERIFIED_BATCH):
            self.read(start, VERIFIED_BATCH)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def writing(self, wait: float) -> Iterator[Writer]:
        """Runs one write transaction. Waits up to `wait` seconds for the write lock."""
        db = self._db
        with self._translating_errors(), db:
            with self._busy_timeout(wait):
                db.execute("BEGIN IMMEDIATE")
            self._refuse_newer(stored_format(db))  # It may have been upgraded since we opened it.
            yield Writer(db, self.project, self.node, self._clock())
        self.after_write()

    def ask(self, query: str, *values: object) -> list[Any]:
        """Runs one SQL statement and returns all its rows."""
        with self._translating_errors():
            return self._db.execute(query, values).fetchall()

    def _prepare(self) -> None:
        db = self._db
        owner, found, tables = db.execute(
            """SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
               FROM pragma_application_id, pragma_user_version"""
        ).fetchone()
        if tables and owner != APPLICATION_ID:
            raise LogError(f"{self._path} is not a lintai log. Move it out of the way.")
        if tables and found < FIRST_FORMAT:
            raise LogError(
                f"{self._path} has format {found}, which no release of lintai wrote or can read. "
                "Move it out of the way."
            )
        self._refuse_newer(found)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA fullfsync = ON")  # Without it, macOS leaves the drive's cache as it is.
        db.execute("PRAGMA secure_delete = ON")
        db.execute(f"PRAGMA cache_spill = {UNSPILLED_PAGES}")
        try:
            db.execute("PRAGMA journal_mode = TRUNCATE")
        except sqlite3.OperationalError as error:
            # A log of release 0.1.0 stays in WAL mode while another process has it open.
            if _code(error) not in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_READONLY):
                raise
        if found < FORMAT:
            migrate(db)

    def _refuse_newer(self, found: int) -> None:
        if found > FORMAT:
            raise LogTooNew(
                f"{self._path} has format {found}, and this lintai reads up to {FORMAT}. "
                "Upgrade lintai."
            )

    def _empty_wal(self) -> None:
        # A blocked checkpoint returns a flag instead of raising.
        if self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            raise LogBusy(f"{self._path} is being read by another process. Try again.")

    @contextmanager
    def _busy_timeout(self, wait: float) -> Iterator[None]:
        self._db.execute(f"PRAGMA busy_timeout = {max(int(wait * 1000), 0)}")
        try:
            yield
        finally:
            self._db.execute(f"PRAGMA busy_timeout = {int(DEFAULT_WAIT * 1000)}")

    def _event(self, row: tuple[Any, ...]) -> Event:
        position, lsn, id, kind, version, when, node, scope, provider, session, subject, text = row
        if kind not in BODY_TYPES or version > BODY_VERSION:
            raise LogTooNew(f"{self._path} holds events of a newer release. Upgrade lintai.")
        body: Body | None = text and msgspec.json.decode(text, type=BODY_TYPES[kind])
        origin = (self.project, node, scope, provider, unpack(session))
        return Event(position, lsn, id.hex(), kind, version, when, *origin, subject, body)

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
            if _code(error) == sqlite3.SQLITE_BUSY:
                raise LogBusy(f"{self._path} is locked by another process. Try again.") from error
            if _code(error) in _NO_ACCESS:
                raise LogUnwritable(
                    f"{self._path} cannot be used ({error}). "
                    "Check its permissions and the free space."
                ) from error
            raise LogDamaged(self._path, error, self._remedy) from error


def _inode(path: Path) -> int:
    try:
        return os.stat(path).st_ino
    except OSError:
        return 0


def _code(error: Exception) -> int:
    """SQLite's primary result code; 0 for an error that did not come from SQLite."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
