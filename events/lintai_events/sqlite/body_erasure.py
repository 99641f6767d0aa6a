"""Erasure in the embedded log. All of it runs inside the transaction of an append."""

from sqlite3 import Connection

from lintai_events.bodies import DocumentAdded, RuleStated, TurnCaptured
from lintai_events.erasure import SPARED_TYPES, Forgotten, RecordingsErased
from lintai_events.event import Event
from lintai_events.recorded import RECORDED_TYPES

_TOMBSTONES = """SELECT scope FROM events INDEXED BY events_that_forget
                 WHERE subject = ? AND type = 'Forgotten'"""
_ERASE_SUBJECT = f"""DELETE FROM bodies WHERE position IN (
    SELECT position FROM events WHERE scope = ?1 AND subject = ?2 AND subject != ''
        AND type NOT IN {SPARED_TYPES}
    UNION ALL SELECT position FROM events WHERE id = ?3 AND +scope = ?1
        AND type NOT IN {SPARED_TYPES})"""
_COPIES = """SELECT DISTINCT subject FROM bodies CROSS JOIN events USING (position)
             WHERE copy_of = ? AND scope = ?"""
# `type != 'HookRan'` lets SQLite use the partial index on the type.
_ERASE_RECORDINGS = """DELETE FROM bodies WHERE position IN (
    SELECT position FROM events WHERE type = ? AND type != 'HookRan' AND time < ?)"""
_RECORDINGS_BEFORE = """SELECT max(json_extract(body, '$.before')) FROM events
    JOIN bodies USING (position) WHERE type = 'RecordingsErased' AND type != 'HookRan'"""


def is_forgotten(db: Connection, scope: str, subject: str) -> bool:
    return bool(subject) and (scope,) in db.execute(_TOMBSTONES, (subject,)).fetchall()


def is_barred(db: Connection, event: Event, is_restored: bool) -> bool:
    """Whether a tombstone forbids storing the event's body."""
    if event.type in SPARED_TYPES:
        return False
    is_recorded = event.type in RECORDED_TYPES
    if is_restored:
        before = db.execute(_RECORDINGS_BEFORE).fetchone()[0] if is_recorded else None
        if event.time < (before or 0) or is_forgotten(db, event.scope, event.id):
            return True
    elif is_recorded or isinstance(event.body, TurnCaptured):
        # A tombstone in any scope counts: the transcript may be read again on another branch.
        return bool(event.subject and db.execute(_TOMBSTONES, (event.subject,)).fetchone())
    elif isinstance(copy := event.body, RuleStated) or (
        isinstance(copy, DocumentAdded) and copy.concept == "plan"
    ):
        return any(
            db.execute(_TOMBSTONES, (id,)).fetchone() for id in (event.subject, copy.copy_of)
        )
    return is_forgotten(db, event.scope, event.subject)


def erase(db: Connection, event: Event) -> list[str]:
    """Deletes the bodies that a tombstone names. Returns the subjects of their copies."""
    match event.body:
        case Forgotten():
            db.execute(_ERASE_SUBJECT, (event.scope, event.subject, _as_event_id(event.subject)))
            return [copy for (copy,) in db.execute(_COPIES, (event.subject, event.scope))]
        case RecordingsErased(before=before):
            db.executemany(_ERASE_RECORDINGS, [(kind, before) for kind in RECORDED_TYPES])
    return []


def _as_event_id(subject: str) -> bytes:
    try:
        return bytes.fromhex(subject)
    except ValueError:
        return b""
