"""Claims: the lines of a document that state a decision, a dead end or a fact."""

from sqlite3 import Connection

import msgspec
from msgspec import Struct

from lintai_projections import segments
from lintai_projections.documents import Document
from lintai_projections.statements import prose
from lintai_projections.statements.reading import Statement
from lintai_projections.text.lines import checksum

SCHEMA = """
CREATE TABLE claims (
    slot INTEGER, line INTEGER, place INTEGER, kind TEXT, voice TEXT, text TEXT, statement BLOB,
    PRIMARY KEY (slot, line)
) WITHOUT ROWID;
CREATE INDEX claims_by_kind ON claims (kind, slot, place) WHERE kind != 'fact';
CREATE INDEX claims_by_users ON claims (slot) WHERE kind = 'decision' AND voice = 'user';
"""
_COLUMNS = "slot, line, kind, voice, text, statement"
_encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Statement).decode


class Claim(Struct, frozen=True):
    slot: int
    line: int  # Checksum of `text`.
    kind: str  # "decision", "dead-end" or "fact".
    voice: str
    text: str  # One whole line, as `split_lines` gives it.
    statement: Statement = msgspec.field(default_factory=Statement)


def fold(db: Connection, document: Document) -> list[Claim]:
    """Replaces the document's claims, and returns them."""
    slot = document.slot
    db.execute("DELETE FROM claims WHERE slot = ?", (slot,))
    if document.rewound or document.subagent:
        return []
    parts = [
        (part.voice, document.content[part.start : part.end])
        for part in document.parts
        if part.voice in ("user", "assistant")
    ]
    genre = prose.CHAT if document.speaker and document.concept == "message" else document.concept
    found = prose.find(parts, genre, lambda: _subject_before(db, slot))
    lines = {checksum(line.text): line for line in found}
    claims = [Claim(slot, key, f.kind, f.voice, f.text, f.said) for key, f in lines.items()]
    db.executemany(
        "INSERT INTO claims VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (slot, claim.line, place, claim.kind, claim.voice, claim.text, _encode(claim.statement))
            for place, claim in enumerate(claims)
        ],
    )
    return claims


def of_document(db: Connection, slot: int) -> list[Claim]:
    return _select(db, "slot = ? ORDER BY place", slot)


def latest(db: Connection, segment: int, kind: str, limit: int) -> list[Claim]:
    """The segment's last decisions or dead ends, oldest first."""
    where = """slot BETWEEN ? AND ? AND kind = ? AND kind != 'fact'
               ORDER BY slot DESC, place DESC LIMIT ?"""
    return _select(db, where, *segments.slots(segment), kind, limit)[::-1]


def users_decisions(db: Connection, scope: int, limit: int) -> list[Claim]:
    """Those of the sessions that began last, newest first."""
    where = """kind = 'decision' AND voice = 'user'
               AND (SELECT scope FROM documents d WHERE d.slot = claims.slot) = ?"""
    return _select(db, f"{where} ORDER BY slot DESC LIMIT ?", scope, limit)


def _select(db: Connection, where: str, *values: object) -> list[Claim]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM claims WHERE {where}", values)
    return [
        Claim(slot, line, kind, voice, text, decode(statement))
        for slot, line, kind, voice, text, statement in rows
    ]


def _subject_before(db: Connection, slot: int) -> list[str]:
    """What the turn before was about."""
    terms = (term for claim in of_document(db, slot - 1) for term in claim.statement.subject)
    return list(dict.fromkeys(terms))
