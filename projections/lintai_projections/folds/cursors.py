"""Tracks how far each client transcript on this node has been captured."""

from collections.abc import Iterable
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from lintai_events.bodies import TranscriptRead
from lintai_events.event import Event
from lintai_projections.folds.projection import Change, Projection

_SCHEMA = """
CREATE TABLE cursors (
    node TEXT, path TEXT, scope TEXT, provider TEXT, session TEXT,
    resume INTEGER, end INTEGER, changed INTEGER, PRIMARY KEY (node, path)
) WITHOUT ROWID;
CREATE INDEX cursors_by_change ON cursors (changed);
"""
_SELECT = "SELECT path, scope, provider, session, resume, end, changed FROM cursors WHERE node = ?"


class Cursor(Struct, frozen=True):
    path: str
    scope: str
    provider: str
    session: str
    resume: int = 0
    end: int = 0
    position: int = 0  # The position of the event that set the cursor.

    def moved_to(self, scope: str, session: str) -> "Cursor":
        return replace(self, scope=scope, session=session)


class Cursors(Projection):
    schema = _SCHEMA

    def fold_event(self, event: Event) -> Iterable[Change]:
        if isinstance(read := event.body, TranscriptRead):
            origin = (event.node, read.path, event.scope, event.provider, event.session)
            self.db.execute(
                "REPLACE INTO cursors VALUES (?,?,?,?,?,?,?,?)",
                (*origin, read.resume, read.end, event.position),
            )
        return ()


def find(db: Connection, node: str, path: str) -> Cursor | None:
    row = db.execute(f"{_SELECT} AND path = ?", (node, path)).fetchone()
    return Cursor(*row) if row else None


def latest(db: Connection, node: str, provider: str, limit: int) -> list[Cursor]:
    rows = db.execute(
        f"{_SELECT} AND provider = ? ORDER BY changed DESC LIMIT ?", (node, provider, limit)
    )
    return [Cursor(*row) for row in rows]
