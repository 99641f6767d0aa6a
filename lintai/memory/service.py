"""`MemoryService`: the core operations on a project's memory, for one provider in one scope."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base import git, times
from lintai.base.errors import LintaiError
from lintai.base.text import byte_size
from lintai.clients import PROVIDERS
from lintai.memory.reading import MemoryReader
from lintai.store import known_projects, new_events
from lintai_events.bodies import (
    RETIRED,
    DocumentAdded,
    MemoryDisabled,
    MemoryEnabled,
    Pinned,
    Superseded,
    Unpinned,
)
from lintai_events.event import Draft
from lintai_events.log import Log
from lintai_events.recorded import RecordingSet
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.errors import Unavailable
from lintai_projections.folds import (
    curation,
    documents,
    revisions,
    switches,
)
from lintai_projections.folds.documents import SUMMARY, Document
from lintai_projections.folds.switches import Switches
from lintai_projections.generations.runner import Progress

# Every hook loads this module, and most do not capture. So a write imports what it needs itself.
if TYPE_CHECKING:
    from lintai.capture.event_factory import EventFactory
    from lintai.capture.importer import ImportReport, Transcript
    from lintai.capture.redaction.redactor import Redactor

MAX_NOTE_BYTES = 64_000
MIN_ID_PREFIX = 4
# The positions and clients of the first events in a store that began with every client off.
_ALL_OFF = list(enumerate(("claude", "codex", "gemini", "agy"), 1))


class MemoryService(MemoryReader):
    """An instance is cheap and serves one request, because it caches the settings and scope."""

    @cached_property
    def redact(self) -> Redactor:
        from lintai.capture.redaction.redactor import Redactor

        return Redactor(self.settings.redact_patterns, self.settings.exclude_paths)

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

    # Looking up an id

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
