"""The workspace of one request: its index is opened, brought up to date, and asked."""

import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing
from math import inf
from pathlib import Path
from typing import Any, TypeVar

from lintai.memory.service import MemoryService
from lintai.memory.workspace import builders, place, update
from lintai.memory.workspace.block_ranking import Ranking, rank
from lintai.memory.workspace.file_index import Index
from lintai.memory.workspace.tree import Tree
from lintai_projections.errors import Damaged, Unavailable, is_damage
from lintai_projections.runtime.runner import Progress

T = TypeVar("T")

# More than this is about a second's work, and is left to builders.
OWN_FILES, OWN_BYTES = 1000, 3_000_000
# Compacting this many takes about 0.1 s.
OWN_BLOCKS = 10_000
# Another's write takes a few hundredths of a second, unless it compacts or has been stopped.
LOCK_WAIT_SECONDS = 1.0
POLL_SECONDS = 0.25
# Without a store, each search starts from nothing.
UNKEPT_SECONDS = 3.0


class Workspace:
    """Its faults go into `state`, and never keep memory from answering."""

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
        # Asking for the node opens the store, which refuses one that is not to be trusted.
        self._store = memory.store.folder if memory.store.node else None
        self._is_read_only = memory.store.is_read_only()
        if not self._store or self._is_read_only:
            timeout = min(timeout, UNKEPT_SECONDS)
        self._deadline = time.monotonic() + timeout
        self._progress = progress
        self._unlisted = frozenset[bytes]()  # Ignored by now, but could not be taken out.
        self.state: dict[str, Any] = {}

    def search(self, query: str, limit: int) -> Ranking:
        return self._ask(
            lambda index: rank(self._tree, index, query, limit, self._unlisted), Ranking([], {})
        )

    def counts(self) -> dict[str, int]:
        return self._ask(Index.counts, {"files": 0, "blocks": 0, "skipped": 0})

    def _ask(self, query: Callable[[Index], T], nothing: T) -> T:
        try:
            if not self._store and not self._tree.is_repository and _is_no_project(self._tree.root):
                raise Unavailable("this folder is no project")
            try:
                return self._answer(query)
            except (sqlite3.Error, Damaged) as error:
                if not self._store or not is_damage(error):
                    raise
                if self._is_read_only:
                    return self._answer_in_memory(query, None)
                place.discard(place.locate(self._store, self._tree))
                return self._answer(query)
        except (Unavailable, Damaged, sqlite3.Error, OSError) as error:
            self.state = {"state": "unavailable", "note": f"Files were not searched: {error}."}
            return nothing

    def _answer(self, query: Callable[[Index], T]) -> T:
        if not self._store:
            return self._answer_in_memory(query, None)
        if self._is_read_only:
            return self._answer_in_memory(query, place.locate(self._store, self._tree))
        path = place.prepare(self._store, self._tree)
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
        """When two processes make an index at once, SQLite turns one away without a wait."""
        give_up = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            try:
                return Index(path, LOCK_WAIT_SECONDS)
            except sqlite3.Error as error:
                if not _is_busy(error) or time.monotonic() > give_up:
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
                if pending and builders.are_at_work(path):
                    self._say("building", left, "The build goes on: search again soon.")
                    return
            for done in update.catch_up(self._tree, index, pending, self._deadline):
                left -= done
            if path and (difference.pending or difference.gone) and index.is_untidy():
                self._compact(index, path)
        except sqlite3.Error as error:
            if is_damage(error):
                raise
            cause = "Another lintai process holds the index; if an agent is suspended, resume it."
            if not _is_busy(error):
                cause = f"The index cannot be written ({error})."
            if left or difference.gone:
                self._say("stale", left + len(difference.gone), cause)
                self._unlisted = frozenset(difference.gone)
            return
        if left and path:
            builders.start(self._tree, path)
            self._say("building", left, "The build goes on: search again soon.")
        elif left and self._is_read_only:
            self._say("stale", left, "The index cannot be updated while the store is read-only.")
        elif left:
            self._say("partial", left, "An index is kept only in a store: run `lintai install`.")

    def _is_large(self, pending: update.Pending) -> bool:
        return len(pending) > OWN_FILES or sum(map(self._tree.size, pending)) > OWN_BYTES

    def _wait_for_builders(
        self, index: Index, path: Path, pending: update.Pending
    ) -> update.Pending:
        """Returns what they have not done by the deadline, or by their end."""
        before = index.sum_of_signatures()[0]
        while (rest := self._deadline - time.monotonic()) > 0:
            if not builders.are_at_work(path, min(rest, POLL_SECONDS)):
                break
            if self._progress:
                self._progress(index.sum_of_signatures()[0] - before, len(pending))
        indexed = index.signatures()
        return {file: own for file, own in pending.items() if indexed.get(file) != own}

    def _compact(self, index: Index, path: Path) -> None:
        # A command's builder would end with the command.
        if self._deadline == inf or index.counts()["blocks"] <= OWN_BLOCKS:
            index.compact()
        else:
            builders.start(self._tree, path, 1)

    def _say(self, state: str, pending: int, advice: str) -> None:
        note = f"The workspace index is not up to date, so results may be missing. {advice}"
        self.state = {"state": state, "pending_files": pending, "note": note}


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _is_no_project(folder: str) -> bool:
    """The home folder or one above it, where an agent may well be started."""
    return Path(os.path.realpath(os.path.expanduser("~"))).is_relative_to(folder)
