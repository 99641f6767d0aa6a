"""Documents' and passages' vectors, in two files per scope that are appended to and memory-mapped.

`.rows` holds the vectors as 8-bit numbers. `.signs` holds only their signs: a thirtieth of the
bytes to scan, and close enough to propose candidates. A revised document gets new rows; its old
ones stay until a rebuild or a purge, and can only make the document a candidate.

Any bytes look like valid vectors, so the database keeps a checksum of each scope's last rows. That
detects an overwritten file, or the zeros that a power cut leaves.
"""

import mmap
import os
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from lintai_projections.errors import Damaged
from lintai_projections.folds import documents, records
from lintai_projections.folds.documents import Document
from lintai_projections.indexes.embedder import Embedder, Floats, unit

# Components of unit vectors seldom exceed 127 / 400.
SCALE = 400
ROW_ID_BYTES = 8
# A short message often means little without the one that it answers.
PREVIOUS_MESSAGE_CHARS = 400
# Embedding takes 20 to 50 bytes for each character, so a batch is embedded in groups of this size.
GROUP_CHARS = 500_000
MAX_OPEN_SCOPES = 64
SCAN_BLOCK = 8192
# The checksum covers several rows, because a text without words has a vector of zeros.
CHECKED_ROWS = 8


class ScopeVectors:
    def __init__(self, stem: Path, count: int, dimensions: int) -> None:
        self.count = count
        self._rows = _mapped(stem.with_suffix(".rows"), count, ROW_ID_BYTES + dimensions)
        self.signs = _mapped(stem.with_suffix(".signs"), count, _sign_bytes(dimensions))

    def nearest(self, query: Floats, limit: int) -> list[int]:
        """Returns the row ids of about the `limit` nearest passages."""
        rows: NDArray[np.intp] = np.arange(min(self.count, limit))
        if self.count > limit:
            distances = self._distances(signs_of(query[None]).view(np.uint64)[0])
            sample = np.sort(distances[:: (step := max(self.count // SCAN_BLOCK, 1))])
            # A sample gives a threshold that leaves few rows, so that not all have to be sorted.
            rows = np.flatnonzero(distances <= sample[min(2 * limit // step + 4, len(sample) - 1)])
            rows = rows[np.argsort(distances[rows], kind="stable")[:limit]]
        row_ids: list[int] = self._rows[rows, :ROW_ID_BYTES].view(np.int64)[:, 0].tolist()
        return row_ids

    def cosines(self, rows: NDArray[np.intp], query: Floats) -> Floats:
        found = self._rows.take(rows, 0)[:, ROW_ID_BYTES:].view(np.int8)
        return found.astype(np.float32) @ (query / SCALE)

    def raw(self, first: int, count: int) -> bytes:
        return (
            self._rows[first : first + count].tobytes()
            + self.signs[first : first + count].tobytes()
        )

    def save(self, stem: Path, spans: list[tuple[int, int]]) -> None:
        """Writes new files with only these spans of rows. A span is a first row and a count."""
        for suffix, rows in ((".rows", self._rows), (".signs", self.signs)):
            with open(os.open(f"{stem}{suffix}", os.O_CREAT | os.O_WRONLY, 0o600), "wb") as file:
                file.writelines(rows[first : first + count].data for first, count in spans)

    def checksum(self) -> int:
        return zlib.crc32(self.raw(max(self.count - CHECKED_ROWS, 0), CHECKED_ROWS))

    def _distances(self, signs: NDArray[np.uint64]) -> NDArray[np.uint16]:
        """Returns the Hamming distances, computed in blocks that fit the processor's cache."""
        words, width = self.signs.view(np.uint64).ravel(), len(signs)
        pattern = np.tile(signs, min(self.count, SCAN_BLOCK))
        counts = np.empty(len(words), np.uint8)
        for start in range(0, len(words), len(pattern)):
            block = words[start : start + len(pattern)]
            np.bitwise_count(block ^ pattern[: len(block)], out=counts[start : start + len(block)])
        # One multiplication sums four bytes into the highest. Only opposite vectors overflow it.
        fours = (counts.view("<u4") * np.uint32(0x01010101) >> np.uint32(24)).astype(np.uint16)
        if width > 4:
            fours = fours.reshape(self.count, -1).sum(1, dtype=np.uint16)
        return np.asarray(fours)


class Vectors:
    def __init__(self, db: Connection, folder: Path) -> None:
        self._db = db
        self._folder = folder
        self._open: dict[int, tuple[object, ScopeVectors]] = {}

    def of_scope(self, scope: int, embedder: Embedder) -> ScopeVectors | None:
        query = "SELECT rows, dimensions, embedder, checksum FROM vector_files WHERE scope = ?"
        state = self._db.execute(query, (scope,)).fetchone()
        if state is None or state[2] != embedder.name:
            return None
        stem = self._folder / str(scope)
        # Reading a mapped file that was truncated would kill the process.
        seen = state, _sizes(stem)
        if scope not in self._open or self._open[scope][0] != seen:
            if len(self._open) >= MAX_OPEN_SCOPES:
                self._open.clear()
            self._open[scope] = seen, ScopeVectors(stem, *state[:2])
        vectors = self._open[scope][1]
        if vectors.checksum() != state[3]:
            raise Damaged(f"the vectors in {self._folder} were overwritten")
        return vectors

    def clear(self) -> None:
        self._db.execute("DELETE FROM vector_rows")
        self._db.execute("DELETE FROM vector_files")
        shutil.rmtree(self._folder, ignore_errors=True)

    def take_used_rows(self, source: Path) -> None:
        """Fills the folder from `source`, which the tables describe, and updates the tables."""
        db = self._db
        used: defaultdict[int, list[tuple[int, int, int]]] = defaultdict(list)
        query = "SELECT scope, row_id, first, count FROM vector_rows JOIN records USING (row_id)"
        for scope, row_id, first, count in db.execute(query):
            used[scope].append((row_id, first, count))
        self._folder.mkdir()
        files = db.execute("DELETE FROM vector_files RETURNING *").fetchall()
        for scope, rows, dimensions, embedder, checksum in files:
            if own := used.get(scope):
                old = ScopeVectors(source / str(scope), rows, dimensions)
                if old.checksum() != checksum:
                    raise Damaged(f"the vectors in {source} were overwritten")
                old.save(self._folder / str(scope), [(first, count) for _, first, count in own])
                row_ids, _, sizes = zip(*own, strict=True)
                self._register(scope, embedder, dimensions, 0, row_ids, sizes)

    def fold(self, embedder: Embedder, start: int, end: int) -> None:
        """Embeds the records that changed after `start`, up to `end`."""
        changed: defaultdict[int, list[int]] = defaultdict(list)
        # A message's vector includes the one before it, so it changes with that message.
        query = f"""WITH due AS (
            SELECT scope, row_id FROM records WHERE changed > ? AND changed <= ?)
                    SELECT * FROM due UNION SELECT due.scope, next.row_id FROM due
                    CROSS JOIN records next ON next.row_id = due.row_id + 1
                    WHERE traits & {records.IS_MESSAGE} ORDER BY 2"""
        for scope, row_id in self._db.execute(query, (start, end)).fetchall():
            changed[scope].append(row_id)
        for scope, row_ids in changed.items():
            for group, texts in self._groups(row_ids):
                vectors = embedder.embed([text for own in texts for text in own])
                self._append(scope, embedder, group, *_with_wholes(texts, vectors))

    def _groups(self, row_ids: list[int]) -> Iterator[tuple[list[int], list[list[str]]]]:
        first, texts, chars = 0, [], 0
        for end, own in enumerate(self._texts(row_ids), 1):
            texts.append(own)
            chars += sum(map(len, own))
            if chars >= GROUP_CHARS or end == len(row_ids):
                yield row_ids[first:end], texts
                first, texts, chars = end, [], 0

    def _texts(self, row_ids: list[int]) -> Iterator[list[str]]:
        previous: Document | None = None
        for row_id in row_ids:
            document = documents.at_row_id(self._db, row_id)
            if document is None:
                raise Damaged("a record has no document")
            texts = [passage.text for passage in records.passages(document)]
            if document.concept == "message":
                if previous is None or previous.row_id != row_id - 1:
                    previous = documents.at_row_id(self._db, row_id - 1)
                if previous and len(previous.content) < PREVIOUS_MESSAGE_CHARS:
                    texts[0] = f"{previous.content} {texts[0]}"
            previous = document
            yield texts

    def _append(
        self, scope: int, embedder: Embedder, row_ids: list[int], sizes: list[int], vectors: Floats
    ) -> None:
        known = self.of_scope(scope, embedder)
        first = known.count if known else 0
        owners = np.repeat(np.array(row_ids, np.int64), sizes)[:, None].view(np.uint8)
        numbers = np.clip(np.rint(vectors * SCALE), -127, 127).astype(np.int8).view(np.uint8)
        self._folder.mkdir(exist_ok=True)
        _write(self._folder / f"{scope}.rows", first, np.hstack([owners, numbers]))
        _write(self._folder / f"{scope}.signs", first, signs_of(vectors))
        self._register(scope, embedder.name, vectors.shape[1], first, row_ids, sizes)

    def _register(
        self,
        scope: int,
        embedder: str,
        dimensions: int,
        first: int,
        row_ids: Sequence[int],
        sizes: Sequence[int],
    ) -> None:
        """Notes in the tables that the scope's files end with these records' rows."""
        starts = accumulate(sizes, initial=first)
        self._db.executemany(
            "REPLACE INTO vector_rows VALUES (?, ?, ?)", zip(row_ids, starts, sizes, strict=False)
        )
        shape = first + sum(sizes), dimensions
        checksum = ScopeVectors(self._folder / str(scope), *shape).checksum()
        state = (scope, *shape, embedder, checksum)
        self._db.execute("REPLACE INTO vector_files VALUES (?, ?, ?, ?, ?)", state)


def _with_wholes(texts: list[list[str]], passages: Floats) -> tuple[list[int], Floats]:
    """Inserts a whole-document vector before the vectors of each document with several passages.

    Returns each document's number of rows, and the rows.
    """
    counts = np.array([len(own) for own in texts])
    starts, is_long = np.cumsum(counts) - counts, counts > 1
    weighted = (
        passages * np.sqrt([len(text) for own in texts for text in own], dtype=np.float32)[:, None]
    )
    spans = zip(starts[is_long].tolist(), counts[is_long].tolist(), strict=True)
    wholes = np.array([weighted[start : start + count].sum(0) for start, count in spans])
    if is_long.any():
        passages = np.insert(passages, starts[is_long], unit(wholes), axis=0)
    return (counts + is_long).tolist(), passages


def _sizes(stem: Path) -> list[int]:
    try:
        return [os.stat(f"{stem}{suffix}").st_size for suffix in (".rows", ".signs")]
    except FileNotFoundError:
        return []


def _sign_bytes(dimensions: int) -> int:
    return -(-dimensions // 256) * 32


def signs_of(vectors: Floats) -> NDArray[np.uint8]:
    signs = np.zeros((len(vectors), _sign_bytes(vectors.shape[1])), np.uint8)
    packed = np.packbits(vectors > 0, axis=1)
    signs[:, : packed.shape[1]] = packed
    return signs


def _write(path: Path, first: int, rows: NDArray[np.uint8]) -> None:
    """Writes the rows from row `first` on, over anything that a killed writer left there."""
    with open(os.open(path, os.O_CREAT | os.O_RDWR, 0o600), "r+b") as file:
        file.seek(first * rows.shape[1])
        file.write(rows.tobytes())


def _mapped(path: Path, count: int, width: int) -> NDArray[np.uint8]:
    try:
        with path.open("rb") as file:
            mapping = mmap.mmap(file.fileno(), count * width, access=mmap.ACCESS_READ)
    except (FileNotFoundError, ValueError) as error:
        raise Damaged(f"{path} is missing or cut short") from error
    return np.frombuffer(mapping, np.uint8).reshape(count, width)
