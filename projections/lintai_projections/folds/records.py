"""A record is a document's passages and terms. This fold also keeps the counts that BM25 needs."""

import json
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from msgspec import Struct, field
from msgspec.structs import astuple

from lintai_projections.folds import segments
from lintai_projections.folds.documents import Document, Voice
from lintai_projections.folds.projection import Erased, Projection
from lintai_projections.language.passages import split
from lintai_projections.language.terms import packed_terms, term_id

# `passages` holds the number of terms in each, and `terms` their ids, as 32-bit numbers.
_SCHEMA = """
CREATE TABLE records (
    row_id INTEGER PRIMARY KEY, scope INTEGER, changed INTEGER, at INTEGER, traits INTEGER,
    speaker TEXT, passages BLOB, terms BLOB
);
CREATE INDEX records_by_change ON records (changed, scope);
CREATE TABLE speakers (
    scope INTEGER, name TEXT, documents INTEGER, PRIMARY KEY (scope, name)
) WITHOUT ROWID;
CREATE TABLE term_counts (key INTEGER PRIMARY KEY, documents INTEGER);
"""
_OR_ADD = "ON CONFLICT DO UPDATE SET documents = documents + excluded.documents"
ID_BYTES = 4
# The bits of `traits`: what ranking needs to know of a document without reading it.
IS_MESSAGE, BY_ASSISTANT, ASKS, IS_PINNED, IS_REWOUND, IS_NOTE = 1, 2, 4, 8, 16, 32
# A question this near the end of a message is what the next one answers.
QUESTION_CHARS = 200
# Each tallied term takes about 200 bytes, and a large batch can contain millions.
MAX_TALLIED_TERMS = 100_000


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
        for start, end in _spans_of_part(document, number)
        for span in split(content, start, end)
    ]


def _spans_of_part(document: Document, number: int) -> list[tuple[int, int]]:
    """Returns a part's span, split in two so that a turn's final answer begins a passage."""
    _, start, end = astuple(document.parts[number])
    answer = start + document.answer_at
    is_divided = number == len(document.origins) and start < answer < end
    return [(start, answer), (answer, end)] if is_divided else [(start, end)]


class _Tally(Struct):
    """The changes to one scope's counts. They are summed over a batch and written once."""

    documents: int = 0
    passages: int = 0
    terms: int = 0
    added_terms: Counter[int] = field(default_factory=Counter)
    removed_terms: Counter[int] = field(default_factory=Counter)
    speakers: Counter[str] = field(default_factory=Counter)
    segment_documents: Counter[int] = field(default_factory=Counter)
    segment_terms: Counter[int] = field(default_factory=Counter)


class Records(Projection):
    schema = _SCHEMA

    def __init__(self, db: Connection) -> None:
        super().__init__(db)
        self._tallies: defaultdict[int, _Tally] = defaultdict(_Tally)

    def put_document(self, scope: int, document: Document) -> None:
        self._subtract_stored(scope, document.row_id)
        chunks = [packed_terms(passage.text) for passage in passages(document)]
        lengths = array("I", [len(ids) // ID_BYTES for ids in chunks]).tobytes()
        counted = (document.speaker, lengths, b"".join(chunks))
        facts = (document.row_id, scope, document.changed, document.at, _traits(document))
        self.db.execute("REPLACE INTO records VALUES (?,?,?,?,?,?,?,?)", (*facts, *counted))
        self._count(scope, document.row_id, *counted, sign=1)
        if len(self._tallies[scope].added_terms) > MAX_TALLIED_TERMS:
            self.finish()

    def remove_document(self, erased: Erased) -> None:
        self._subtract_stored(erased.scope, erased.row_id)
        self.db.execute("DELETE FROM records WHERE row_id = ?", (erased.row_id,))
        # A message's vector includes the message before it, so the next one is embedded again.
        self.db.execute(
            f"UPDATE records SET changed = ? WHERE row_id = ? AND traits & {IS_MESSAGE}",
            (erased.position, erased.row_id + 1),
        )

    def finish(self) -> None:
        for scope, tally in self._tallies.items():
            tally.added_terms.subtract(tally.removed_terms)
            self._add_term_counts(scope, tally.added_terms)
            self._add_speaker_counts(scope, tally.speakers)
            segments.add_to_scope(self.db, scope, tally.documents, tally.passages, tally.terms)
            for segment, documents in tally.segment_documents.items():
                segments.add_to_segment(self.db, segment, documents, tally.segment_terms[segment])
        self._tallies.clear()

    def _subtract_stored(self, scope: int, row_id: int) -> None:
        query = "SELECT speaker, passages, terms FROM records WHERE row_id = ?"
        for speaker, lengths, ids in self.db.execute(query, (row_id,)).fetchall():
            self._count(scope, row_id, speaker, lengths, ids, sign=-1)

    def _count(
        self, scope: int, row_id: int, speaker: str, lengths: bytes, ids: bytes, sign: int
    ) -> None:
        """Adds a record to the tally, or subtracts it if `sign` is -1."""
        tally, segment = self._tallies[scope], segments.segment_of(row_id)
        terms = sign * len(ids) // ID_BYTES
        tally.documents += sign
        tally.passages += sign * len(lengths) // ID_BYTES
        tally.terms += terms
        distinct = set(memoryview(ids).cast("I"))
        (tally.added_terms if sign > 0 else tally.removed_terms).update(distinct)
        tally.segment_documents[segment] += sign
        tally.segment_terms[segment] += terms
        if speaker:
            tally.speakers[speaker] += sign

    def _add_term_counts(self, scope: int, changes: Counter[int]) -> None:
        rows = sorted((_term_key(scope, term), n) for term, n in changes.items() if n)
        self.db.executemany(f"INSERT INTO term_counts VALUES (?, ?) {_OR_ADD}", rows)
        self.db.executemany(
            "DELETE FROM term_counts WHERE key = ? AND documents = 0",
            [(key,) for key, change in rows if change < 0],
        )

    def _add_speaker_counts(self, scope: int, changes: Counter[str]) -> None:
        rows = [(scope, name, change) for name, change in changes.items() if change]
        self.db.executemany(f"INSERT INTO speakers VALUES (?, ?, ?) {_OR_ADD}", rows)
        self.db.executemany(
            "DELETE FROM speakers WHERE scope = ? AND name = ? AND documents = 0",
            [(scope, name) for _, name, change in rows if change < 0],
        )


def holders(
    db: Connection, row_ids: Iterable[int], ids: set[int]
) -> Iterator[tuple[int, set[int]]]:
    """Yields each row id whose record contains any of the term ids, with the ids it contains."""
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
