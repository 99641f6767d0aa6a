"""Bringing an index up to its tree."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from lintai.memory.workspace import kinds
from lintai.memory.workspace.block_postings import Analyser
from lintai.memory.workspace.blocks import split
from lintai.memory.workspace.file_index import Entry, Index
from lintai.memory.workspace.listing import list_files
from lintai.memory.workspace.tree import Tree, digest, shown
from lintai_projections.errors import Unavailable

# Comparing this many with the index takes each search half a second.
MAX_FILES = 200_000
BATCH_FILES = 200
# A batch is written early once it has this much text, which bounds a builder's memory.
BATCH_CHARS = 3_000_000

Pending = dict[bytes, int]  # Paths that are to be read, with their signatures.


class Difference(NamedTuple):
    pending: Pending
    gone: list[bytes]
    listing: tuple[int, bytes] | None = None  # If the one in the index is out of date.


def compare(tree: Tree, index: Index) -> Difference:
    """Only reads. While git lists the files, those that it listed last time are looked at."""
    checksum, stored = index.listing()
    paths = stored.split(b"\0") if stored else []
    with ThreadPoolExecutor(1) as pool:
        lister = pool.submit(list_files, Path(tree.root), tree.is_repository)
        signatures = tree.signatures(paths)
        listed = lister.result()
    is_same = crc32(stored, crc32(listed)) == checksum
    if is_same and index.sum_of_signatures() == (len(paths), sum(signatures)):
        return Difference({}, [])
    present, listing = dict(zip(paths, signatures, strict=True)), None
    if not is_same:
        if listed.count(b"\0") > MAX_FILES:
            raise Unavailable(f"the tree has over {MAX_FILES:,} files that git does not ignore")
        names = dict.fromkeys(listed.split(b"\0")[:-1])  # git repeats a file that is in conflict.
        new = [path for path in names if path not in present and tree.admits(path)]
        present = {path: signature for path, signature in present.items() if path in names}
        present |= zip(new, tree.signatures(new), strict=True)
        stored = b"\0".join(present)
        listing = crc32(stored, crc32(listed)), stored
    indexed = index.signatures()
    pending = {path: own for path, own in present.items() if indexed.get(path) != own}
    return Difference(pending, list(indexed.keys() - present.keys()), listing)


def record(index: Index, difference: Difference) -> None:
    """Writes the part of a difference for which no file has to be read."""
    if difference.gone:
        index.remove(difference.gone)
    if difference.listing:
        index.set_listing(*difference.listing)


def _batches(pending: Pending) -> Iterator[list[bytes]]:
    """Documents first. The order is otherwise random, so that processes seldom take the same."""
    documents = {path for path in pending if kinds.is_document(shown(path))}
    for paths in (sorted(documents), sorted(pending.keys() - documents)):
        starts = list(range(0, len(paths), BATCH_FILES))
        random.SystemRandom().shuffle(starts)
        yield from (paths[start : start + BATCH_FILES] for start in starts)


def catch_up(tree: Tree, index: Index, pending: Pending, deadline: float) -> Iterator[int]:
    """Indexes up to the deadline, and one file even past it. Yields how many each step did."""
    analyser = Analyser()
    for paths in _batches(pending):
        while paths:
            done = _write(tree, index, analyser, {path: pending[path] for path in paths}, deadline)
            yield done
            if time.monotonic() > deadline:
                return
            paths = paths[done:]


def _write(tree: Tree, index: Index, analyser: Analyser, batch: Pending, deadline: float) -> int:
    """Reads and analyses outside the transaction, which so stays short."""
    changed, touched, texts = [], [], []
    chars = done = 0
    for path, signature in batch.items():
        done += 1
        known = index.entry(path)
        if known and known.signature == signature:
            continue  # Another process has been here.
        file = tree.read(path, known.digest if known else b"")
        own = digest(file.text)
        if known and known.digest == own:
            touched.append(known._replace(signature=file.signature))
        else:
            blocks = split(name := shown(path), file.text)
            texts.append((name, blocks))
            changed.append(Entry(path, file.signature, own, len(blocks)))
            chars += len(file.text)
        if chars > BATCH_CHARS or time.monotonic() > deadline:
            break
    if changed or touched:
        index.put(changed, analyser.postings(texts), touched)
    return done
