"""Copies a generation without the traces that its erasures have left.

Once a tombstone is folded, the rows are those of a fold that never saw the text. Traces stay only
in SQLite's unused bytes, in the text index and in the vector files. So the copy takes the rows and
the vectors that are still in use, and starts with an empty text index.
"""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from lintai_events.bodies import DocumentAdded, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.log import Log
from lintai_projections.generations.folders import made_at
from lintai_projections.read_model import ROWS, ReadModel

_EVENT_ID = "[0-9a-f]{32}"
_SCANNED_EVENTS = 2000


def is_possible(source: ReadModel, log: Log) -> bool:
    """Returns False if one revision of a document was erased, which a fold cannot take back."""
    tombstones = log.read(made_at(source.folder), types=[Forgotten.__name__])
    query = "SELECT 1 FROM recorded_steps WHERE id = ?"
    events = {
        id
        for id in (tombstone.subject for tombstone in tombstones)
        if re.fullmatch(_EVENT_ID, id) and not source.db.execute(query, (id,)).fetchone()
    }
    position, types = 0, [TurnCaptured.__name__, DocumentAdded.__name__]
    while events and (batch := log.read(position, _SCANNED_EVENTS, types)):
        if any(event.id in events for event in batch):
            return False
        position = batch[-1].position
    return True


def write(source: ReadModel, folder: Path) -> None:
    """Writes the copy into an empty folder. Other processes may go on folding meanwhile."""
    # The path is passed as bytes, because it may not be valid UTF-8.
    source.db.execute("VACUUM INTO CAST(? AS TEXT)", (bytes(folder / ROWS),))
    with closing(sqlite3.connect(folder / ROWS, isolation_level=None)) as db:
        # The old checksums cover erased vectors, so they must not reach a journal or a free cell.
        db.execute("PRAGMA journal_mode = MEMORY")
        db.execute("PRAGMA secure_delete = ON")
        with db:
            db.execute("BEGIN")
            db.execute("DELETE FROM checkpoints WHERE name IN ('text', 'newest vectors')")
            if db.execute("SELECT 1 FROM vector_files").fetchone():
                _copy_vectors(db, source.folder, folder)
        db.execute("PRAGMA journal_mode = WAL")


def _copy_vectors(db: sqlite3.Connection, source: Path, folder: Path) -> None:
    from lintai_projections.indexes.vectors import Vectors  # This imports numpy.

    # A record that waits to be embedded again may have a vector that includes an erased message.
    db.execute(
        """DELETE FROM vector_rows WHERE row_id IN (SELECT row_id FROM records
           WHERE changed > (SELECT position FROM checkpoints WHERE name = 'vectors'))"""
    )
    Vectors(db, folder / "vectors").take_used_rows(source / "vectors")
