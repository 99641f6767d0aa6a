"""The scratchpad: working notes that are found by key, and are not recalled until promoted."""

from collections import Counter
from collections.abc import Callable
from sqlite3 import Connection
from typing import Any

from lintai.base.errors import LintaiError
from lintai.base.text import byte_size
from lintai.capture.redaction.json_values import as_text, check_size, storable
from lintai.memory.agent import episodes
from lintai.memory.service import MAX_NOTE_BYTES, MemoryService
from lintai_events.bodies import (
    Body,
    DocumentAdded,
    ScratchpadClosed,
    ScratchpadRead,
    ScratchpadWritten,
)
from lintai_events.event import Draft, digest, event_id
from lintai_projections.errors import Unavailable
from lintai_projections.folds import scratchpad, segments
from lintai_projections.folds.scratchpad import Note
from lintai_projections.read_model import ReadModel

DEFAULT_NAMESPACE = "default"
# One listing stays within what Claude Code takes from a tool, 25,000 tokens.
MAX_ENTRIES = 100
MAX_LISTED_BYTES = MAX_NOTE_BYTES


class Scratchpad:
    """One namespace of a scope's scratchpad."""

    def __init__(self, memory: MemoryService, namespace: str = "") -> None:
        self._memory = memory
        self._namespace = self._checked("namespace", namespace or DEFAULT_NAMESPACE)

    def write(self, key: str, value: Any) -> int:
        """Replaces the key's value, and returns the write's log sequence number."""
        memory, key = self._memory, self._checked("key", key)
        value = storable(value, memory.redact, "value", MAX_NOTE_BYTES, name=key)
        memory.store.create()
        subject, replaced = digest(event_id()), self._with_key(key)
        written = ScratchpadWritten(namespace=self._namespace, key=key, value=value)
        drafts = [self._draft(written, subject)]
        # The old writes are closed, so that forgetting the new value cannot bring an old one back.
        drafts += [self._draft(ScratchpadClosed(promoted=False), old.id) for old in replaced]
        if any(old.was_read for old in replaced):
            drafts.append(self._draft(ScratchpadRead(), subject))
        return memory.store.log.append(drafts)[0].lsn

    def read(self, key: str) -> Note | None:
        """Returns the key's note, and marks it as read so that `consolidate` promotes it."""
        if not (writes := self._with_key(self._checked("key", key))):
            return None
        if not writes[-1].was_read:
            self._memory.store.log.append([self._draft(ScratchpadRead(), writes[-1].id)])
        return writes[-1]

    def grep(self, prefix: str) -> tuple[list[Note], bool]:
        """Returns the first notes whose keys start with `prefix`, and whether there are more."""
        check_size("pattern", prefix, episodes.MAX_NAME_BYTES)
        writes = self._with_prefix(prefix, 2 * MAX_ENTRIES)
        listed: list[Note] = []
        room = MAX_LISTED_BYTES
        for note in _latest(writes):
            room -= byte_size(as_text(note.value))
            if listed and (room < 0 or len(listed) == MAX_ENTRIES):
                return listed, True
            listed.append(note)
        return listed, len(writes) == 2 * MAX_ENTRIES

    def consolidate(self) -> tuple[int, int]:
        """Empties the namespace in one append. Returns the promoted and the archived count."""
        if not (writes := self._with_prefix("")):
            return 0, 0
        notes = {note.id: note for note in _latest(writes)}
        promoted = {id: d for id, note in notes.items() if (d := self._promotion(note))}
        # A promoted note keeps its id, so that forgetting the memory erases the note too.
        drafts = [self._draft(body, id) for id, body in promoted.items()]
        drafts += [self._draft(ScratchpadClosed(promoted=w.id in promoted), w.id) for w in writes]
        # What another server consolidated meanwhile is not appended, and so not counted.
        closed = Counter(
            event.body.promoted
            for event in self._memory.store.log.append(drafts)
            if isinstance(event.body, ScratchpadClosed) and event.subject in notes
        )
        self._memory.flush_after_write()
        return closed[True], closed[False]

    def _promotion(self, note: Note) -> DocumentAdded | None:
        if not note.was_read or note.value in (None, [], {}):
            return None
        # Redacted again: the user's patterns may have changed, and this text reaches terminals.
        redact = self._memory.redact
        if not (text := redact(as_text(note.value)).strip()):
            return None
        source = scratchpad.source_of(self._namespace, note.key)
        return self._memory.document(f"{note.key}: {text}", source, note.at)

    def _with_key(self, key: str) -> list[Note]:
        return self._notes(lambda db, scope: scratchpad.with_key(db, scope, self._namespace, key))

    def _with_prefix(self, prefix: str, limit: int = -1) -> list[Note]:
        return self._notes(
            lambda db, scope: scratchpad.with_prefix(db, scope, self._namespace, prefix, limit)
        )

    def _notes(self, query: Callable[[Connection, int], list[Note]]) -> list[Note]:
        """Runs the query, but refuses stale data: an old value would look like the latest one."""
        memory, store = self._memory, self._memory.store
        if not store.exists():
            return []

        def when_folded(read_model: ReadModel) -> list[Note]:
            if store.projections.is_stale:
                raise Unavailable("The scratchpad is still being indexed. Try again.")
            scope = segments.find_scope(read_model.db, memory.scope)
            return query(read_model.db, scope.number) if scope else []

        return store.projections.read(when_folded, memory.deadline)

    def _draft(self, body: Body, subject: str) -> Draft:
        """Builds an event with a deterministic id, so that the log stores it once per write."""
        id = event_id("scratchpad", type(body).__name__, subject)
        return Draft(body, id, self._memory.scope, self._memory.provider, "", subject)

    def _checked(self, field: str, name: str) -> str:
        """Returns a valid name. A secret is refused, since redaction could make two names equal."""
        check_size(field, name, episodes.MAX_NAME_BYTES)
        if not name.strip() or "\n" in name:
            raise LintaiError(f"{field} must be one line of text. Give a short name.")
        if self._memory.redact.name(name) != name:
            raise LintaiError(
                f"{field} holds a secret, an excluded path or a control character. Choose another."
            )
        return name


def _latest(writes: list[Note]) -> list[Note]:
    return list({note.key: note for note in writes}.values())
