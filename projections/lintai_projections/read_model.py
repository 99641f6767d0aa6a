"""One complete set of projections in one folder: SQLite rows, a text index and vectors."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lintai_events.event import Event
from lintai_projections.errors import Damaged
from lintai_projections.folds.activity import Activity
from lintai_projections.folds.contexts import Contexts
from lintai_projections.folds.curation import Curation
from lintai_projections.folds.cursors import Cursors
from lintai_projections.folds.mentions import Mentions
from lintai_projections.folds.projection import Change, Changed, Projection
from lintai_projections.folds.recordings import Recordings
from lintai_projections.folds.records import Records
from lintai_projections.folds.revisions import SourceDocuments
from lintai_projections.folds.scratchpad import Scratchpad
from lintai_projections.folds.summaries import Summaries
from lintai_projections.heap import CacheSizes
from lintai_projections.indexes.ranking_rows import VectorRows

if TYPE_CHECKING:  # These import numpy or tantivy, which most hooks do not need.
    from lintai_projections.indexes.embedder import Embedder
    from lintai_projections.indexes.text_index import TextIndex
    from lintai_projections.indexes.vectors import Vectors

PROJECTIONS: tuple[type[Projection], ...] = (
    SourceDocuments,
    Curation,
    Records,
    VectorRows,
    Activity,
    Mentions,
    Summaries,
    Contexts,
    Cursors,
    Recordings,
    Scratchpad,
)
ROWS = "state.db"
_SCHEMA = """
CREATE TABLE checkpoints (name TEXT PRIMARY KEY, position INTEGER, mark TEXT) WITHOUT ROWID;
""" + "".join(projection.schema for projection in PROJECTIONS)
# A search reads every record that is not in the text index yet. A commit to the index costs about
# as much as reading 3,000 records, so records are committed in groups of at least this size.
INDEX_GROUP = 48
MAX_UNINDEXED_CANDIDATES = 3000
INDEX_BATCH = 20_000
EMBED_BATCH = 1000


class ReadModel:
    """A writer must hold the fold lock, unless no other process knows the folder."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        path = folder / ROWS
        if not create and not path.exists():
            raise Damaged(f"{path} is missing")
        self.db = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
        # A power cut may lose the last batches and their checkpoint. They are then folded again.
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute(f"PRAGMA cache_size = -{CacheSizes.pages_kb}")
        if create:
            self.db.execute("PRAGMA journal_mode = WAL")
            self.db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")

    def checkpoint(self, name: str = "rows") -> int:
        row = self.db.execute("SELECT position FROM checkpoints WHERE name = ?", (name,)).fetchone()
        return int(row[0]) if row else 0

    def mark(self, name: str) -> str:
        """Returns the text stored with a checkpoint, such as the name of the vectors' embedder."""
        row = self.db.execute("SELECT mark FROM checkpoints WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def last_event(self) -> tuple[int, str]:
        """Returns the last event's position and id in one query, as another process may fold."""
        query = "SELECT position, mark FROM checkpoints WHERE name = 'rows'"
        position, id = self.db.execute(query).fetchone() or (0, "")
        return position, id

    def set_checkpoint(self, name: str, position: int, mark: str = "") -> None:
        self.db.execute("REPLACE INTO checkpoints VALUES (?, ?, ?)", (name, position, mark))

    @contextmanager
    def snapshot(self) -> Iterator[None]:
        """Makes all queries in the block see the same rows, even while another process folds."""
        with self.db:
            self.db.execute("BEGIN")
            yield

    def verified(self) -> ReadModel:
        if self.db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise Damaged("the rows fail SQLite's check")
        return self

    def fold(self, events: Sequence[Event]) -> None:
        """Folds the events after the checkpoint and advances the checkpoint, in one transaction."""
        db = self.db
        with db:
            db.execute("BEGIN IMMEDIATE")
            projections = [projection(db) for projection in PROJECTIONS]
            for event in events:
                for projection in projections:
                    for change in projection.fold_event(event):
                        _announce(change, projections)
            for projection in projections:
                projection.finish()
            self.set_checkpoint("rows", events[-1].position, events[-1].id)

    def unindexed(self, limit: int = INDEX_GROUP) -> int:
        """Returns how many records are waiting for the text index, counted up to `limit`."""
        query = "SELECT count(*) FROM (SELECT 1 FROM records WHERE changed > ? LIMIT ?)"
        return int(self.db.execute(query, (self.checkpoint("text"), limit)).fetchone()[0])

    def is_index_far_behind(self) -> bool:
        """Returns whether so many records are waiting that a search would miss the oldest."""
        return self.unindexed(MAX_UNINDEXED_CANDIDATES) == MAX_UNINDEXED_CANDIDATES

    def index_text(self, batch: int = INDEX_BATCH) -> None:
        """Adds about `batch` of the waiting records to the text index."""
        start = self.checkpoint("text")
        end = self.batch_end(start, batch)
        rows = self.db.execute(
            "SELECT row_id, scope, terms FROM records WHERE changed > ? AND changed <= ?",
            (start, end),
        )
        self.text.write(rows, fresh=start == 0)
        self.set_checkpoint("text", end)

    @cached_property
    def text(self) -> TextIndex:
        from lintai_projections.indexes.text_index import TextIndex

        return TextIndex(self.folder / "text")

    @cached_property
    def vectors(self) -> Vectors:
        from lintai_projections.indexes.vectors import Vectors

        return Vectors(self.db, self.folder / "vectors")

    def lacks_vectors(self, embedder: Embedder | None, more_than: int = 0) -> bool:
        if embedder is None:
            return False
        query = "SELECT 1 FROM records WHERE changed > ? LIMIT 1 OFFSET ?"
        return bool(self.db.execute(query, (self._embedded(embedder), more_than)).fetchone())

    def embed(self, embedder: Embedder, batch: int = EMBED_BATCH) -> None:
        """Embeds about `batch` of the waiting records."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            if (start := self._embedded(embedder)) == 0:
                self.vectors.clear()
            end = self.batch_end(start, batch)
            self.vectors.fold(embedder, start, end)
            self.set_checkpoint("vectors", end, embedder.name)

    def embed_newest(self, embedder: Embedder, count: int) -> None:
        """Embeds the newest records ahead of a backlog. `embed` repeats that when it gets there."""
        if not self._embedded(embedder):
            self.embed(embedder, 1)  # The first batch deletes all vectors.
        query = "SELECT changed FROM records ORDER BY changed DESC LIMIT 1 OFFSET ?"
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            (older,) = self.db.execute(query, (count,)).fetchone() or (0,)
            start = max(older, self._embedded(embedder), self._embedded(embedder, "newest vectors"))
            self.vectors.fold(embedder, start, end := self.checkpoint())
            self.set_checkpoint("newest vectors", end, embedder.name)

    def index_all(self, embedder: Embedder | None) -> None:
        while self.unindexed(1):
            self.index_text()
        while embedder and self.lacks_vectors(embedder):
            self.embed(embedder)

    def _embedded(self, embedder: Embedder, name: str = "vectors") -> int:
        return self.checkpoint(name) if self.mark(name) == embedder.name else 0

    def batch_end(self, start: int, batch: int) -> int:
        """Returns the position by which `batch` more records have changed, or else the last one."""
        row = self.db.execute(
            "SELECT changed FROM records WHERE changed > ? ORDER BY changed LIMIT 1 OFFSET ?",
            (start, batch),
        ).fetchone()
        return int(row[0]) if row else self.checkpoint()

    def candidates(
        self, scope: int, terms: Sequence[int], limit: int
    ) -> tuple[list[int], list[int]]:
        """Returns the row ids that the text index proposes, best first, and the unindexed ones."""
        indexed = self.checkpoint("text")
        waiting = self.db.execute(
            """SELECT row_id FROM records INDEXED BY records_by_change
               WHERE changed > ? AND scope = ? ORDER BY changed DESC LIMIT ?""",
            (indexed, scope, MAX_UNINDEXED_CANDIDATES),
        )
        proposed = self.text.search(indexed, scope, terms, limit) if indexed and terms else []
        return proposed, [row_id for (row_id,) in waiting]

    def close(self) -> None:
        self.db.close()
        vars(self).pop("text", None)  # An open index polls until it is dropped.


def _announce(change: Change, projections: list[Projection]) -> None:
    if isinstance(change, Changed):
        for projection in projections:
            projection.put_document(change.scope, change.document)
    else:
        for projection in projections:
            projection.remove_document(change)
