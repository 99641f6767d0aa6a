"""The `documents` table and its queries. A document is one captured turn or added memory.

The table holds the most complete revision of each document. `revisions.py` fills it.
"""

import json
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import Any, Literal

import msgspec

from lintai_events.bodies import (
    Commit,
    Failure,
    Naming,
    Origin,
    PullRequest,
    Stamp,
)
from lintai_events.value import Value
from lintai_projections.folds import segments

SCHEMA = f"""
CREATE TABLE documents (
    row_id INTEGER PRIMARY KEY, scope INTEGER, id TEXT, concept TEXT, at INTEGER, follows TEXT,
    pinned INTEGER, source TEXT, expires INTEGER, document BLOB, UNIQUE (id, scope)
);
CREATE INDEX documents_by_time ON documents (scope, at);
CREATE INDEX documents_by_segment ON documents (row_id >> {segments.PLACE_BITS}, at);
CREATE INDEX documents_by_concept ON documents (scope, concept, at);
CREATE INDEX documents_by_source ON documents (scope, source);
CREATE INDEX documents_pinned ON documents (scope, at) WHERE pinned;
CREATE INDEX documents_expiring ON documents (scope, expires) WHERE expires NOT NULL;
CREATE INDEX documents_by_parent ON documents (follows) WHERE follows != '';
-- The row ids of the documents whose text is erased. No other document may take them.
CREATE TABLE reserved_rows (
    id TEXT, scope INTEGER, row_id INTEGER, PRIMARY KEY (id, scope)
) WITHOUT ROWID;
"""
SUMMARY = "session-summary"
# "other" is text in a request that is not the user's own words, such as a paste.
Voice = Literal["user", "assistant", "other", "facts"]


class Part(Value, frozen=True, array_like=True, kw_only=False):
    """A span of a document's content, without its label, and who it comes from."""

    voice: Voice
    start: int
    end: int


class Document(Value, frozen=True, kw_only=True):
    id: str
    concept: str
    content: str
    parts: tuple[Part, ...]
    at: int  # When it was said.
    ingested: int
    changed: int  # Position of the last event that changed it.
    row_id: int = 0
    scope: str = ""
    provider: str = ""
    session: str = ""
    source: str = ""
    speaker: str = ""
    subagent: str = ""
    title: str = ""
    origins: tuple[Origin, ...] = ()  # One for each of a turn's first parts, which are its request.
    paths: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    commits: tuple[Commit, ...] = ()
    pull_requests: tuple[PullRequest, ...] = ()
    tickets: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    stamp: Stamp = Stamp()
    extent: int = 0
    capture_version: int = 0
    answer_at: int = 0  # Where in its result the final answer begins.
    rewound: bool = False  # The user went back to before this turn and took another way.
    pinned: bool = False
    superseded_by: str = ""
    metadata: dict[str, Any] = {}
    naming: Naming | None = None
    expires: int | None = None
    author: str = ""

    @property
    def group_id(self) -> str:
        return self.session or self.id

    @property
    def is_turn(self) -> bool:
        return self.concept in ("outcome", "checkpoint")

    def labels(self) -> list[str]:
        """Returns the label of each part, such as "Request"."""
        starts = (0, *(part.end for part in self.parts))
        spans = zip(starts, self.parts, strict=False)
        return [self.content[start : part.start].strip(": \n") for start, part in spans]

    def said_by(self, voice: Voice) -> str:
        return "\n".join(self.content[p.start : p.end] for p in self.parts if p.voice == voice)

    def final_answer(self) -> str:
        """Returns a turn's result without the prose that came before its last tool call."""
        results = (p for p, at in zip(self.parts, self.labels(), strict=True) if at == "Result")
        return "".join(self.content[part.start + self.answer_at : part.end] for part in results)


class Key(msgspec.Struct, frozen=True):
    """A document's id, row id and time, which can be read without decoding the document."""

    id: str
    row_id: int
    at: int


class Ordinal(msgspec.Struct, frozen=True):
    number: int  # Counted from 1.
    out_of: int


_SEGMENT = f"row_id >> {segments.PLACE_BITS}"
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Document).decode


def compose(sections: list[tuple[str, Voice, str]], gap: str) -> tuple[str, tuple[Part, ...]]:
    """Joins labelled sections into a document's content and parts. Empty ones are left out."""
    content, parts = "", []
    for label, voice, text in sections:
        if text:
            content += f"{gap if content else ''}{label}: "
            parts.append(Part(voice, len(content), len(content) + len(text)))
            content += text
    return content, tuple(parts)


def store(db: Connection, scope: int, document: Document, follows: str = "") -> None:
    columns = (document.row_id, scope, document.id, document.concept, document.at, follows)
    row = (*columns, document.pinned, document.source, document.expires, _encode(document))
    db.execute("REPLACE INTO documents VALUES (?,?,?,?,?,?,?,?,?,?)", row)


def update(db: Connection, document: Document) -> None:
    row = (document.pinned, _encode(document), document.row_id)
    db.execute("UPDATE documents SET pinned = ?, document = ? WHERE row_id = ?", row)


def delete(db: Connection, row_id: int) -> bool:
    """Returns whether there was such a document."""
    return bool(db.execute("DELETE FROM documents WHERE row_id = ?", (row_id,)).rowcount)


def exists(db: Connection, row_id: int) -> bool:
    return bool(_row_ids(db, "row_id = ?", row_id))


def reserve(db: Connection, scope: int, id: str, row_id: int) -> None:
    db.execute("INSERT INTO reserved_rows VALUES (?, ?, ?)", (id, scope, row_id))


def release(db: Connection, scope: int, id: str) -> None:
    db.execute("DELETE FROM reserved_rows WHERE id = ? AND scope = ?", (id, scope))


def reserved_row_id(db: Connection, scope: int, id: str) -> int | None:
    query = "SELECT row_id FROM reserved_rows WHERE id = ? AND scope = ?"
    found = db.execute(query, (id, scope)).fetchone()
    return int(found[0]) if found else None


def failure_line(failure: Failure) -> str:
    line = f"`{failure.command}` -> {failure.error}"
    if failure.passed_as:
        return f"{line} (passed as `{failure.passed_as}`)"
    return f"{line} (passed later)" if failure.resolved else line


def decoded(rows: Iterable[tuple[bytes]]) -> Iterator[Document]:
    """Decodes the rows of a query that selects only the `document` column."""
    return (_decode(document) for (document,) in rows)


def _select(db: Connection, where: str, *values: object) -> Iterator[Document]:
    return decoded(db.execute(f"SELECT document FROM documents WHERE {where}", values))


def _row_ids(db: Connection, where: str, *values: object) -> list[int]:
    rows = db.execute(f"SELECT row_id FROM documents WHERE {where}", values)
    return [row_id for (row_id,) in rows]


# Queries by id


def find(db: Connection, scope: int, id: str) -> Document | None:
    return next(_select(db, "id = ? AND scope = ?", id, scope), None)


def find_source(db: Connection, scope: int, id: str) -> Document | None:
    """Like `find`, but never returns a summary, which no event can change."""
    document = find(db, scope, id)
    return document if document and document.concept != SUMMARY else None


def find_key(db: Connection, scope: int, id: str) -> Key | None:
    """Like `find`, but without decoding the document."""
    return next(iter(_keys(db, "id = ? AND scope = ?", id, scope)), None)


def find_in_every_scope(db: Connection, id: str) -> Iterator[Document]:
    return _select(db, "id = ?", id)


def with_id_prefix(db: Connection, scope: int, prefix: str) -> list[Document]:
    """Returns at most two documents, which is enough to see whether the prefix is ambiguous."""
    # Ids are hexadecimal, so "g" sorts after every digit.
    return list(_select(db, "id >= ?1 AND id < ?1 || 'g' AND +scope = ?2 LIMIT 2", prefix, scope))


def at_row_id(db: Connection, row_id: int) -> Document | None:
    return next(_select(db, "row_id = ?", row_id), None)


def at_row_ids(db: Connection, row_ids: list[int]) -> Iterator[Document | None]:
    """Yields one value for each row id, in order. None stands for an erased document."""
    query = "SELECT document FROM json_each(?) LEFT JOIN documents ON row_id = value ORDER BY key"
    rows = db.execute(query, (json.dumps(row_ids),))
    return (_decode(packed) if packed else None for (packed,) in rows)


# Queries within a segment


def in_row_range(db: Connection, first: int, last: int) -> Iterator[Document]:
    return _select(db, "row_id BETWEEN ? AND ? ORDER BY row_id", first, last)


def of_segment(db: Connection, segment: int) -> Iterator[Document]:
    """Yields a segment's documents in the order of capture, without its summary."""
    return in_row_range(db, *segments.row_ids(segment))


def of_segment_by_time(db: Connection, segment: int, newest_first: bool) -> Iterator[Document]:
    """Yields a segment's documents, including its summary."""
    order = "DESC" if newest_first else "ASC"
    return _select(db, f"{_SEGMENT} = ? ORDER BY at {order}, row_id {order}", segment)


def row_ids_by_time(db: Connection, segment: int) -> list[int]:
    """Returns the row ids of a segment's documents, oldest first, without its summary."""
    return _row_ids(db, "row_id BETWEEN ? AND ? ORDER BY at, row_id", *segments.row_ids(segment))


def ordinal(db: Connection, row_id: int) -> Ordinal:
    """Returns where a document stands in its segment, in the order of capture."""
    query = "SELECT total(row_id <= ?), count(*) FROM documents WHERE row_id BETWEEN ? AND ?"
    bounds = segments.row_ids(segments.segment_of(row_id))
    number, size = db.execute(query, (row_id, *bounds)).fetchone()
    return Ordinal(int(number), size)


def neighbour_id(db: Connection, document: Document, later: bool) -> str | None:
    """Returns the id of the document just after or just before this one in its segment, by time."""
    comparison, order = (">", "ASC") if later else ("<", "DESC")
    query = f"""SELECT id FROM documents INDEXED BY documents_by_segment
                WHERE {_SEGMENT} = ? AND (at, row_id) {comparison} (?, ?)
                AND concept != '{SUMMARY}' ORDER BY at {order}, row_id {order} LIMIT 1"""
    values = (segments.segment_of(document.row_id), document.at, document.row_id)
    found = db.execute(query, values).fetchone()
    return str(found[0]) if found else None


def earlier_sibling(db: Connection, turn: Document, follows: str) -> int | None:
    """Returns the row id of an earlier turn of the conversation that has the same predecessor."""
    if not follows:
        return None
    first, _ = segments.row_ids(segments.segment_of(turn.row_id))
    (sibling,) = db.execute(
        """SELECT max(row_id) FROM documents INDEXED BY documents_by_parent
           WHERE follows = ? AND follows != '' AND row_id BETWEEN ? AND ? AND at <= ?""",
        (follows, first, turn.row_id, turn.at),
    ).fetchone()
    return None if sibling is None else int(sibling)


def leading_up_to(db: Connection, first: int, turn: Document) -> Iterator[Document]:
    """Yields the documents from the row id `first` up to, but not including, `turn`."""
    # Row ids follow the order of capture, and the newest turn is captured ahead of a long backlog.
    # So the times are compared as well.
    in_time = "+at BETWEEN (SELECT at FROM documents WHERE row_id = ?1) AND ?3"
    return _select(db, f"row_id BETWEEN ?1 AND ?2 AND {in_time}", first, turn.row_id - 1, turn.at)


# Queries within a scope


def of_scope(db: Connection, scope: int) -> Iterator[Document]:
    """Yields all of a scope's documents, including summaries, in the order of their row ids."""
    return _select(db, "+scope = ? ORDER BY row_id", scope)


def row_ids_of_scope(db: Connection, scope: int) -> list[int]:
    return _row_ids(db, "scope = ?", scope)


def keys_of_scope(db: Connection, scope: int) -> list[Key]:
    return _keys(db, "scope = ?", scope)


def expired_keys(db: Connection, scope: int, now: int) -> list[Key]:
    return _keys(db, "scope = ? AND expires <= ?", scope, now)


def _keys(db: Connection, where: str, *values: object) -> list[Key]:
    rows = db.execute(f"SELECT id, row_id, at FROM documents WHERE {where}", values)
    return [Key(*row) for row in rows]


def latest(db: Connection, scope: int, limit: int) -> Iterator[Document]:
    return _select(db, "scope = ? ORDER BY at DESC LIMIT ?", scope, limit)


def latest_row_ids_between(
    db: Connection, scope: int, start: int, end: int, limit: int
) -> list[int]:
    where = "scope = ? AND at BETWEEN ? AND ? ORDER BY at DESC LIMIT ?"
    return _row_ids(db, where, scope, start, end, limit)


def row_ids_of_source(db: Connection, scope: int, prefix: str) -> list[int]:
    where = "scope = ? AND source >= ? AND source < ?"
    return _row_ids(db, where, scope, prefix, prefix + segments.LAST_CHARACTER)


def pinned(db: Connection, scope: int, limit: int = -1) -> Iterator[Document]:
    """Yields the pinned documents, newest first."""
    return _select(db, "scope = ? AND pinned ORDER BY at DESC LIMIT ?", scope, limit)


def count_pinned(db: Connection, scope: int) -> int:
    query = "SELECT count(*) FROM documents WHERE scope = ? AND pinned"
    return int(db.execute(query, (scope,)).fetchone()[0])


def latest_unpinned(db: Connection, scope: int, concept: str, limit: int) -> Iterator[Document]:
    where = "scope = ? AND concept = ? AND NOT pinned ORDER BY at DESC, row_id DESC LIMIT ?"
    return _select(db, where, scope, concept, limit)


def note_row_ids(db: Connection, scope: int, limit: int) -> list[int]:
    query = """SELECT row_id FROM documents WHERE scope = ?
               AND concept IN ('note', 'decision', 'edit') LIMIT ?"""
    return [row_id for (row_id,) in db.execute(query, (scope, limit))]


def unpinned_before(db: Connection, scope: int, time: int) -> Iterator[Document]:
    where = f"scope = ? AND at < ? AND NOT pinned AND concept != '{SUMMARY}'"
    return _select(db, where, scope, time)


def notes_and_pins_containing(
    db: Connection, scope: int, text: str, latest_notes: int
) -> Iterator[Document]:
    """Yields the pins and recent notes or decisions with `text` in any field, newest first."""
    where = """row_id IN (
        SELECT * FROM (SELECT row_id FROM documents WHERE scope = ?1
                       AND concept IN ('note', 'decision') ORDER BY at DESC LIMIT ?2)
        UNION SELECT row_id FROM documents WHERE scope = ?1 AND pinned
    ) AND instr(document, CAST(?3 AS BLOB)) ORDER BY at DESC"""
    return _select(db, where, scope, latest_notes, text)


def unexpired_page(
    db: Connection,
    scope: int,
    *,
    now: int,
    source_prefix: str,
    newest_first: bool,
    limit: int,
    offset: int,
) -> Iterator[Document]:
    order = "DESC" if newest_first else "ASC"
    # Only row ids are sorted and skipped, not whole documents.
    where = f"""row_id IN (
        SELECT row_id FROM documents WHERE scope = ?1 AND (expires IS NULL OR expires > ?2)
        {"AND source >= ?3 AND source < ?4" if source_prefix else ""}
        ORDER BY {"+" if source_prefix else ""}at {order}, row_id {order} LIMIT ?5 OFFSET ?6
    ) ORDER BY at {order}, row_id {order}"""
    sources = (source_prefix, source_prefix + segments.LAST_CHARACTER)
    return _select(db, where, scope, now, *sources, limit, offset)
