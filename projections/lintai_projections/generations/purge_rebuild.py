"""Replaces the projections that may hold traces of an erased body with ones that hold none.

The next generation starts as a clean copy of the live one, or empty if that is not possible. It is
completed in batches that any process can continue, so a deadline or a kill loses little work. The
caller ensures that only one process builds it.
"""

from __future__ import annotations

import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from lintai_projections.errors import Unavailable, is_damage
from lintai_projections.generations import clean_copy
from lintai_projections.generations.folders import NEXT, in_use, may_hold
from lintai_projections.generations.runner import (
    LOCK_WAIT,
    TIMED_BATCH,
    TIMED_INDEX_BATCH,
    Progress,
    ProjectionRunner,
)
from lintai_projections.read_model import INDEX_GROUP, ROWS, ReadModel

if TYPE_CHECKING:
    from lintai_projections.indexes.embedder import Embedder

# Each round is shorter than the last, so that little is left to fold under the lock.
CATCH_UP_ROUNDS = 3


class PurgeRebuild:
    """The rebuild for the tombstone at a given position, which also covers all earlier ones."""

    def __init__(
        self,
        projections: ProjectionRunner,
        tombstone: int,
        deadline: float = inf,
        progress: Progress | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        self._projections = projections
        self._folders = projections.folders
        self._tombstone = tombstone
        self._deadline = deadline
        self._progress = progress
        self._embedder = embedder

    def run(self) -> bool:
        """Replaces the live generation if necessary. Returns False if it ran out of time.

        Raises `Unavailable` if another process blocks it.
        """
        # A generation that was begun needs no more from the live one, which may never be idle.
        if not (self._live_may_hold() and self._begun()) and not self._fold_tombstone():
            return False
        if not self._live_may_hold():
            return True
        try:
            return self._build_next()
        except Exception as error:
            if not is_damage(error):
                raise
            if begun := self._begun():
                self._folders.remove(begun, shred=True)
            return self._build_next(may_copy=False)

    def sweep(self) -> bool:
        """Deletes the other generations and obsolete file views.

        Returns whether no projection holds a trace any more. One may, if its generation was begun
        before the tombstone.
        """
        self._remove_others()
        with self._projections.lock_or_fail(self._deadline):
            try:
                self._projections.renew_views()
            except Exception as error:
                if not is_damage(error):
                    raise
                self._projections.start_over()
                return False
            return not self._live_may_hold()

    def _fold_tombstone(self) -> bool:
        projections, deadline = self._projections, self._deadline
        is_flushed = projections.flush(deadline, self._progress)
        if (is_flushed or deadline == inf) and projections.folded() >= self._tombstone:
            return True
        # This raises if the cause was another process's lock, and not a lack of time.
        with projections.lock_or_fail(deadline):
            return False

    def _live_may_hold(self) -> bool:
        live = self._folders.named()
        return live is not None and may_hold(live, self._tombstone)

    def _begun(self) -> Path | None:
        """Returns the generation that an earlier call began, if it is worth finishing."""
        begun = self._folders.named(NEXT)
        if begun is None or begun == self._folders.named() or not (begun / ROWS).exists():
            return None
        # Under a deadline, finish the current rebuild even if newer deletions have arrived.
        # Otherwise a steady stream of deletions would restart it forever.
        return begun if self._deadline < inf or not may_hold(begun, self._tombstone) else None

    def _build_next(self, may_copy: bool = True) -> bool:
        projections, deadline = self._projections, self._deadline
        with self._next(may_copy) as fresh:
            # Events keep arriving, and readers must not be switched to an older state.
            for _round in range(CATCH_UP_ROUNDS):
                projections.advance(fresh, deadline, progress=self._progress)
                is_behind = deadline < inf and projections.lag(fresh) >= TIMED_BATCH
                if is_behind or not self._index(fresh):
                    return False
            with projections.lock_or_fail(deadline):
                projections.advance(fresh)
                projections.switch_to(fresh.folder, shred=True)
        return True

    @contextmanager
    def _next(self, may_copy: bool) -> Iterator[ReadModel]:
        """Yields the generation that an earlier call began, or else a new one."""
        if begun := self._begun():
            with in_use(begun) as is_locked:
                if is_locked and begun == self._begun():
                    with closing(ReadModel(begun)) as fresh:
                        yield fresh
                    return
        with self._new(may_copy) as fresh:
            self._folders.point(NEXT, fresh.folder)
            yield fresh

    @contextmanager
    def _new(self, may_copy: bool) -> Iterator[ReadModel]:
        projections = self._projections
        live = projections.live(self._deadline) if may_copy else None
        if live is None or not clean_copy.is_possible(live, projections.log):
            with projections.new_generation() as empty:
                yield empty
            return
        with self._folders.new(live.checkpoint()) as folder:
            try:
                clean_copy.write(live, folder)
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)  # It may have filled the disk.
                raise
            with closing(ReadModel(folder)) as copy:
                yield copy

    def _index(self, fresh: ReadModel) -> bool:
        if self._deadline == inf:
            fresh.index_all(self._embedder)
        while True:
            if fresh.unindexed() >= INDEX_GROUP:
                fresh.index_text(TIMED_INDEX_BATCH)
            elif self._embedder and fresh.lacks_vectors(self._embedder):
                fresh.embed(self._embedder, TIMED_BATCH)
                # Check before the deadline does, or steady writes could keep this from finishing.
                if not fresh.lacks_vectors(self._embedder):
                    return True
            else:
                return True
            if time.monotonic() > self._deadline:
                return False

    def _remove_others(self) -> None:
        """Removes the other generations, also those of other releases, `--as-of` and `rebuild`."""
        for folder in self._folders.others(inf):
            is_tainted = may_hold(folder, self._tombstone)
            wait = LOCK_WAIT if is_tainted and self._deadline == inf else 0
            self._folders.remove(folder, wait, shred=True)
            if is_tainted and folder in self._folders.others(inf):
                raise Unavailable(
                    f"{folder} is still in use by `rebuild` or `--as-of`, or cannot be deleted."
                )
