"""Replaces the projections that may have seen an erased body with ones that never saw it.

An erasure deletes rows at once, but traces stay in SQLite's free pages, the text index and the
vector files. The next generation is built beside the live one, in batches that any process can
continue, so a deadline or a kill loses no work. The caller ensures that only one process builds it.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from math import inf
from typing import TYPE_CHECKING

from lintai_projections.errors import Unavailable, is_damage
from lintai_projections.read_model import INDEX_GROUP, ROWS, ReadModel
from lintai_projections.runtime.folders import NEXT, in_use, may_hold
from lintai_projections.runtime.runner import (
    LOCK_WAIT,
    TIMED_BATCH,
    TIMED_INDEX_BATCH,
    Progress,
    ProjectionRunner,
)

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
        """Returns whether it finished. Raises `Unavailable` if another process blocks it."""
        while self._live_may_hold():
            try:
                if not self._build_next():
                    return False
            except Exception as error:
                if not is_damage(error) or not (folder := self._folders.named(NEXT)):
                    raise
                self._folders.remove(folder, shred=True)
                if not self._build_next():
                    return False
        if self._projections.flush(self._deadline, self._progress) or self._deadline == inf:
            return True
        # This raises if the cause was another process's lock, and not a lack of time.
        with self._projections.lock_or_fail(self._deadline):
            return False

    def sweep(self) -> bool:
        """Deletes the other generations and obsolete file views. Returns whether it finished."""
        self._remove_others()
        with self._projections.lock_or_fail(self._deadline):
            # A rebuild that began before the tombstone may have been switched in meanwhile.
            if self._live_may_hold():
                return False
            try:
                self._projections.renew_views()
            except Exception as error:
                if not is_damage(error):
                    raise
                self._projections.start_over()
                return False
        return True

    def _live_may_hold(self) -> bool:
        live = self._folders.named()
        return live is not None and may_hold(live, self._tombstone)

    def _build_next(self) -> bool:
        projections, deadline = self._projections, self._deadline
        with self._next() as fresh:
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
    def _next(self) -> Iterator[ReadModel]:
        """Yields the generation that an earlier call began, if it is usable, or else a new one."""
        begun = self._folders.named(NEXT)
        # Under a deadline, finish the current rebuild even if newer deletions have arrived.
        # Otherwise a steady stream of deletions would restart it forever.
        if begun and (self._deadline < inf or not may_hold(begun, self._tombstone)):
            with in_use(begun) as is_locked:
                if is_locked and begun != self._folders.named() and (begun / ROWS).exists():
                    with closing(ReadModel(begun)) as fresh:
                        yield fresh
                    return
        with self._projections.new_generation() as fresh:
            self._folders.point(NEXT, fresh.folder)
            yield fresh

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
