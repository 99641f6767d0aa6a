"""Tracks what each conversation's context already contains, so that nothing is injected twice."""

from collections.abc import Iterable
from contextlib import closing
from sqlite3 import Connection, connect

from msgspec import Struct
from msgspec.structs import astuple

from lintai_events.bodies import HookRan, LinesInjected, TranscriptRead, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Event
from lintai_projections.folds.documents import Document
from lintai_projections.folds.projection import Change, Projection

# The events that add to a context, or empty it.
EVENT_TYPES = (HookRan.__name__, LinesInjected.__name__, TranscriptRead.__name__)
_SCHEMA = """
CREATE TABLE contexts (
    session TEXT, agent TEXT, item,
    memory TEXT,  -- For a line's checksum, the memory that has the line.
    PRIMARY KEY (session, agent, item, memory)
) WITHOUT ROWID;
CREATE INDEX contexts_by_memory ON contexts (memory) WHERE memory != '';
-- The hook events of release 0.1.0 that contain checksums of a memory's lines. They are erased
-- with that memory. `memory` is empty for an event whose body is already erased.
CREATE TABLE checksum_holders (
    memory TEXT, event TEXT, scope TEXT, session TEXT, position INTEGER, PRIMARY KEY (memory, event)
) WITHOUT ROWID;
CREATE INDEX checksum_holders_by_event ON checksum_holders (event);
CREATE TABLE conversations (
    session TEXT PRIMARY KEY, reset INTEGER DEFAULT 0, hook TEXT DEFAULT '', turn TEXT DEFAULT ''
) WITHOUT ROWID;
-- Each prompt's hook, and every other hook that considered a memory or injected anything.
CREATE TABLE recalls (
    position INTEGER PRIMARY KEY, scope TEXT, session TEXT,
    considered INTEGER, has_memories INTEGER, has_rules INTEGER, injected INTEGER
);
CREATE INDEX recalls_by_session ON recalls (session);
-- The events of each turn. What is injected of the turn is erased with any of them.
CREATE TABLE turn_revisions (
    memory TEXT, scope TEXT, event TEXT, PRIMARY KEY (memory, scope, event)
) WITHOUT ROWID;
"""


class RecallFilter(Struct, frozen=True):
    scope: str
    session: str = ""  # Empty for all sessions.
    injected: bool | None = None  # Whether the hook injected anything. None matches both.


_FILTERED_RECALLS = """FROM recalls WHERE scope = ?1 AND ?2 IN ('', session)
                       AND injected = coalesce(?3, injected)"""


class Context(Struct, frozen=True):
    session: str = ""  # Empty in a subagent, which has not seen its parent's turns.
    items: frozenset[str | int] = frozenset()  # The ids and line checksums that were injected.
    reset: int = 0  # Position of the last compaction.
    last_hook: str = ""  # The hook that last injected, and for which turn.
    last_turn: str = ""

    def has_turn(self, document: Document) -> bool:
        """Returns whether the document is a turn of this conversation or of one it forked from."""
        return self.has_inherited(document.id) or self.is_own_turn(document)

    def has_inherited(self, id: str) -> bool:
        return _inherited(id) in self.items

    def is_own_turn(self, document: Document) -> bool:
        """Returns whether it is one of this conversation's own turns since the last compaction."""
        return (
            bool(self.session)
            and document.session == self.session
            and document.changed > self.reset
        )


class Contexts(Projection):
    schema = _SCHEMA

    def fold_event(self, event: Event) -> Iterable[Change]:
        match event.body:
            case HookRan() as ran:
                self._fold_hook(event, ran)
            case LinesInjected(agent=agent, checksums=checksums):
                self._add(event.session, agent, checksums, event.subject)
            case TranscriptRead(present=present):
                self._add(event.session, "", map(_inherited, present))
            case TurnCaptured():
                row = (event.subject, event.scope, event.id)
                self.db.execute("INSERT OR IGNORE INTO turn_revisions VALUES (?, ?, ?)", row)
            case Forgotten():
                delete = "DELETE FROM turn_revisions WHERE memory = ? AND scope = ?"
                self.db.execute(delete, (event.subject, event.scope))
                delete = "DELETE FROM contexts WHERE memory = ? AND memory != ''"
                self.db.execute(delete, (event.subject,))
                self._erase_hook(event.scope, event.subject)
            case None if event.type == HookRan.__name__:
                self._add_checksum_holder(event, "")
        return ()

    def _fold_hook(self, event: Event, ran: HookRan) -> None:
        db, session = self.db, event.session
        origin = (event.position, event.scope, session)
        injected = ran.shown or ran.rules or ran.phase == "listing"
        if injected or ran.held or ran.phase == "prompt":
            facts = map(bool, (ran.shown or ran.held, ran.shown, ran.rules, injected))
            db.execute("INSERT INTO recalls VALUES (?, ?, ?, ?, ?, ?, ?)", (*origin, *facts))
        if ran.reset:
            db.execute("DELETE FROM contexts WHERE session = ?", (session,))
            replace = "REPLACE INTO conversations (session, reset) VALUES (?, ?)"
            db.execute(replace, (session, event.position))
        if ran.shown and not ran.agent:
            db.execute(
                """INSERT INTO conversations (session, hook, turn) VALUES (?, ?, ?)
                   ON CONFLICT DO UPDATE SET hook = excluded.hook, turn = excluded.turn""",
                (session, ran.hook, ran.turn),
            )
        for memory in ran.shown:
            self._add(session, ran.agent, (memory.id,))
            self._add(session, ran.agent, memory.lines, memory.id)
        self._add(session, ran.agent, ran.rules)
        for memory in (*ran.shown, *ran.held):
            if memory.lines:
                self._add_checksum_holder(event, memory.id)

    def _erase_hook(self, scope: str, event_id: str) -> None:
        """Removes the rows of a hook event of release 0.1.0, if the tombstone names one.

        The rows do not record which hook added an item, so the conversation's whole context is
        dropped. At worst, a memory is injected into that conversation a second time.
        """
        db = self.db
        delete = """DELETE FROM checksum_holders WHERE event = ? AND scope = ?
                    RETURNING session, position"""
        for session, position in set(db.execute(delete, (event_id, scope))):
            db.execute("DELETE FROM recalls WHERE position = ?", (position,))
            db.execute("DELETE FROM contexts WHERE session = ?", (session,))
            db.execute("DELETE FROM conversations WHERE session = ?", (session,))

    def _add_checksum_holder(self, event: Event, memory: str) -> None:
        row = (memory, event.id, event.scope, event.session, event.position)
        self.db.execute("INSERT OR IGNORE INTO checksum_holders VALUES (?, ?, ?, ?, ?)", row)

    def _add(self, session: str, agent: str, items: Iterable[str | int], memory: str = "") -> None:
        rows = [(session, agent, item, memory) for item in items]
        self.db.executemany("INSERT OR IGNORE INTO contexts VALUES (?, ?, ?, ?)", rows)


def find(db: Connection, session: str, agent: str = "") -> Context:
    rows = db.execute("SELECT item FROM contexts WHERE session = ? AND agent = ?", (session, agent))
    items = frozenset(item for (item,) in rows)
    if agent:
        return Context(items=items)
    state = db.execute("SELECT reset, hook, turn FROM conversations WHERE session = ?", (session,))
    return Context(session, items, *(state.fetchone() or ()))


def find_after(db: Connection, unfolded: Iterable[Event], session: str, agent: str) -> Context:
    """Like `find`, as if these later events were folded too. It writes nothing to `db`."""
    own = [event for event in unfolded if event.session == session]
    if not own:
        return find(db, session, agent)
    with closing(connect(":memory:")) as scratch:
        scratch.executescript(_SCHEMA)
        for table in ("contexts", "conversations"):
            rows = db.execute(f"SELECT * FROM {table} WHERE session = ?", (session,))
            scratch.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        for event in own:
            Contexts(scratch).fold_event(event)
        return find(scratch, session, agent)


def last_recalls(db: Connection, scope: str, session: str) -> list[int]:
    """Returns the positions of the last hook, and of the last of each kind, newest first.

    The kinds are those that considered memories, injected memories and injected rules. `session` is
    a prefix, so "" matches every session.
    """
    found = db.execute(
        """SELECT max(position), max(position * considered), max(position * has_memories),
                  max(position * has_rules)
           FROM recalls WHERE scope = ? AND instr(session, ?) = 1""",
        (scope, session),
    ).fetchone()
    return sorted(set(filter(None, found)), reverse=True)


def revisions(db: Connection, scope: str, memory: str) -> list[str]:
    """Returns the ids of a turn's events. Any other memory has none."""
    query = "SELECT event FROM turn_revisions WHERE memory = ? AND scope = ? ORDER BY event"
    return [event for (event,) in db.execute(query, (memory, scope))]


def checksum_holders(db: Connection, memory: str) -> list[str]:
    """Returns the ids of the events that must be erased with the memory."""
    rows = db.execute("SELECT event FROM checksum_holders WHERE memory = ?", (memory,))
    return [event for (event,) in rows]


def injections(db: Connection, scope: str, session: str, limit: int) -> list[int]:
    """Returns the positions of a session's hooks that injected something, newest first.

    `limit` applies to the hooks that injected memories, but not to those that injected rules.
    """
    query = """SELECT * FROM (SELECT position FROM recalls WHERE scope = ?1 AND session = ?2
                              AND has_memories ORDER BY position DESC LIMIT ?3)
               UNION SELECT position FROM recalls WHERE scope = ?1 AND session = ?2 AND has_rules
               ORDER BY position DESC"""
    return [position for (position,) in db.execute(query, (scope, session, limit))]


def recalls_of_session(db: Connection, scope: str, session: str) -> list[int]:
    """Returns the positions of a session's hooks that considered any memory, oldest first."""
    query = """SELECT position FROM recalls WHERE session = ? AND scope = ? AND considered
               ORDER BY position"""
    return [position for (position,) in db.execute(query, (session, scope))]


def count_recalls(db: Connection, wanted: RecallFilter) -> int:
    return int(db.execute(f"SELECT count(*) {_FILTERED_RECALLS}", astuple(wanted)).fetchone()[0])


def latest_recalls(db: Connection, wanted: RecallFilter, limit: int, offset: int) -> list[int]:
    """Returns the positions of the hooks, newest first."""
    query = f"SELECT position {_FILTERED_RECALLS} ORDER BY position DESC LIMIT ?4 OFFSET ?5"
    return [position for (position,) in db.execute(query, (*astuple(wanted), limit, offset))]


def _inherited(id: str) -> str:
    return f"inherited {id}"
