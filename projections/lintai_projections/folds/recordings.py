"""Tracks which events make up each recording. The steps' text is read from the log."""

from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from msgspec import Struct

from lintai_events import recorded
from lintai_events.erasure import Forgotten, RecordingsErased
from lintai_events.event import Event
from lintai_events.log import Log
from lintai_events.recorded import RECORDED_TYPES, Step, StepRecorded
from lintai_projections.folds.projection import Change, Projection

_SCHEMA = """
CREATE TABLE recordings (
    number INTEGER PRIMARY KEY, provider TEXT, session TEXT, scope TEXT, changed INTEGER,
    UNIQUE (session, provider)
);
CREATE INDEX recordings_by_change ON recordings (changed);
CREATE TABLE recorded_steps (
    recording INTEGER, position INTEGER, id TEXT, scope TEXT, subject TEXT, ingested INTEGER,
    type TEXT, at INTEGER, in_subagent INTEGER, note TEXT, PRIMARY KEY (recording, position)
) WITHOUT ROWID;
CREATE INDEX recorded_steps_by_subject ON recorded_steps (subject);
CREATE INDEX recorded_steps_by_id ON recorded_steps (id);
"""
_ERASED = (None,) * 4


class Recording(Struct, frozen=True):
    number: int
    provider: str
    session: str
    scope: str
    changed: int  # Position of the last event that changed it.


def type_of(step: Step) -> str:
    return str(step.__struct_config__.tag)


class Recordings(Projection):
    schema = _SCHEMA

    def fold_event(self, event: Event) -> Iterable[Change]:
        db = self.db
        if event.type in RECORDED_TYPES:
            (number,) = db.execute(
                """INSERT INTO recordings VALUES (NULL, ?, ?, ?, ?)
                   ON CONFLICT DO UPDATE SET changed = excluded.changed RETURNING number""",
                (event.provider, event.session, event.scope, event.position),
            ).fetchone()
            facts = _facts(event.body.step) if isinstance(event.body, StepRecorded) else _ERASED
            row = (number, event.position, event.id, event.scope, event.subject, event.time, *facts)
            db.execute("INSERT INTO recorded_steps VALUES (?,?,?,?,?,?,?,?,?,?)", row)
        elif isinstance(event.body, Forgotten) and event.subject:
            named = (event.subject, event.subject, event.scope)
            _erase(db, event, "(subject = ? OR id = ?) AND scope = ?", *named)
        elif isinstance(event.body, RecordingsErased):
            _erase(db, event, "ingested < ?", event.body.before)
        return ()


def every(db: Connection, provider: str | None = None) -> list[Recording]:
    return _select(db, "provider = coalesce(?, provider)", provider)


def changed_since(db: Connection, position: int) -> list[Recording]:
    return _select(db, "changed > ?", position)


def with_steps(db: Connection) -> list[Recording]:
    """Returns the recordings that still have a step that is not erased."""
    return _select(
        db, "EXISTS (SELECT 1 FROM recorded_steps WHERE recording = number AND type NOT NULL)"
    )


def replays(db: Connection) -> list[Recording]:
    return _select(db, "session GLOB 'replay-*'")


def is_recorded(db: Connection, session: str) -> bool:
    return bool(_select(db, "session = ?", session))


def has_steps_before(db: Connection, time: int) -> bool:
    """Returns whether a step that was stored before that time is not erased yet."""
    query = "SELECT 1 FROM recorded_steps WHERE ingested < ? AND type IS NOT NULL LIMIT 1"
    return bool(db.execute(query, (time,)).fetchone())


def _select(db: Connection, where: str, *values: object) -> list[Recording]:
    """Returns the recordings in the order of their last change."""
    query = f"SELECT * FROM recordings WHERE {where} ORDER BY changed, number"
    return [Recording(*row) for row in db.execute(query, values)]


def events(
    db: Connection, log: Log, recording: Recording, type: str | None = None, after: int = 0
) -> Iterator[tuple[Event, Step]]:
    """Yields the steps that are not erased, in the log's order. `after` is a position."""
    query = """SELECT position FROM recorded_steps
               WHERE recording = ? AND position > ? AND type = coalesce(?, type)
               ORDER BY position"""
    for (position,) in db.execute(query, (recording.number, after, type)).fetchall():
        for event in log.read(position - 1, 1):
            if isinstance(event.body, StepRecorded):
                yield event, event.body.step


def _erase(db: Connection, tombstone: Event, where: str, *values: object) -> None:
    db.execute(
        f"""UPDATE recordings SET changed = ?
            WHERE number IN (SELECT recording FROM recorded_steps WHERE {where})""",
        (tombstone.position, *values),
    )
    db.execute(
        f"UPDATE recorded_steps SET (type, at, in_subagent, note) = (?,?,?,?) WHERE {where}",
        (*_ERASED, *values),
    )


def _facts(step: Step) -> tuple[object, ...]:
    return type_of(step), step.at, step.agent is not None, _note(step)


def _note(step: Step) -> str | None:
    """Returns the one detail of a step that the manifest needs."""
    match step:
        case recorded.HookStep():
            return step.moment
        case recorded.UsageStep():
            return step.model
        case recorded.PromptStep():
            return "command" if step.text[:1] in ("", "/") else None
        case recorded.ToolCallStep():
            return step.kind
        case recorded.GapStep():
            return step.reason
    return None
