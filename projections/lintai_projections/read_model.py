"""One complete set of projections, in one folder: the rows, and the index that follows them."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from math import inf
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
from lintai_projections.indexes.text_index import TextIndex

if TYPE_CHECKING:  # These bring numpy, which most hooks do without.
    from lintai_projections.indexes.embedder import Embedder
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
# Records that are not in the text index yet are all candidates of a search. A commit costs about
# as much as reading 3,000 of them, so commits wait for a group.
INDEX_GROUP = 48
MAX_UNINDEXED_CANDIDATES = 3000
INDEX_BATCH = 20_000
EMBED_BATCH = 1000


class ReadModel:
    """Writing needs the fold lock, unless no other process knows the folder."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        self.as_of = inf  # Events that were ingested later are left out.
        self.text = TextIndex(folder / "text")
        path = folder / ROWS
        if not create and not path.exists():
            raise Damaged(f"{path} is missing")
        self.db = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
        # After a power cut the last batches may be gone, with their checkpoint; they fold again.
        self.db.execute("PRAGMA synchronous = NORMAL")
        self.db.execute(f"PRAGMA cache_size = -{CacheSizes.pages_kb}")
        if create:
            self.db.execute("PRAGMA journal_mode = WAL")
            self.db.executescript(f"BEGIN; {_SCHEMA} COMMIT;")

    def checkpoint(self, name: str = "rows") -> int:
        row = self.db.execute("SELECT position FROM checkpoints WHERE name = ?", (name,)).fetchone()
        return int(row[0]) if row else 0

    def mark(self, name: str) -> str:
        """What a checkpoint was reached with, such as the vectors' embedder."""
        row = self.db.execute("SELECT mark FROM checkpoints WHERE name = ?", (name,)).fetchone()
        return str(row[0]) if row else ""

    def last_event(self) -> tuple[int, str]:
        """Its position and id, in one read, since another process may be folding."""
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
        """Folds the events that follow the checkpoint, and moves it, in one transaction."""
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
        """How many records wait for the text index, counted up to `limit`."""
        query = "SELECT count(*) FROM (SELECT 1 FROM records WHERE changed > ? LIMIT ?)"
        return int(self.db.execute(query, (self.checkpoint("text"), limit)).fetchone()[0])

    def index_text(self, batch: int = INDEX_BATCH) -> None:
        """Commits about `batch` of the waiting records."""
        start = self.checkpoint("text")
        end = self.batch_end(start, batch)
        rows = self.db.execute(
            "SELECT row_id, scope, terms FROM records WHERE changed > ? AND changed <= ?",
            (start, end),
        )
        self.text.write(rows, fresh=start == 0)
        self.set_checkpoint("text", end)

    @cached_property
    def vectors(self) -> Vectors:
        from lintai_projections.indexes.vectors import Vectors

        return Vectors(self.db, self.folder / "vectors")

    def lacks_vectors(self, embedder: Embedder | None) -> bool:
        if embedder is None:
            return False
        query = "SELECT 1 FROM records WHERE changed > ? LIMIT 1"
        return bool(self.db.execute(query, (self._embedded(embedder),)).fetchone())

    def embed(self, embedder: Embedder, batch: int = EMBED_BATCH) -> None:
        """Embeds about `batch` of the waiting records."""
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            if (start := self._embedded(embedder)) == 0:
                self.vectors.clear()
            end = self.batch_end(start, batch)
            self.vectors.fold(embedder, start, end)
            self.set_checkpoint("vectors", end, embedder.name)

    def index_all(self, embedder: Embedder | None) -> None:
        while self.unindexed(1):
            self.index_text()
        while embedder and self.lacks_vectors(embedder):
            self.embed(embedder)

    def _embedded(self, embedder: Embedder) -> int:
        return self.checkpoint("vectors") if self.mark("vectors") == embedder.name else 0

    def batch_end(self, start: int, batch: int) -> int:
        """The position by which `batch` more records have changed, or the last that is folded."""
        row = self.db.execute(
            "SELECT changed FROM records WHERE changed > ? ORDER BY changed LIMIT 1 OFFSET ?",
            (start, batch),
        ).fetchone()
        return int(row[0]) if row else self.checkpoint()

    def candidates(
        self, scope: int, terms: Sequence[int], limit: int
    ) -> tuple[list[int], list[int]]:
        """The row_ids that the index proposes, best first, and those that it has not seen yet."""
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
        self.text = TextIndex(self.folder / "text")  # An open one polls until it is dropped.


def _announce(change: Change, projections: list[Projection]) -> None:
    for projection in projections:
        if isinstance(change, Changed):
            projection.put_document(change.scope, change.document)
        else:
            projection.remove_document(change)
