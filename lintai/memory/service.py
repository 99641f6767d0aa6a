"""`MemoryService`: the core operations on a project's memory, for one provider in one scope."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lintai.base import git, settings, times
from lintai.base.errors import LintaiError
from lintai.base.text import as_query, byte_size
from lintai.clients import PROVIDERS, adapter_for
from lintai.recall.filters import NO_FILTERS, Filters
from lintai.store import known_projects, new_events
from lintai.store.project_store import Store
from lintai_events.bodies import (
    RETIRED,
    DocumentAdded,
    MemoryDisabled,
    MemoryEnabled,
    Pinned,
    Superseded,
    Unpinned,
)
from lintai_events.event import PROJECT_SCOPE, Draft
from lintai_events.log import Log
from lintai_events.recorded import RecordingSet
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.errors import Unavailable, is_damage
from lintai_projections.folds import (
    curation,
    document_filter,
    documents,
    revisions,
    segments,
    switches,
)
from lintai_projections.folds.curation import successor
from lintai_projections.folds.documents import SUMMARY, Document
from lintai_projections.folds.segments import Scope
from lintai_projections.folds.switches import Switches
from lintai_projections.read_model import ReadModel
from lintai_projections.runtime.runner import Progress

# Every hook loads this module, and most neither capture nor search. So the methods that do import
# what they need themselves.
if TYPE_CHECKING:
    from lintai.capture.event_factory import EventFactory
    from lintai.capture.importer import ImportReport, Transcript
    from lintai.capture.redaction.redactor import Redactor
    from lintai.recall.ranking.ranker import RankOptions
    from lintai.recall.search import Result
    from lintai_projections.indexes.embedder import Embedder

T = TypeVar("T")

MAX_NOTE_BYTES = 64_000
MIN_ID_PREFIX = 4
# The positions and clients of the first events in a store that began with every client off.
_ALL_OFF = list(enumerate(("claude", "codex", "gemini", "agy"), 1))


class MemoryService:
    """An instance is cheap and serves one request, because it caches the settings and scope."""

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
    def redact(self) -> Redactor:
        from lintai.capture.redaction.redactor import Redactor

        return Redactor(self.settings.redact_patterns, self.settings.exclude_paths)

    @cached_property
    def embedder(self) -> Embedder | None:
        from lintai.recall.ranking.embedders import load_embedder

        return load_embedder(self.settings.embedder)

    def for_provider(self, provider: str) -> MemoryService:
        return MemoryService(self.store, provider, self._env, self.deadline - time.monotonic())

    def has_consent(self) -> bool:
        """Returns whether hooks may capture here. A folder left by Lint-AI counts as consent."""
        everywhere = self.settings.everywhere and self.project.git_dir is not None
        return everywhere or self.store.is_wanted()

    # The switches

    def switches(self) -> Switches:
        if not self.store.exists():
            return Switches(memory=self.has_consent())
        log, state = self.store.log, Switches()
        events = [event for event in log.read(types=switches.EVENT_TYPES) if event.node == log.node]
        # If a store began with memory off for every client, it is also off for clients added later.
        opening = [e for e in events[: len(_ALL_OFF)] if isinstance(e.body, MemoryDisabled)]
        began_off = [(e.position, e.provider) for e in opening] == _ALL_OFF
        for event in events:
            if event.provider == self.provider or (began_off and event is events[0]):
                state = switches.fold(state, event)
        return state

    def enable(self, starts_recording: bool = False) -> None:
        self._append_switch(MemoryEnabled(starts_recording=starts_recording))
        self.note_use()

    def disable(self) -> None:
        if self.has_consent():
            self._append_switch(MemoryDisabled())

    def disable_until_install(self) -> None:
        """Turns memory and recording off. Hooks that stay for other projects would still record."""
        if self.has_consent():
            if self.switches().recording:
                self.set_recording(False)
            if not self.switches().until_install:
                self._append_switch(MemoryDisabled(until_install=True))

    def note_use(self) -> None:
        """Registers this project, so that an uninstall elsewhere keeps this client's hooks."""
        if self.store.copy and not self.store.of_users:
            known_projects.note(self.provider, self.project, self.store.node)

    def set_recording(self, on: bool) -> None:
        if on or self.has_consent():
            self._append_switch(RecordingSet(on=on))

    def _append_switch(self, body: new_events.Switch) -> None:
        # Memory is on by default, so creating a store would otherwise turn it on for every client.
        kept_off = () if self.has_consent() else PROVIDERS
        off = MemoryDisabled(until_install=True)
        drafts = [new_events.switched(off, name) for name in kept_off]
        self.store.create()
        self.store.log.append([*drafts, new_events.switched(body, self.provider)])

    # Writing

    def remember(self, text: str) -> Document:
        if byte_size(text) > MAX_NOTE_BYTES:
            raise LintaiError(f"A note can hold {MAX_NOTE_BYTES:,} bytes. Split this one.")
        content = self.redact(text).strip()
        if not content:
            raise LintaiError("There is nothing to remember: the text is empty.")
        (note,) = self.add([self.document(content, "remember")])
        self.flush_after_write()
        return note

    def document(
        self, content: str, source: str, at: int | None = None, paths: Sequence[str] = ()
    ) -> DocumentAdded:
        """Builds a document from redacted text, stamped with `paths` or the files that it names."""
        from lintai.capture.record.stamps import stamp_now
        from lintai.recall.staleness import named_paths

        stamp = stamp_now(self.project, paths or named_paths(content), self.redact)
        at, paths = times.now() if at is None else at, tuple(paths or stamp.files)
        return DocumentAdded(at=at, content=content, source=source, paths=paths, stamp=stamp)

    def add(self, added: Iterable[DocumentAdded], session: str = "") -> list[Document]:
        """Appends documents that are already redacted, in one transaction."""
        self.store.create()
        drafts = [new_events.added(body, self.scope, self.provider, session) for body in added]
        return list(filter(None, map(revisions.from_event, self.store.log.append(drafts))))

    def pin(self, id: str, pinned: bool = True) -> Document:
        """Pins or unpins a memory. Pinning a memory that a note corrected undoes the correction."""
        document = self._curatable(id)
        note = self.successor(document) if pinned else None
        drafts = [new_events.pinned(document.id, self.scope, self.provider, pinned)]
        if note and not note.session:
            drafts += new_events.superseded(note, document.id, self.provider)
        self._append(drafts)
        return curation.applied(document, Pinned() if pinned else Unpinned())

    def supersede(self, old_id: str, new_id: str) -> Document:
        """Replaces the old memory with the new one, which also takes over its pin."""
        old, new = self._curatable(old_id), self._curatable(new_id)
        if old.id == new.id:
            raise LintaiError("A memory cannot supersede itself. Name the old one, then the new.")
        self._append(new_events.superseded(old, new.id, self.provider))
        return curation.applied(old, Superseded(by=new.id))

    def correct(self, id: str, text: str) -> Document:
        """Supersedes a memory by a new note. Returns the old one."""
        old = self._uncorrected(id)  # Checked first, or a failure would leave the note stored.
        self.store.sync()  # Superseding needs a shared log's database.
        return self.supersede(old.id, self.remember(text).id)

    def retire(self, id: str) -> Document:
        """Stops recalling a memory, without naming a successor."""
        document = self._uncorrected(id)
        self._append(new_events.superseded(document, RETIRED, self.provider))
        return curation.applied(document, Superseded(by=RETIRED))

    def _uncorrected(self, id: str) -> Document:
        document = self._curatable(id)
        if self.successor(document):
            raise LintaiError("This memory has been corrected already. Correct the newer one.")
        return document

    def _curatable(self, id: str) -> Document:
        document = self.get(id)
        if document.concept == SUMMARY:
            raise LintaiError(
                f"{document.id} is a summary, which is made from its turns. Name a turn instead."
            )
        return document

    def _append(self, drafts: Sequence[Draft]) -> None:
        self.store.log.append(drafts)
        self.flush_after_write()

    def event_factory(self, log: Log | None = None, state: Switches | None = None) -> EventFactory:
        from lintai.capture.event_factory import EventFactory

        state = state or (self.switches() if self.store.exists() else Switches())
        log = log or self.store.log
        contents = self.settings.recording_contents
        return EventFactory(
            self.project, log, self.redact, state, self.scope, self.provider, contents
        )

    def import_transcripts(
        self,
        transcripts: Iterable[Transcript],
        dry_run: bool = False,
        on_bytes: Callable[[int], None] = lambda _count: None,
    ) -> ImportReport:
        from lintai.capture.importer import Importer

        if not dry_run:
            self.store.create()
            if self.switches().memory:
                self.note_use()
        log = self.store.log if self.store.exists() else SqliteLog(Path(":memory:"))
        importer = Importer(self.event_factory(log), self.adapter.translate, dry_run)
        return importer.run(transcripts, on_bytes)

    def flush(self, progress: Progress | None = None, vectors: bool = False) -> bool:
        """Updates the projections until the deadline. Returns whether they are all up to date.

        Without `vectors`, embedding is left to the next search, and numpy is not loaded.
        """
        embedder = self.embedder if vectors else None
        return self.store.projections.flush(self.deadline, progress, embedder)

    def flush_after_write(self) -> None:
        self.store.projections.flush_after_write(self.deadline)

    def warm_up(self) -> None:
        """Loads the modules and caches that recall needs, so that a later prompt does not wait."""
        from lintai.recall.injection.warm_up import warm_up

        git.learn_history(self.project)
        self.read(
            lambda model, scope: warm_up(model, scope, self.project, self.prepare_ranking(model)),
            None,
        )

    # Reading

    def read(self, query: Callable[[ReadModel, Scope], T], nothing: T, as_of: float = inf) -> T:
        """Runs a query on this scope, or gives `nothing` if the scope has no documents."""

        def in_scope(read_model: ReadModel) -> T:
            scope = segments.find_scope(read_model.db, self.scope)
            return query(read_model, scope) if scope else nothing

        if not self.store.exists():
            return nothing
        if as_of == inf:
            return self.store.projections.read(in_scope, self.deadline)
        with self.store.projections.shadow_build(as_of, embedder=self.embedder) as past:
            return in_scope(past)

    @contextmanager
    def snapshot(self, as_of: float = inf) -> Iterator[ReadModel]:
        """Yields the read model for a long read that cannot be retried."""
        if as_of == inf:
            read_model = self.store.projections.read(ReadModel.verified, self.deadline)
            try:
                yield read_model
            except Exception as error:
                if is_damage(error) and self.store.projections.folders.named() != read_model.folder:
                    raise Unavailable("The index was rebuilt meanwhile. Try again.") from error
                raise
        else:
            with self.store.projections.shadow_build(as_of) as past:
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

    def refuse_if_behind(self) -> None:
        """Raises if the projections are stale. Call it when a read has not found an id."""
        if self.store.exists() and self.store.projections.is_stale:
            raise Unavailable("That id is not among the memories indexed so far. Try again.")

    def starting_with(self, id: str) -> list[Document]:
        """Returns up to two memories whose ids start with this prefix."""
        prefix = id.strip().lower()
        if len(prefix) < MIN_ID_PREFIX or not (prefix.isascii() and prefix.isalnum()):
            return []
        return self.read(
            lambda read_model, scope: documents.with_id_prefix(read_model.db, scope.number, prefix),
            [],
        )

    def get(self, id: str) -> Document:
        """Returns the memory with this id or unique id prefix, or raises `LintaiError`."""
        found = self.starting_with(id)
        if len(found) > 1:
            raise LintaiError(
                f"Several memories have an id that starts with {id!r}. Give more of it."
            )
        if not found:
            self.refuse_if_behind()
            raise LintaiError(f"Memory {id[:40]!r} was not found. Search or list to get an id.")
        return found[0]
