"""The scratchpad: working notes that stay out of recall.

There is a row for each write, so erasing one leaves the others as a fresh fold would have them.
A closed note loses its value but keeps its row, so that it can be forgotten with later versions.
"""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from sqlite3 import Connection
from typing import Any

import msgspec

from lintai_events.bodies import ScratchpadClosed, ScratchpadRead, ScratchpadWritten
from lintai_events.erasure import Forgotten
from lintai_events.event import Event
from lintai_projections.folds import segments
from lintai_projections.folds.projection import Change, Projection

_SCHEMA = """
CREATE TABLE scratchpad (
    position INTEGER PRIMARY KEY, scope INTEGER, id TEXT, namespace TEXT, key TEXT, at INTEGER,
    was_read INTEGER, promoted INTEGER, value BLOB
);
CREATE INDEX scratchpad_by_id ON scratchpad (id);
CREATE INDEX scratchpad_by_key ON scratchpad (scope, namespace, key);
CREATE INDEX scratchpad_open ON scratchpad (scope, namespace, key) WHERE value IS NOT NULL;
"""


class Note(msgspec.Struct, frozen=True):
    id: str
    key: str
    at: int
    was_read: bool
    value: Any


def source_of(namespace: str, key: str) -> str:
    return f"scratchpad:{namespace}/{key}"


class Scratchpad(Projection):
    schema = _SCHEMA

    def fold_event(self, event: Event) -> Iterable[Change]:
        db = self.db
        match event.body:
            case ScratchpadWritten(namespace=namespace, key=key, value=value):
                scope = segments.scope_number(db, event.scope, event.time)
                row = (event.position, scope, event.subject, namespace, key, event.time)
                insert = "INSERT INTO scratchpad VALUES (?, ?, ?, ?, ?, ?, 0, 0, ?)"
                db.execute(insert, (*row, msgspec.json.encode(value)))
            case None if event.type == ScratchpadWritten.__name__:
                # An erased write still creates its scope, which keeps the scope numbers stable.
                segments.scope_number(db, event.scope, event.time)
            case ScratchpadRead():
                db.execute("UPDATE scratchpad SET was_read = 1 WHERE id = ?", (event.subject,))
            case ScratchpadClosed(promoted=promoted):
                close = "UPDATE scratchpad SET value = NULL, promoted = ? WHERE id = ?"
                db.execute(close, (promoted, event.subject))
            case Forgotten():
                own = "(SELECT number FROM scopes WHERE name = ?)"
                delete = f"DELETE FROM scratchpad WHERE id = ? AND +scope = {own}"
                db.execute(delete, (event.subject, event.scope))
        return ()


def with_key(db: Connection, scope: int, namespace: str, key: str) -> list[Note]:
    """Returns the open writes of a key, oldest first. There are several only after a race."""
    return _open(db, scope, namespace, key, key, -1)


def with_prefix(
    db: Connection, scope: int, namespace: str, prefix: str, limit: int = -1
) -> list[Note]:
    """Returns the open writes, ordered by key and then oldest first."""
    return _open(db, scope, namespace, prefix, prefix + segments.LAST_CHARACTER, limit)


def earlier_versions(db: Connection, scope: int, id: str) -> list[str]:
    """Returns the ids of the earlier writes of the same key, since the last promoted one."""
    rows = db.execute(
        """SELECT old.id, old.promoted FROM scratchpad AS new
           CROSS JOIN scratchpad AS old USING (scope, namespace, key)
           WHERE new.id = ? AND +new.scope = ? AND old.position < new.position
           ORDER BY old.position DESC""",
        (id, scope),
    ).fetchall()
    return [old for old, _ in takewhile(lambda row: not row[1], rows)]


def unpromoted_before(db: Connection, scope: int, time: int) -> Iterator[str]:
    """Yields the ids of the writes before a time that never became a memory."""
    query = "SELECT id FROM scratchpad WHERE scope = ? AND at < ? AND NOT promoted"
    return (id for (id,) in db.execute(query, (scope, time)))


def _open(
    db: Connection, scope: int, namespace: str, first: str, last: str, limit: int
) -> list[Note]:
    rows = db.execute(
        """SELECT id, key, at, was_read, value FROM scratchpad INDEXED BY scratchpad_open
           WHERE scope = ? AND namespace = ? AND key BETWEEN ? AND ? AND value IS NOT NULL
           ORDER BY key, position LIMIT ?""",
        (scope, namespace, first, last, limit),
    )
    return [
        Note(id, key, at, bool(was_read), msgspec.json.decode(value))
        for id, key, at, was_read, value in rows
    ]
