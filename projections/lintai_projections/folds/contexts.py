"""What each conversation's context already holds, so that nothing is injected twice."""

from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import astuple

from lintai_events.bodies import HookRan, LinesInjected, TranscriptRead
from lintai_events.erasure import Forgotten
from lintai_events.event import Event
from lintai_projections.folds.documents import Document

SCHEMA = """
CREATE TABLE contexts (
    session TEXT, agent TEXT, item,
    memory TEXT,  -- For a line's checksum, the memory that has the line.
    PRIMARY KEY (session, agent, item, memory)
) WITHOUT ROWID;
CREATE INDEX contexts_by_memory ON contexts (memory) WHERE memory != '';
-- The hook events of release 0.1.0 that hold checksums of a memory's lines.
CREATE TABLE checksum_holders (memory TEXT, event TEXT, PRIMARY KEY (memory, event)) WITHOUT ROWID;
CREATE TABLE conversations (
    session TEXT PRIMARY KEY, reset INTEGER DEFAULT 0, hook TEXT DEFAULT '', turn TEXT DEFAULT ''
) WITHOUT ROWID;
CREATE TABLE recalls (position INTEGER PRIMARY KEY, scope TEXT, session TEXT, injected INTEGER);
CREATE INDEX recalls_by_session ON recalls (session);
CREATE TABLE rules_told (position INTEGER PRIMARY KEY, scope TEXT, session TEXT);
"""


class RecallFilter(Struct, frozen=True):
    scope: str
    session: str = ""  # Empty for all sessions.
    injected: bool | None = None  # Whether the hook injected a memory. None matches both.


_FILTERED_RECALLS = """FROM recalls WHERE scope = ?1 AND ?2 IN ('', session)
                       AND injected = coalesce(?3, injected)"""


class Context(Struct, frozen=True):
    session: str = ""  # Empty in a subagent, which has not seen its parent's turns.
    items: frozenset[str | int] = frozenset()  # Ids and lines' checksums of what was injected.
    reset: int = 0  # Position of the last compaction.
    last_hook: str = ""  # The hook that last injected, and for which turn.
    last_turn: str = ""

    def holds(self, document: Document) -> bool:
        """Whether the conversation has all of it, as its own turn or one that it forked from."""
        return self.has_inherited(document.id) or self.has_lived(document)

    def has_inherited(self, id: str) -> bool:
        return _inherited(id) in self.items

    def has_lived(self, document: Document) -> bool:
        """Whether it is one of this conversation's own turns, since the last compaction."""
        return (
            bool(self.session)
            and document.session == self.session
            and document.changed > self.reset
        )


def fold(db: Connection, event: Event) -> None:
    match event.body:
        case HookRan(hook=hook, turn=turn, agent=agent, reset=reset, shown=shown, held=held):
            if shown or held:
                row = (event.position, event.scope, event.session, bool(shown))
                db.execute("INSERT INTO recalls VALUES (?, ?, ?, ?)", row)
            if event.body.rules and not agent:
                place = (event.position, event.scope, event.session)
                db.execute("INSERT INTO rules_told VALUES (?, ?, ?)", place)
            if reset:
                db.execute("DELETE FROM contexts WHERE session = ?", (event.session,))
                db.execute(
                    "REPLACE INTO conversations (session, reset) VALUES (?, ?)",
                    (event.session, event.position),
                )
            if shown and not agent:
                db.execute(
                    """INSERT INTO conversations (session, hook, turn) VALUES (?, ?, ?)
                       ON CONFLICT DO UPDATE SET hook = excluded.hook, turn = excluded.turn""",
                    (event.session, hook, turn),
                )
            for memory in shown:
                _add(db, event.session, agent, (memory.id,))
                _add(db, event.session, agent, memory.lines, memory.id)
            _add(db, event.session, agent, event.body.rules)
            holders = [(memory.id, event.id) for memory in (*shown, *held) if memory.lines]
            db.executemany("INSERT OR IGNORE INTO checksum_holders VALUES (?, ?)", holders)
        case LinesInjected(agent=agent, checksums=checksums):
            _add(db, event.session, agent, checksums, event.subject)
        case Forgotten():
            db.execute("DELETE FROM contexts WHERE memory = ? AND memory != ''", (event.subject,))
        case TranscriptRead(present=present):
            _add(db, event.session, "", tuple(map(_inherited, present)))


def find(db: Connection, session: str, agent: str = "") -> Context:
    rows = db.execute("SELECT item FROM contexts WHERE session = ? AND agent = ?", (session, agent))
    items = frozenset(item for (item,) in rows)
    if agent:
        return Context(items=items)
    state = db.execute("SELECT reset, hook, turn FROM conversations WHERE session = ?", (session,))
    return Context(session, items, *(state.fetchone() or ()))


def last_recall(db: Connection, scope: str, session: str) -> tuple[int, int]:
    """Positions of the last hook that weighed any memory, and of the last that injected; or 0.

    `session` is the start of a session's id, so an empty one stands for all.
    """
    weighed, injected = db.execute(
        """SELECT max(position), max(position * injected) FROM recalls
           WHERE scope = ? AND instr(session, ?) = 1""",
        (scope, session),
    ).fetchone()
    return weighed or 0, injected or 0


def checksum_holders(db: Connection, memory: str) -> list[str]:
    """The ids of the events that must be erased with the memory."""
    rows = db.execute("SELECT event FROM checksum_holders WHERE memory = ?", (memory,))
    return [event for (event,) in rows]


def last_rules(db: Connection, scope: str, session: str) -> int:
    """Position of the last hook that told rules, or 0. `session` is as for `last_recall`."""
    query = "SELECT max(position) FROM rules_told WHERE scope = ? AND instr(session, ?) = 1"
    return db.execute(query, (scope, session)).fetchone()[0] or 0


def injections(db: Connection, scope: str, session: str, limit: int) -> list[int]:
    """Positions of a conversation's latest hooks that told memories, and of all with rules."""
    query = """SELECT * FROM (SELECT position FROM recalls WHERE scope = ?1 AND session = ?2
                              AND injected ORDER BY position DESC LIMIT ?3)
               UNION SELECT position FROM rules_told WHERE scope = ?1 AND session = ?2
               ORDER BY position DESC"""
    return [position for (position,) in db.execute(query, (scope, session, limit))]


def recalls_of_session(db: Connection, scope: str, session: str) -> list[int]:
    """Returns the positions of a session's hooks that considered any memory, oldest first."""
    query = "SELECT position FROM recalls WHERE session = ? AND scope = ? ORDER BY position"
    return [position for (position,) in db.execute(query, (session, scope))]


def count_recalls(db: Connection, wanted: RecallFilter) -> int:
    return int(db.execute(f"SELECT count(*) {_FILTERED_RECALLS}", astuple(wanted)).fetchone()[0])


def latest_recalls(db: Connection, wanted: RecallFilter, limit: int, offset: int) -> list[int]:
    """Returns the positions of the hooks that considered any memory, newest first."""
    query = f"SELECT position {_FILTERED_RECALLS} ORDER BY position DESC LIMIT ?4 OFFSET ?5"
    return [position for (position,) in db.execute(query, (*astuple(wanted), limit, offset))]


def _inherited(id: str) -> str:
    return f"inherited {id}"


def _add(
    db: Connection, session: str, agent: str, items: tuple[str | int, ...], memory: str = ""
) -> None:
    rows = [(session, agent, item, memory) for item in items]
    db.executemany("INSERT OR IGNORE INTO contexts VALUES (?, ?, ?, ?)", rows)
