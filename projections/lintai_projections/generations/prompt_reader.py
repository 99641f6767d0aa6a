"""Reads the projections for a hook or a search tool, whose caller must not wait for upkeep.

A few new events are folded first, as for any read. With a long backlog, or while another process
holds the fold lock, the answer comes from what is folded so far. It comes from the recent
generation instead if the live one has only the oldest events, or has a memory that is withdrawn.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from lintai_projections.folds import documents
from lintai_projections.generations.folders import RECENT, made_at
from lintai_projections.generations.runner import (
    MEMORY_CHANGES,
    SHORT_BACKLOG,
    SHORT_SHARE,
    ProjectionRunner,
)
from lintai_projections.read_model import ReadModel

if TYPE_CHECKING:
    from lintai_projections.indexes.embedder import Embedder

T = TypeVar("T")

# The part of its time that a request waits for a lock that would gain it little: 10 ms in a hook.
GLANCE_SHARE = 1 / 80
RECENT_WAIT = 0.5


class PromptReader:
    """Serves one request. Its reads share one allowance for long backlogs and for waiting."""

    def __init__(self, projections: ProjectionRunner, deadline: float) -> None:
        self._projections = projections
        self._log = projections.log
        self._deadline = deadline
        self._seconds = max(deadline - time.monotonic(), 0)
        self._soon = time.monotonic() + self._seconds * SHORT_SHARE
        self._has_given_up = False  # An earlier read of this request could not catch up.
        self._recent: ReadModel | None = None
        self.missed = 0  # The most events that any of this request's reads was behind.

    def read(self, query: Callable[[ReadModel], T]) -> T:
        return self._projections.with_repair(lambda: self._read(query), self._deadline)

    def embed(self, read_model: ReadModel, embedder: Embedder | None) -> None:
        """Computes the missing vectors of the newest records, and of others as time allows."""
        projections = self._projections
        if embedder is None or not read_model.lacks_vectors(embedder):
            return
        if read_model is self._recent:
            read_model.embed(embedder)
        elif self._has_given_up:  # What it has just folded is a backlog, and not the latest work.
            projections.embed(read_model, embedder, self._soon, 0)
        elif not read_model.lacks_vectors(embedder, SHORT_BACKLOG):
            projections.embed(read_model, embedder, self._deadline, self._wait(SHORT_SHARE))
        else:
            wait = self._wait(GLANCE_SHARE)
            with projections.lock(self._deadline, wait) as held:
                if not held or projections.folders.named() != read_model.folder:
                    return
                read_model.embed_newest(embedder, SHORT_BACKLOG)
            projections.embed(read_model, embedder, self._soon, wait)

    def _read(self, query: Callable[[ReadModel], T]) -> T:
        projections, head = self._projections, self._log.head()
        live = projections.live(self._deadline)
        if not self._has_given_up:
            live = self._catch_up(live, head)
        position = live.checkpoint()
        projections.is_stale = self._has_given_up = position < head
        self.missed = max(self.missed, head - position)
        if position >= head or not self._is_misleading(live, position):
            return query(live)
        from lintai_projections.generations import recent  # Few hooks need it.

        def on_recent(generation: ReadModel) -> T:
            self._recent = generation
            return query(generation)

        return recent.read(projections.folders, self._log, on_recent, RECENT_WAIT)

    def _catch_up(self, live: ReadModel, head: int) -> ReadModel:
        projections, position = self._projections, live.checkpoint()
        if head - position > SHORT_BACKLOG:
            if position < made_at(live.folder) and projections.folders.named(RECENT):
                return live  # The answer will not come from the live generation anyway.
            return projections.catch_up(self._soon, wait=self._wait(GLANCE_SHARE))
        if position < head:
            share = GLANCE_SHARE
            if self._is_misleading(live, position):
                share = 1 / 4  # Making a recent generation would take longer.
            elif self._log.read(position, 1, MEMORY_CHANGES):
                share = SHORT_SHARE
            live = projections.catch_up(self._deadline, wait=self._wait(share))
        if time.monotonic() < self._soon and live.is_index_far_behind():
            projections.write_out(live, self._soon, self._wait(GLANCE_SHARE))
        return live

    def _is_misleading(self, live: ReadModel, position: int) -> bool:
        """Whether it is being folded from the start, or shows a forgotten or superseded memory."""
        if position < made_at(live.folder):
            return True
        withdrawals = self._log.read(position, types=["Forgotten", "Superseded"])
        return any(any(documents.find_in_every_scope(live.db, e.subject)) for e in withdrawals)

    def _wait(self, share: float) -> float:
        return 0 if self._has_given_up else self._seconds * share
