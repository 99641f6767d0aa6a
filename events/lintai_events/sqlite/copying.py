"""One embedded log as the copy of another: the same rows, at the same positions."""

from lintai_events.erasure import ERASURE_TYPES
from lintai_events.sqlite import body_erasure
from lintai_events.sqlite.sqlite_log import SqliteLog

_ID_AT = "SELECT id FROM events WHERE position = ?"
_LINK = "INSERT OR IGNORE INTO links (name) VALUES (?)"
_SPAN = "WHERE position > ? AND position <= ?"


def continues(log: SqliteLog, copy: SqliteLog) -> bool:
    """False once the log was put back to an earlier state, whatever it has taken since."""
    head = copy.head()
    return log.ask(_ID_AT, head) == copy.ask(_ID_AT, head)


def extend(copy: SqliteLog, log: SqliteLog, limit: int) -> bool:
    """Copies up to `limit` more events, and erases as the log did. Returns whether that was all.

    The caller sees to it that only one process is at it.
    """
    start, meta = copy.head(), log.ask("SELECT key, value FROM meta")
    events = log.read(start, limit)  # What cannot be read is not copied.
    if not events and meta == copy.ask("SELECT key, value FROM meta"):
        return True
    span = start, start + len(events)
    with copy.writing(0) as writer:
        db = writer.db
        db.executemany("REPLACE INTO meta VALUES (?, ?)", meta)
        # Without how far a shared log was read: a store made from the copy reads it all again.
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
    """What the other owed to a shared log, this one owes, if it has those events."""
    owed = other.ask("SELECT name, id FROM shared JOIN events USING (position) WHERE log = ''")
    with log.writing(wait) as writer:
        writer.db.executemany(_LINK, {(name,) for name, _ in owed})
        note = "INSERT OR IGNORE INTO shared SELECT position, ?, '' FROM events WHERE id = ?"
        writer.db.executemany(note, owed)
