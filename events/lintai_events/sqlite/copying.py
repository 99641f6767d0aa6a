"""Keeps one SQLite log as an exact copy of another: the same rows at the same positions."""

from lintai_events.erasure import ERASURE_TYPES
from lintai_events.sqlite import body_erasure
from lintai_events.sqlite.sqlite_log import SqliteLog

_ID_AT = "SELECT id FROM events WHERE position = ?"
_LINK = "INSERT OR IGNORE INTO links (name) VALUES (?)"
_SPAN = "WHERE position > ? AND position <= ?"


def continues(log: SqliteLog, copy: SqliteLog) -> bool:
    """Whether the log has the copy's last event at the same position.

    This is false once the log was rolled back to an earlier state, even if it has grown since.
    """
    head = copy.head()
    return log.ask(_ID_AT, head) == copy.ask(_ID_AT, head)


def extend(copy: SqliteLog, log: SqliteLog, limit: int) -> bool:
    """Copies up to `limit` events and applies their tombstones. Returns whether none remain.

    The caller must ensure that only one process extends the copy at a time.
    """
    start, meta = copy.head(), log.ask("SELECT key, value FROM meta")
    events = log.read(start, limit)  # This raises on a damaged event, so damage is not copied.
    if not events and meta == copy.ask("SELECT key, value FROM meta"):
        return True
    span = start, start + len(events)
    with copy.writing(0) as writer:
        db = writer.db
        db.executemany("REPLACE INTO meta VALUES (?, ?)", meta)
        # Read positions are not copied, so a store restored from the copy rereads its shared log.
        db.executemany(_LINK, log.ask("SELECT name FROM links"))
        envelopes = log.ask(f"SELECT * FROM events {_SPAN}", *span)
        db.executemany("INSERT INTO events VALUES (?,?,?,?,?,?,?,?,?,?,?)", envelopes)
        for event in events:
            if event.type in ERASURE_TYPES:
                body_erasure.erase(db, event)
        for table in ("bodies", "shared"):
            rows = log.ask(f"SELECT * FROM {table} {_SPAN}", *span)
            db.executemany(f"REPLACE INTO {table} VALUES (?, ?, ?)", rows)
    return len(events) < limit


def take_unsent(log: SqliteLog, other: SqliteLog, wait: float) -> None:
    """Queues the events that `other` had not yet sent to a shared log, if `log` has them too."""
    owed = other.ask("SELECT name, id FROM shared JOIN events USING (position) WHERE log = ''")
    with log.writing(wait) as writer:
        writer.db.executemany(_LINK, {(name,) for name, _ in owed})
        note = "INSERT OR IGNORE INTO shared SELECT position, ?, '' FROM events WHERE id = ?"
        writer.db.executemany(note, owed)
