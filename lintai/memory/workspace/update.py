"""Compares an index with the checkout's files, and indexes those that changed."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from lintai.memory.workspace import file_kinds
from lintai.memory.workspace.block_postings import Analyser
from lintai.memory.workspace.blocks import split
from lintai.memory.workspace.file_index import Entry, Index
from lintai.memory.workspace.listing import list_files
from lintai.memory.workspace.tree import Tree, digest, display_path
from lintai_projections.errors import Unavailable

# Comparing this many files with the index adds half a second to each search.
MAX_FILES = 200_000
BATCH_FILES = 200
# A batch is written early once it has this much text, which bounds a builder's memory.
BATCH_CHARS = 3_000_000

Pending = dict[bytes, int]  # The paths that must be read, with their current signatures.


class Difference(NamedTuple):
    pending: Pending
    gone: list[bytes]
    listing: tuple[int, bytes] | None = None  # Set if the stored listing is out of date.


def compare(tree: Tree, index: Index) -> Difference:
    """Finds the files that are new, changed or gone, without writing to the index.

    To save time, the files of the previous listing are checked while git makes the new one.
    """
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
            raise Unavailable(f"the project has over {MAX_FILES:,} files that git does not ignore")
        names = dict.fromkeys(listed.split(b"\0")[:-1])  # git repeats a file that is in conflict.
        new = [path for path in names if path not in present and tree.admits(path)]
        present = {path: signature for path, signature in present.items() if path in names}
        present |= zip(new, tree.signatures(new), strict=True)
        stored = b"\0".join(present)
        listing = crc32(stored, crc32(listed)), stored
    indexed = index.signatures()
    pending = {path: now for path, now in present.items() if indexed.get(path) != now}
    return Difference(pending, list(indexed.keys() - present.keys()), listing)


def record(index: Index, difference: Difference) -> None:
    """Removes the files that are gone and stores the new listing. No file is read for this."""
    if difference.gone:
        index.remove(difference.gone)
    if difference.listing:
        index.set_listing(*difference.listing)


def _batches(pending: Pending) -> Iterator[list[bytes]]:
    """Yields documents first. Batches are shuffled, so that two processes seldom work on one."""
    documents = {path for path in pending if file_kinds.is_document(display_path(path))}
    for paths in (sorted(documents), sorted(pending.keys() - documents)):
        starts = list(range(0, len(paths), BATCH_FILES))
        random.SystemRandom().shuffle(starts)
        yield from (paths[start : start + BATCH_FILES] for start in starts)


def index_pending(tree: Tree, index: Index, pending: Pending, deadline: float) -> Iterator[int]:
    """Indexes at least one file, and more until the deadline. Yields each commit's file count."""
    analyser = Analyser()
    for paths in _batches(pending):
        while paths:
            done = _write(tree, index, analyser, {path: pending[path] for path in paths}, deadline)
            yield done
            if time.monotonic() > deadline:
                return
            paths = paths[done:]


def _write(tree: Tree, index: Index, analyser: Analyser, batch: Pending, deadline: float) -> int:
    """Indexes files from the start of a batch in one commit, and returns how many it handled.

    Files are read and analysed before the transaction begins, which keeps the lock short.
    """
    changed, touched, texts = [], [], []
    chars = done = 0
    for path, signature in batch.items():
        done += 1
        known = index.entry(path)
        if known and known.signature == signature:
            continue  # Another process has already indexed it.
        file = tree.read(path, known.digest if known else b"")
        text_digest = digest(file.text)
        if known and known.digest == text_digest:
            touched.append(known._replace(signature=file.signature))
        else:
            blocks = split(name := display_path(path), file.text)
            texts.append((name, blocks))
            changed.append(Entry(path, file.signature, text_digest, len(blocks)))
            chars += len(file.text)
        if chars > BATCH_CHARS or time.monotonic() > deadline:
            break
    if changed or touched:
        index.put(changed, analyser.postings(texts), touched)
    return done
