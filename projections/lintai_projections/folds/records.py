"""Enriched records: each document's passages and terms, and the live counts that BM25 needs."""

import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from msgspec import Struct, field
from msgspec.structs import astuple

from lintai_projections.folds import segments
from lintai_projections.folds.documents import Document, Voice
from lintai_projections.language.passages import split
from lintai_projections.language.terms import packed_terms, term_id

# `passages` holds the number of terms in each, and `terms` their ids, as 32-bit numbers.
SCHEMA = """
CREATE TABLE records (
    row_id INTEGER PRIMARY KEY, scope INTEGER, changed INTEGER, at INTEGER, traits INTEGER,
    speaker TEXT, passages BLOB, terms BLOB
);
CREATE INDEX records_by_change ON records (changed, scope);
CREATE TABLE speakers (scope INTEGER, name TEXT, PRIMARY KEY (scope, name)) WITHOUT ROWID;
CREATE TABLE term_counts (key INTEGER PRIMARY KEY, documents INTEGER);
"""
ID_BYTES = 4
# What ranking needs to know of a document without reading it.
IS_MESSAGE, BY_ASSISTANT, ASKS, IS_PINNED, IS_REWOUND, IS_NOTE = 1, 2, 4, 8, 16, 32
# A question this near the end of a message is what the next one answers.
QUESTION_CHARS = 200
# Each takes about 200 bytes until it is written, and a large batch can hold millions.
MAX_TALLIED_TERMS = 100_000


class Tally(Struct):
    """Changes to one scope's counts. They are summed over a batch and written once."""

    documents: int = 0
    passages: int = 0
    terms: int = 0
    added: Counter[int] = field(default_factory=Counter)
    removed: Counter[int] = field(default_factory=Counter)


class Passage(Struct, frozen=True):
    """What is indexed, ranked and shown: a piece of a document that can be read by itself."""

    part: int  # Which of the document's parts it is from.
    voice: Voice
    start: int
    end: int
    text: str


def passages(document: Document) -> list[Passage]:
    content = document.content
    return [
        Passage(number, part.voice, span.start, span.end, span.text(content))
        for number, part in enumerate(document.parts)
        for start, end in _stretches(document, number)
        for span in split(content, start, end)
    ]


def _stretches(document: Document, number: int) -> list[tuple[int, int]]:
    """A turn's final answer begins a passage, apart from what was said on the way to it."""
    _, start, end = astuple(document.parts[number])
    answer = start + document.answer_at
    is_divided = number == len(document.origins) and start < answer < end
    return [(start, answer), (answer, end)] if is_divided else [(start, end)]


class RecordWriter:
    """Writes the records of one batch. `finish` brings the counts up to date."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._tallies: defaultdict[int, Tally] = defaultdict(Tally)
        self._segment_terms: Counter[int] = Counter()

    def put(self, scope: int, document: Document) -> None:
        old = self._db.execute(
            "SELECT passages, terms FROM records WHERE row_id = ?", (document.row_id,)
        ).fetchone()
        if old:
            self._count(scope, document, old[0], old[1], -1)
        chunks = [packed_terms(passage.text) for passage in passages(document)]
        packed = array("I", [len(ids) // ID_BYTES for ids in chunks]).tobytes(), b"".join(chunks)
        facts = (document.changed, document.at, _traits(document), document.speaker)
        self._db.execute(
            "REPLACE INTO records VALUES (?,?,?,?,?,?,?,?)",
            (document.row_id, scope, *facts, *packed),
        )
        if document.speaker:
            self._db.execute("REPLACE INTO speakers VALUES (?, ?)", (scope, document.speaker))
        self._count(scope, document, *packed, 1)
        if len(self._tallies[scope].added) > MAX_TALLIED_TERMS:
            RecordWriter.finish(self)
            self._tallies.clear()
            self._segment_terms.clear()

    def finish(self) -> None:
        db = self._db
        for scope, tally in self._tallies.items():
            tally.added.subtract(tally.removed)
            rows = sorted((_term_key(scope, term), n) for term, n in tally.added.items() if n)
            db.executemany(
                """INSERT INTO term_counts VALUES (?, ?)
                   ON CONFLICT DO UPDATE SET documents = documents + excluded.documents""",
                rows,
            )
            db.executemany(
                "DELETE FROM term_counts WHERE key = ? AND documents = 0",
                [(key,) for key, change in rows if change < 0],
            )
            db.execute(
                """UPDATE scopes SET documents = documents + ?, passages = passages + ?,
                   terms = terms + ? WHERE number = ?""",
                (tally.documents, tally.passages, tally.terms, scope),
            )
        db.executemany(
            "UPDATE segments SET terms = terms + ? WHERE number = ?",
            [(change, segment) for segment, change in self._segment_terms.items()],
        )

    def _count(self, scope: int, document: Document, shape: bytes, ids: bytes, sign: int) -> None:
        tally = self._tallies[scope]
        length = len(ids) // ID_BYTES
        tally.documents += sign
        tally.passages += sign * len(shape) // ID_BYTES
        tally.terms += sign * length
        (tally.added if sign > 0 else tally.removed).update(set(memoryview(ids).cast("I")))
        self._segment_terms[segments.segment_of(document.row_id)] += sign * length


def holders(
    db: Connection, row_ids: Iterable[int], ids: set[int]
) -> Iterator[tuple[int, set[int]]]:
    """Those of the row_ids whose records hold any of the term ids, with the ids that they hold."""
    query = "SELECT row_id, terms FROM json_each(?) CROSS JOIN records ON row_id = value"
    for row_id, packed in db.execute(query, (json.dumps(sorted(row_ids)),)):
        if held := ids.intersection(memoryview(packed).cast("I")):
            yield row_id, held


def latest_row_ids(db: Connection, segment: int, limit: int) -> list[int]:
    query = "SELECT row_id FROM records WHERE row_id BETWEEN ? AND ? ORDER BY row_id DESC LIMIT ?"
    return [row_id for (row_id,) in db.execute(query, (*segments.row_ids(segment), limit))]


def changed_since(db: Connection, position: int) -> dict[int, list[int]]:
    """Returns the row ids of the records that changed after a position in the log, by scope."""
    changed: dict[int, list[int]] = {}
    query = "SELECT scope, row_id FROM records WHERE changed > ?"
    for scope, row_id in db.execute(query, (position,)):
        changed.setdefault(scope, []).append(row_id)
    return changed


def document_counts(db: Connection, scope: int, terms: Iterable[str]) -> dict[str, int]:
    """Returns how many documents contain each term. Terms that no document has are left out."""
    keys = {_term_key(scope, term_id(term)): term for term in terms}
    query = "SELECT value, documents FROM json_each(?) JOIN term_counts t ON t.key = value"
    return {keys[key]: count for key, count in db.execute(query, (json.dumps(list(keys)),))}


def speakers(db: Connection, scope: int) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM speakers WHERE scope = ?", (scope,))]


def _traits(document: Document) -> int:
    traits = 0
    if document.concept == "message":
        traits |= IS_MESSAGE
        # Two named people are peers, whichever of them was given the assistant's role.
        traits |= BY_ASSISTANT * (document.parts[0].voice == "assistant" and not document.speaker)
        traits |= ASKS * ("?" in document.content[-QUESTION_CHARS:])
    traits |= IS_NOTE * (document.concept in ("note", "decision"))
    traits |= IS_REWOUND * document.rewound
    return traits | IS_PINNED * document.pinned


def _term_key(scope: int, term: int) -> int:
    return scope << 32 | term
