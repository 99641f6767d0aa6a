"""Scopes, and the segments within them. A segment holds the documents of one session.

A document's row id combines its segment's number and its place in that segment into one integer.
A session's documents are therefore a range of row ids, and a turn's neighbours have the row ids
next to its own. A document outside any session has a segment to itself, with an empty `session`.

A segment's row ids are divided into pages, so that its Markdown view can be written in parts.

Scope numbers, segment numbers and row ids are assigned from the events' envelopes, which outlive an
erasure, so they are the same whether or not a fold saw the erased text. A scope or segment whose
documents are all forgotten keeps its row, with counts of zero, and the listings leave it out.
"""

from sqlite3 import Connection

from msgspec import Struct

SCHEMA = """
CREATE TABLE scopes (
    number INTEGER PRIMARY KEY, name TEXT UNIQUE, created INTEGER,
    documents INTEGER DEFAULT 0, passages INTEGER DEFAULT 0, terms INTEGER DEFAULT 0,
    segments INTEGER DEFAULT 0  -- How many of its segments contain a document.
);
CREATE TABLE segments (
    number INTEGER PRIMARY KEY, scope INTEGER, id TEXT, provider TEXT, session TEXT,
    size INTEGER DEFAULT 0,  -- How many row ids have been assigned, including erased documents.
    documents INTEGER DEFAULT 0, terms INTEGER DEFAULT 0, changed INTEGER,
    UNIQUE (scope, id)
);
CREATE INDEX segments_by_change ON segments (changed);
CREATE TABLE later_pages (
    segment INTEGER, page INTEGER, changed INTEGER, PRIMARY KEY (segment, page)
) WITHOUT ROWID;
CREATE INDEX later_pages_by_change ON later_pages (changed);
CREATE VIEW pages AS
    SELECT number AS segment, 0 AS page, changed FROM segments UNION ALL SELECT * FROM later_pages;
"""
PLACE_BITS = 24
PAGE_PLACES = 128
# Place 0 is the session's summary, and the gap keeps it from being a turn's neighbour.
FIRST_PLACE = 8
# A prefix followed by this character sorts after every text that starts with the prefix.
LAST_CHARACTER = chr(0x10FFFF)


class Scope(Struct, frozen=True):
    number: int
    documents: int
    passages: int
    terms: int
    segments: int


class NamedScope(Struct, frozen=True):
    number: int
    name: str
    created: int


class SessionSegment(Struct, frozen=True):
    number: int
    session: str
    provider: str


class Page(Struct, frozen=True):
    segment: int
    number: int  # Page 0 holds the summary, so it changes whenever another page does.
    scope: str
    id: str
    provider: str
    session: str

    def row_ids(self) -> tuple[int, int]:
        first = summary_row_id(self.segment) + self.number * PAGE_PLACES
        return first, first + PAGE_PLACES - 1


def row_ids(segment: int) -> tuple[int, int]:
    """Returns the first and last row id that a segment's own documents can have."""
    return (segment << PLACE_BITS) + FIRST_PLACE, ((segment + 1) << PLACE_BITS) - 1


def summary_row_id(segment: int) -> int:
    return segment << PLACE_BITS


def segment_of(row_id: int) -> int:
    return row_id >> PLACE_BITS


def find_scope(db: Connection, name: str) -> Scope | None:
    row = db.execute(
        "SELECT number, documents, passages, terms, segments FROM scopes WHERE name = ?", (name,)
    ).fetchone()
    return Scope(*row) if row else None


def of_session(db: Connection, scope: int, session: str) -> int | None:
    query = "SELECT number FROM segments WHERE scope = ? AND id = ? AND session != '' AND documents"
    found = db.execute(query, (scope, session)).fetchone()
    return int(found[0]) if found else None


def all_scopes(db: Connection) -> list[NamedScope]:
    """Returns the scopes that contain a document or a scratchpad note, oldest first."""
    rows = db.execute(
        """SELECT number, name, created FROM scopes
           WHERE documents OR EXISTS (SELECT 1 FROM scratchpad WHERE scope = number)
           ORDER BY number"""
    )
    return [NamedScope(*row) for row in rows]


def sessions(db: Connection, scope: int, provider: str = "") -> list[SessionSegment]:
    """Returns a scope's sessions, oldest first. An empty `provider` matches every provider."""
    query = """SELECT number, id, provider FROM segments
               WHERE scope = ?1 AND session != '' AND documents AND ?2 IN ('', provider)
               ORDER BY number"""
    return [SessionSegment(*row) for row in db.execute(query, (scope, provider))]


def count_sessions(db: Connection, scope: int) -> int:
    query = "SELECT count(*) FROM segments WHERE scope = ? AND session != '' AND documents"
    return int(db.execute(query, (scope,)).fetchone()[0])


def sessions_with_prefix(db: Connection, scope: int, prefix: str) -> list[str]:
    """Returns at most two session ids, which is enough to see whether the prefix is ambiguous."""
    query = """SELECT id FROM segments WHERE scope = ? AND id >= ? AND id < ? AND session != ''
               AND documents ORDER BY id LIMIT 2"""
    return [id for (id,) in db.execute(query, (scope, prefix, prefix + LAST_CHARACTER))]


def changed_in_scope(db: Connection, scope: int, position: int) -> list[int]:
    """Returns the numbers of the segments that changed after a position in the log."""
    query = "SELECT number FROM segments WHERE changed > ? AND +scope = ?"
    return [number for (number,) in db.execute(query, (position, scope))]


def scope_number(db: Connection, name: str, time: int) -> int:
    """Returns the scope's number, and creates the scope if it is new."""
    found = db.execute("SELECT number FROM scopes WHERE name = ?", (name,)).fetchone()
    insert = "INSERT INTO scopes (name, created) VALUES (?, ?) RETURNING number"
    return int((found or db.execute(insert, (name, time)).fetchone())[0])


def next_row_id(db: Connection, scope: int, id: str, provider: str, session: str) -> int:
    """Assigns the segment's next row id, and creates the segment if it is new."""
    number, size = db.execute(
        """INSERT INTO segments (scope, id, provider, session, size) VALUES (?, ?, ?, ?, 1)
           ON CONFLICT DO UPDATE SET size = size + 1 RETURNING number, size""",
        (scope, id, provider, session),
    ).fetchone()
    return row_ids(number)[0] + int(size) - 1


def session_of(db: Connection, segment: int) -> str:
    (session,) = db.execute("SELECT session FROM segments WHERE number = ?", (segment,)).fetchone()
    return str(session)


def last_change(db: Connection, segment: int) -> int:
    (changed,) = db.execute("SELECT changed FROM segments WHERE number = ?", (segment,)).fetchone()
    return int(changed)


def add_to_scope(db: Connection, scope: int, documents: int, passages: int, terms: int) -> None:
    """Adds to a scope's counts. The numbers may be negative."""
    update = """UPDATE scopes SET documents = documents + ?, passages = passages + ?,
                terms = terms + ? WHERE number = ?"""
    db.execute(update, (documents, passages, terms, scope))


def add_to_segment(db: Connection, segment: int, documents: int, terms: int) -> None:
    """Adds to a segment's counts. The numbers may be negative."""
    update = """UPDATE segments SET documents = documents + ?, terms = terms + ? WHERE number = ?
                RETURNING scope, documents"""
    scope, total = db.execute(update, (documents, terms, segment)).fetchone()
    if change := bool(total) - bool(total - documents):  # It became empty, or stopped being so.
        db.execute("UPDATE scopes SET segments = segments + ? WHERE number = ?", (change, scope))


def touch(db: Connection, row_id: int, position: int) -> None:
    """Records that the event at `position` changed the document's segment and page."""
    segment = segment_of(row_id)
    db.execute("UPDATE segments SET changed = ? WHERE number = ?", (position, segment))
    if page := (row_id - summary_row_id(segment)) // PAGE_PLACES:
        db.execute("REPLACE INTO later_pages VALUES (?, ?, ?)", (segment, page, position))


def changed_since(db: Connection, position: int = 0, limit: int = -1) -> list[tuple[int, Page]]:
    """Returns the pages that changed after a position, each with the position of its last change.

    They are in that order. Pages that changed together are all returned, even beyond `limit`.
    """
    query = "SELECT changed FROM pages WHERE changed > ? ORDER BY changed LIMIT ?"
    if not (changes := db.execute(query, (position, limit)).fetchall()):
        return []
    rows = db.execute(
        """SELECT pages.changed, segment, page, name, id, provider, session
           FROM pages CROSS JOIN segments ON segments.number = segment
           CROSS JOIN scopes ON scopes.number = scope
           WHERE pages.changed > ? AND pages.changed <= ? ORDER BY pages.changed""",
        (position, *changes[-1]),
    )
    return [(changed, Page(*page)) for changed, *page in rows]
