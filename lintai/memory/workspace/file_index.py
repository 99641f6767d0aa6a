"""The index of one checkout: a single SQLite file, so that files and postings commit together.

Postings are divided into buckets by their term's id. Each write appends one row of postings, called
a run, to the buckets, and marks the previous blocks of its files as dead. `compact` merges each
bucket's runs and drops the postings of dead blocks.

Why this is not tantivy: a version on tantivy 0.27 was measured beside it, on 2,000 files. It needed
half the disk space, and about the same CPU time to build and to search. It was worse in these ways:

- A search after an edit took three times the CPU time: 90 ms against 29.
- tantivy verifies no checksum when it reads. After one zeroed sector in a small index, results were
  wrong without any error in 20 of 60 trials. Here they were in none of 150.
- Its Python API cannot force a merge. After four files in five were deleted, the index had not
  shrunk, and 11 of 20 searches differed from those of a fresh index.
- It saved only 5% of this package's lines, with none of that handled. Most of a build goes into
  redacting and analysing text in Python, so the builder processes were needed as well.
"""

import sqlite3
from array import array
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from lintai.memory.workspace.block_postings import (
    BLOCK_SHIFT,
    MAX_BLOCKS,
    TERM_SHIFT,
    Postings,
    block_numbers,
)
from lintai_projections.errors import Damaged, Unavailable

# With 20,000 files, looking up a term reads about 200 kB.
BUCKET_BITS = 9
BUCKETS = 1 << BUCKET_BITS
RUN_BITS = 32
# Each run adds about a microsecond to the lookup of a term.
MAX_RUNS = 1000
MAX_DEAD_SHARE = 0.3
WAL_BYTES = 4_000_000

_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, signature INTEGER, digest BLOB,
    first INTEGER, blocks INTEGER) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_block ON files (first) WHERE blocks > 0;
CREATE TABLE IF NOT EXISTS runs (key INTEGER PRIMARY KEY, postings BLOB);
CREATE TABLE IF NOT EXISTS buckets (one INTEGER PRIMARY KEY, checksums BLOB);
CREATE TABLE IF NOT EXISTS dead (first INTEGER PRIMARY KEY, blocks INTEGER);
CREATE TABLE IF NOT EXISTS listing (one INTEGER PRIMARY KEY, checksum INTEGER, paths BLOB);
CREATE TABLE IF NOT EXISTS counters (one INTEGER PRIMARY KEY, blocks INTEGER, runs INTEGER);
INSERT OR IGNORE INTO buckets VALUES (1, zeroblob({4 * BUCKETS}));
INSERT OR IGNORE INTO counters VALUES (1, 0, 0);
INSERT OR IGNORE INTO listing VALUES (1, -1, x'');
PRAGMA user_version = 1;
COMMIT;
"""


class Entry(NamedTuple):
    path: bytes
    signature: int
    digest: bytes
    blocks: int


class Index:
    def __init__(self, path: Path | None, wait: float) -> None:
        """Opens the index, in memory if there is no path. Writes wait `wait` seconds for a lock."""
        name = f"{path.as_uri()}?mode=rw" if path else ":memory:"
        self.db = sqlite3.connect(name, uri=True, timeout=wait, isolation_level=None)
        try:
            self.db.execute("PRAGMA synchronous = NORMAL")
            self.db.execute("PRAGMA secure_delete = FAST")
            self.db.execute(f"PRAGMA journal_size_limit = {WAL_BYTES}")
            if not self.db.execute("PRAGMA user_version").fetchone()[0]:
                self.db.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()
            raise

    def load(self, path: Path) -> None:
        """Replaces the contents with those of an index file, without writing to its folder.

        That rules out locks and the write-ahead log, so the copy may be old or damaged.
        """
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as stored:
            stored.backup(self.db)

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        with self.db:
            self.db.execute(f"BEGIN {mode}")
            yield

    # The files

    def listing(self) -> tuple[int, bytes]:
        """Returns the paths to index, after a checksum of them and of git's list of files."""
        checksum, paths = self._row("SELECT checksum, paths FROM listing")
        return checksum, paths

    def set_listing(self, checksum: int, paths: bytes) -> None:
        with self.transaction():
            self.db.execute("UPDATE listing SET checksum = ?, paths = ?", (checksum, paths))

    def sum_of_signatures(self) -> tuple[int, int]:
        count, total = self._row("SELECT count(*), coalesce(sum(signature), 0) FROM files")
        return count, total

    def signatures(self) -> dict[bytes, int]:
        return dict(self.db.execute("SELECT path, signature FROM files"))

    def entry(self, path: bytes) -> Entry | None:
        query = "SELECT path, signature, digest, blocks FROM files WHERE path = ?"
        row = self.db.execute(query, (path,)).fetchone()
        return Entry(*row) if row else None

    def counts(self) -> dict[str, int]:
        query = "SELECT total(blocks > 0), total(blocks), total(blocks = 0) FROM files"
        return dict(zip(("files", "blocks", "skipped"), map(int, self._row(query)), strict=True))

    def owner(self, block: int) -> tuple[bytes, bytes, int]:
        """Returns the path and digest of a block's file, and the block's position in the file."""
        path, digest, first = self._row(
            """SELECT path, digest, first FROM files WHERE blocks > 0 AND first <= ?
               ORDER BY first DESC LIMIT 1""",
            block,
        )
        return path, digest, block - first

    # Writing

    def put(self, changed: Sequence[Entry], postings: Postings, touched: Sequence[Entry]) -> None:
        """Replaces the blocks of the `changed` files with `postings`.

        The `touched` files have the same text as before, so only their signatures are updated.
        """
        with self.transaction():
            self.db.executemany(
                "UPDATE files SET signature = ?2 WHERE path = ?1 AND digest = ?3",
                (entry[:3] for entry in touched),
            )
            if not changed:
                return
            first, run = self._row("SELECT blocks, runs + 1 FROM counters")
            self._drop([entry.path for entry in changed])
            self._add_run(run, postings + np.uint64(first << BLOCK_SHIFT))
            for path, signature, digest, blocks in changed:
                row = path, signature, digest, first, blocks
                self.db.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", row)
                first += blocks
            if first > MAX_BLOCKS:
                raise Unavailable("the project is too large; leave out files with `exclude-paths`")
            self.db.execute("UPDATE counters SET blocks = ?, runs = ?", (first, run))

    def remove(self, paths: Sequence[bytes]) -> None:
        with self.transaction():
            self._drop(paths)

    def needs_compaction(self) -> bool:
        blocks, runs, dead = self._row(
            "SELECT blocks, runs, (SELECT total(blocks) FROM dead) FROM counters"
        )
        return bool(runs > MAX_RUNS or dead > blocks * MAX_DEAD_SHARE)

    def compact(self) -> None:
        with self.transaction():
            if not self.needs_compaction():  # Another process has just compacted it.
                return
            alive = self.alive()
            gaps = np.cumsum(~alive, dtype=np.uint64)
            checksums = array("I")
            for bucket in range(BUCKETS):
                postings, blocks = self._bucket(bucket, len(alive))
                kept = (postings - (gaps[blocks] << BLOCK_SHIFT))[alive[blocks]]
                self.db.execute("DELETE FROM runs WHERE key BETWEEN ? AND ?", _keys_of(bucket))
                checksums.append(self._insert(bucket, 0, kept, 0))
            self.db.execute("UPDATE buckets SET checksums = ?", (checksums,))
            files = self.db.execute("SELECT first, path FROM files WHERE blocks > 0").fetchall()
            moved = ((first - int(gaps[first]), path) for first, path in files)
            self.db.executemany("UPDATE files SET first = ? WHERE path = ?", moved)
            self.db.execute("DELETE FROM dead")
            self.db.execute("UPDATE counters SET blocks = ?, runs = 0", (int(alive.sum()),))

    def _drop(self, paths: Sequence[bytes]) -> None:
        for statement in (
            "INSERT INTO dead SELECT first, blocks FROM files WHERE path = ? AND blocks > 0",
            "DELETE FROM files WHERE path = ?",
        ):
            self.db.executemany(statement, zip(paths))

    def _add_run(self, run: int, postings: Postings) -> None:
        buckets = np.arange(BUCKETS + 1, dtype=np.uint64)
        edges = np.searchsorted(postings >> 64 - BUCKET_BITS, buckets).tolist()
        checksums = self._checksums()
        for bucket, (start, end) in enumerate(pairwise(edges)):
            checksums[bucket] = self._insert(bucket, run, postings[start:end], checksums[bucket])
        self.db.execute("UPDATE buckets SET checksums = ?", (checksums,))

    def _insert(self, bucket: int, run: int, postings: Postings, checksum: int) -> int:
        """Appends a run to a bucket that has the given checksum, and returns the new checksum."""
        if packed := postings.tobytes():
            self.db.execute("INSERT INTO runs VALUES (?, ?)", (bucket << RUN_BITS | run, packed))
        return crc32(packed, checksum)

    # Reading. The caller opens one transaction around all of these calls.

    def alive(self) -> NDArray[np.bool_]:
        """Returns, for each block number, whether the block still belongs to a file."""
        alive = np.ones(self._row("SELECT blocks FROM counters")[0], bool)
        for first, blocks in self.db.execute("SELECT first, blocks FROM dead"):
            alive[first : first + blocks] = False
        if alive.sum() != self._row("SELECT total(blocks) FROM files")[0]:
            raise Damaged("the workspace index has lost track of some files")
        return alive

    def postings(self, term: int, alive: NDArray[np.bool_]) -> Postings:
        postings, blocks = self._bucket(term >> TERM_SHIFT - BUCKET_BITS, len(alive))
        found: Postings = postings[(postings >> TERM_SHIFT == term) & alive[blocks]]
        return found

    def _bucket(self, bucket: int, limit: int) -> tuple[Postings, NDArray[np.int64]]:
        query = """SELECT CAST(coalesce(postings, x'') AS BLOB) FROM runs
                   WHERE key BETWEEN ? AND ? ORDER BY key"""
        packed = b"".join(run for (run,) in self.db.execute(query, _keys_of(bucket)))
        # SQLite notices neither damage inside a long value nor rows that damage has wiped out.
        if crc32(packed) != self._checksums()[bucket]:
            raise Damaged("the workspace index fails its checksum")
        postings = np.frombuffer(packed, np.uint64)
        blocks = block_numbers(postings)
        if blocks.max(initial=-1) >= limit:
            raise Damaged("the workspace index refers to an unknown block")
        return postings, blocks

    def _checksums(self) -> "array[int]":
        """Returns, for each bucket, the CRC-32 of all its runs in order."""
        query = "SELECT CAST(checksums AS BLOB) FROM buckets WHERE length(checksums) = ?"
        return array("I", self._row(query, 4 * BUCKETS)[0])

    def _row(self, query: str, *parameters: object) -> sqlite3.Row:
        row: sqlite3.Row | None = self.db.execute(query, parameters).fetchone()
        if row is None:
            raise Damaged("the workspace index lacks a row")
        return row


def _keys_of(bucket: int) -> tuple[int, int]:
    return bucket << RUN_BITS, (bucket + 1 << RUN_BITS) - 1
