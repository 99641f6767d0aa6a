"""Serves one request: opens the checkout's index, brings it up to date, and queries it."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from math import inf
from pathlib import Path
from typing import Any, TypeVar

from lintai.memory.service import MemoryService
from lintai.memory.workspace import builders, index_location, update
from lintai.memory.workspace.block_ranking import Ranking, rank
from lintai.memory.workspace.file_index import Index
from lintai.memory.workspace.tree import Tree
from lintai_projections.errors import Damaged, Unavailable, is_damage
from lintai_projections.generations.runner import Progress

T = TypeVar("T")

# A search indexes up to this much itself, in about a second. Builder processes do larger jobs.
INLINE_FILES, INLINE_BYTES = 1000, 3_000_000
# A search compacts an index of up to this many blocks itself, in about 0.1 s.
INLINE_BLOCKS = 10_000
# Another process writes for a few hundredths of a second, unless it compacts or is suspended.
LOCK_WAIT_SECONDS = 1.0
POLL_SECONDS = 0.25
# Without a writable store, each search repeats the indexing, and stops it after this long.
IN_MEMORY_SECONDS = 3.0


class Workspace:
    """Searches the project's files. Errors go into `state`, so memory can still be searched."""

    def __init__(
        self, memory: MemoryService, timeout: float, progress: Progress | None = None
    ) -> None:
        project, settings = memory.project, memory.settings
        self._tree = Tree(
            str(project.checkout),
            project.git_dir is not None,
            settings.redact_patterns,
            settings.exclude_paths,
        )
        # Reading `node` opens the store, which raises an error if the store is not trusted.
        self._store = memory.store.folder if memory.store.node else None
        self._is_read_only = memory.store.is_read_only()
        if not self._store or self._is_read_only:
            timeout = min(timeout, IN_MEMORY_SECONDS)
        self._deadline = time.monotonic() + timeout
        self._progress = progress
        # These files are now deleted or ignored, but could not be removed from the index.
        self._hidden_paths = frozenset[bytes]()
        self.state: dict[str, Any] = {}

    def search(self, query: str, limit: int) -> Ranking:
        return self._answer_or_report(
            lambda index: rank(self._tree, index, query, limit, self._hidden_paths), Ranking([], {})
        )

    def counts(self) -> dict[str, int]:
        return self._answer_or_report(Index.counts, {"files": 0, "blocks": 0, "skipped": 0})

    def _answer_or_report(self, query: Callable[[Index], T], fallback: T) -> T:
        try:
            if (
                not self._store
                and not self._tree.is_repository
                and _is_home_or_above(self._tree.root)
            ):
                raise Unavailable("this is your home folder or one above it, and not a project")
            try:
                return self._answer(query)
            except (sqlite3.Error, Damaged) as error:
                if not self._store or not is_damage(error):
                    raise
                if self._is_read_only:
                    return self._answer_in_memory(query, None)
                index_location.discard(index_location.locate(self._store, self._tree))
                return self._answer(query)
        except (Unavailable, Damaged, sqlite3.Error, OSError) as error:
            self.state = {"state": "unavailable", "note": f"Files were not searched: {error}."}
            return fallback

    def _answer(self, query: Callable[[Index], T]) -> T:
        if not self._store:
            return self._answer_in_memory(query, None)
        if self._is_read_only:
            return self._answer_in_memory(query, index_location.locate(self._store, self._tree))
        path = index_location.prepare(self._store, self._tree)
        with closing(self._open(path)) as index:
            self._refresh(index, path)
            return query(index)

    def _answer_in_memory(self, query: Callable[[Index], T], stored: Path | None) -> T:
        """Uses an index that lasts for this request only, and starts from `stored` if it exists."""
        with closing(Index(None, 0)) as index:
            if stored and stored.exists():
                index.load(stored)
            self._refresh(index, None)
            return query(index)

    def _open(self, path: Path) -> Index:
        """Retries while busy, since SQLite does not wait when two processes create one index."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                return Index(path, LOCK_WAIT_SECONDS)
            except sqlite3.Error as error:
                if not _is_busy(error) or time.monotonic() > deadline:
                    raise
                time.sleep(LOCK_WAIT_SECONDS / 50)

    def _refresh(self, index: Index, path: Path | None) -> None:
        difference = update.compare(self._tree, index)
        pending, left = difference.pending, len(difference.pending)
        self.state = {"state": "ready"}
        try:
            update.record(index, difference)
            if path and self._is_large(pending):
                builders.start(self._tree, path)
                pending = self._wait_for_builders(index, path, pending)
                left = len(pending)
                if pending and builders.are_running(path):
                    self._report_pending("building", left, "Indexing continues: search again soon.")
                    return
            for done in update.index_pending(self._tree, index, pending, self._deadline):
                left -= done
            if path and (difference.pending or difference.gone) and index.needs_compaction():
                self._compact(index, path)
        except sqlite3.Error as error:
            if is_damage(error):
                raise
            cause = "Another lintai process has locked it. If an agent is suspended, resume it."
            if not _is_busy(error):
                cause = f"The index cannot be written ({error})."
            if left or difference.gone:
                self._report_pending("stale", left + len(difference.gone), cause)
                self._hidden_paths = frozenset(difference.gone)
            return
        if left and path:
            builders.start(self._tree, path)
            self._report_pending("building", left, "Indexing continues: search again soon.")
        elif left and self._is_read_only:
            self._report_pending(
                "stale", left, "The index cannot be updated while the store is read-only."
            )
        elif left:
            self._report_pending("partial", left, "Run `lintai install` to keep an index on disk.")

    def _is_large(self, pending: update.Pending) -> bool:
        return len(pending) > INLINE_FILES or sum(map(self._tree.size, pending)) > INLINE_BYTES

    def _wait_for_builders(
        self, index: Index, path: Path, pending: update.Pending
    ) -> update.Pending:
        """Waits for the builders or the deadline, and returns the files that are still pending."""
        before = index.sum_of_signatures()[0]
        while (rest := self._deadline - time.monotonic()) > 0:
            if not builders.are_running(path, min(rest, POLL_SECONDS)):
                break
            if self._progress:
                self._progress(index.sum_of_signatures()[0] - before, len(pending))
        indexed = index.signatures()
        return {file: now for file, now in pending.items() if indexed.get(file) != now}

    def _compact(self, index: Index, path: Path) -> None:
        # A command has no deadline and compacts by itself, since its builder would exit with it.
        if self._deadline == inf or index.counts()["blocks"] <= INLINE_BLOCKS:
            index.compact()
        else:
            builders.start(self._tree, path, 1)

    def _report_pending(self, state: str, pending: int, advice: str) -> None:
        note = f"The workspace index is not up to date, so results may be missing. {advice}"
        self.state = {"state": state, "pending_files": pending, "note": note}


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _is_home_or_above(folder: str) -> bool:
    """Agents are often started in such a folder, and it must not be indexed as a project."""
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)
