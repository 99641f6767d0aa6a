"""Where each record's vectors are stored, and bulk reads of records with those places.

`vectors.py` fills the tables. They are declared here so that folding does not import numpy.
The bulk reads return plain tuples, because their callers transpose them into numpy columns.
"""

import json
from collections.abc import Iterable, Iterator
from sqlite3 import Connection

from lintai_projections.folds.projection import Erased, Projection
from lintai_projections.folds.records import ID_BYTES
from lintai_projections.folds.segments import PLACE_BITS

# The expiry time of a document that does not expire.
NEVER = 1 << 62
# Row id, time, traits, the number of terms in the whole segment, first vector, number of vectors,
# number of passages; then the speaker, the packed passage lengths and the packed term ids.
CandidateRow = tuple[int, int, int, int, int, int, int, str, bytes, bytes]
# The same, with the segment's number in place of its terms, and the expiry time before the speaker.
TenantRow = tuple[int, int, int, int, int, int, int, int, str, bytes, bytes]

_TENANT_ROWS = f"""
    SELECT row_id, records.at, traits, row_id >> {PLACE_BITS}, coalesce(first, 0),
           coalesce(count, 0), length(passages) / {ID_BYTES}, coalesce(expires, {NEVER}),
           speaker, passages, terms
    FROM documents CROSS JOIN records USING (row_id) LEFT JOIN vector_rows USING (row_id)"""


class VectorRows(Projection):
    schema = """
    CREATE TABLE vector_rows (row_id INTEGER PRIMARY KEY, first INTEGER, count INTEGER);
    CREATE TABLE vector_files (scope INTEGER PRIMARY KEY, rows, dimensions, embedder, checksum);
    """

    def remove_document(self, erased: Erased) -> None:
        self.db.execute("DELETE FROM vector_rows WHERE row_id = ?", (erased.row_id,))


def candidate_rows(db: Connection, scope: int, row_ids: Iterable[int]) -> list[CandidateRow]:
    """Returns the rows in the order of their row ids. Row ids of other scopes are ignored."""
    return db.execute(
        f"""SELECT value, at, traits, segments.terms, coalesce(first, 0), coalesce(count, 0),
                   length(passages) / {ID_BYTES}, speaker, passages, records.terms
            FROM json_each(?) CROSS JOIN records ON records.row_id = value
            CROSS JOIN segments ON number = value >> {PLACE_BITS}
            LEFT JOIN vector_rows ON vector_rows.row_id = value WHERE records.scope = ?""",
        (json.dumps(sorted(row_ids)), scope),
    ).fetchall()


def tenant_rows(db: Connection, scope: int) -> Iterator[TenantRow]:
    return db.execute(f"{_TENANT_ROWS} WHERE documents.scope = ?", (scope,))


def tenant_rows_at(db: Connection, row_ids: list[int]) -> Iterator[TenantRow]:
    query = f"{_TENANT_ROWS} WHERE row_id IN (SELECT value FROM json_each(?))"
    return db.execute(query, (json.dumps(row_ids),))
