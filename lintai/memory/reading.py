"""The part of `MemoryService` that queries the projections of one scope."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, Self, TypeVar

from lintai.base import settings, times
from lintai.base.text import as_query
from lintai.clients import adapter_for
from lintai.recall.filters import NO_FILTERS, Filters
from lintai.store.project_store import Store
from lintai_events.event import PROJECT_SCOPE
from lintai_projections.errors import Unavailable, is_damage
from lintai_projections.folds import (
    document_filter,
    segments,
)
from lintai_projections.folds.curation import successor
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.generations.cutoff import EVERYTHING, Cutoff
from lintai_projections.generations.prompt_reader import PromptReader
from lintai_projections.read_model import ReadModel

# Every hook loads this module, and most do not search. So a search imports what it needs itself.
if TYPE_CHECKING:
    from lintai.recall.ranking.ranker import RankOptions
    from lintai.recall.search import Result
    from lintai_projections.indexes.embedder import Embedder

T = TypeVar("T")


class MemoryReader:
    def __init__(
        self, store: Store, provider: str, env: Mapping[str, str], timeout: float = inf
    ) -> None:
        """Reads fold new events until `timeout` seconds from now, and then use stale data."""
        self.store = store
        self.project = store.project
        self.adapter = adapter_for(provider)
        self.provider = provider
        self.deadline = time.monotonic() + timeout
        self._env = env
        self._prompt_reader: PromptReader | None = None
        self._by_time_said = False

    @cached_property
    def settings(self) -> settings.Settings:
        return settings.load(self.project.root, self.store.settings_id, self._env)

    @cached_property
    def scope(self) -> str:
        if self.settings.scope == PROJECT_SCOPE:
            return PROJECT_SCOPE
        from lintai.capture.scopes import resolve_scope

        return resolve_scope(self.settings.scope, self.project, self.store.node)

    @cached_property
    def embedder(self) -> Embedder | None:
        from lintai.recall.ranking.embedders import load_embedder

        return load_embedder(self.settings.embedder)

    def promptly(self) -> Self:
        """Makes later reads answer without waiting for a backlog, so they may miss memories.

        It changes nothing without a timeout, or in an application's store.
        """
        is_possible = self.deadline < inf and not self.store.of_users and self.store.exists()
        if is_possible and not self._prompt_reader:
            self._prompt_reader = PromptReader(self.store.projections, self.deadline)
        return self

    def missed_events(self) -> int:
        """Returns how many events the reads after `promptly` have answered without."""
        return self._prompt_reader.missed if self._prompt_reader else 0

    def by_time_said(self) -> Self:
        """Makes `as_of` go by when something was said, instead of when it was stored."""
        self._by_time_said = True
        return self

    def cutoff(self, as_of: float) -> Cutoff:
        return Cutoff(as_of, self._by_time_said)

    def read_any_scope(self, query: Callable[[ReadModel], T]) -> T:
        """Runs a query that is not limited to this scope, in a store that exists."""
        if self._prompt_reader:
            return self._prompt_reader.read(query)
        return self.store.projections.read(query, self.deadline)

    def read(self, query: Callable[[ReadModel, Scope], T], nothing: T, as_of: float = inf) -> T:
        """Runs a query on this scope, or gives `nothing` if the scope has no documents."""

        def in_scope(read_model: ReadModel) -> T:
            scope = segments.find_scope(read_model.db, self.scope)
            return query(read_model, scope) if scope else nothing

        if not self.store.exists():
            return nothing
        if as_of == inf:
            return self.read_any_scope(in_scope)
        with self.store.projections.shadow_build(
            self.cutoff(as_of), embedder=self.embedder
        ) as past:
            return in_scope(past)

    @contextmanager
    def snapshot(self, cutoff: Cutoff = EVERYTHING) -> Iterator[ReadModel]:
        """Yields the read model for a long read that cannot be retried."""
        if cutoff.time == inf:
            read_model = self.store.projections.read(ReadModel.verified, self.deadline)
            try:
                yield read_model
            except Exception as error:
                if is_damage(error) and self.store.projections.folders.named() != read_model.folder:
                    raise Unavailable("The index was rebuilt meanwhile. Try again.") from error
                raise
        else:
            with self.store.projections.shadow_build(cutoff) as past:
                yield past

    def prepare_ranking(
        self,
        read_model: ReadModel,
        now: float = inf,
        source_prefix: str = "",
        filters: Filters = NO_FILTERS,
    ) -> RankOptions:
        """Returns the ranking options, after embedding the documents that have no vectors yet."""
        from lintai.recall.ranking.ranker import RankOptions

        if self._prompt_reader:
            self._prompt_reader.embed(read_model, self.embedder)
        else:
            self.store.projections.embed(read_model, self.embedder, self.deadline)
        return RankOptions(
            self.embedder,
            times.now() if now == inf else int(now),
            self.settings.graph,
            source_prefix,
            filters.within(self.project.checkout),
        )

    def search(
        self,
        query: str,
        limit: int,
        as_of: float = inf,
        history: bool = False,
        source_prefix: str = "",
        filters: Filters = NO_FILTERS,
        budget: int | None = None,
    ) -> Sequence[Result]:
        """With a `budget`, all results' excerpts share that many bytes."""
        from lintai.recall.search import search

        text = as_query(query)

        def found(read_model: ReadModel, scope: Scope) -> list[Result]:
            ranker = self.prepare_ranking(read_model, as_of, source_prefix, filters)
            return search(read_model, scope, text, limit, ranker, history, budget)

        return self.read(found, [], as_of)

    def recent(self, limit: int, filters: Filters = NO_FILTERS) -> list[Document]:
        def found(read_model: ReadModel, scope: Scope) -> list[Document]:
            wanted = filters.within(self.project.checkout)
            return document_filter.latest(read_model.db, scope.number, wanted, limit)

        return self.read(found, [])

    def successor(self, document: Document) -> Document | None:
        return self.read(
            lambda read_model, scope: successor(read_model.db, scope.number, document), None
        )
