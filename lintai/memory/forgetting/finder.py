"""Finds what to forget in one scope's event bodies, which hold more text than any read shows."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cache

from msgspec import Struct

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.capture.recorder import own_subject
from lintai.memory.forgetting.quick_filter import QuickFilter
from lintai.memory.forgetting.recorded_repeats import RecordedRepeats
from lintai.memory.forgetting.stored_text import (
    KINDS,
    holds_text,
    opening,
    place_of,
    sample_of,
    statements,
)
from lintai_events.bodies import DocumentAdded, ScratchpadWritten, TextInjected, TurnCaptured
from lintai_events.event import Event
from lintai_events.log import Log
from lintai_events.recorded import RECORDED_TYPES, InjectionStep, StepRecorded
from lintai_projections.folds import documents, rules, scratchpad, segments
from lintai_projections.folds.documents import SUMMARY, Document
from lintai_projections.read_model import ReadModel

MIN_PREFIX = 4
_EVENT_ID = r"[0-9a-f]{32}"


class Item(Struct, frozen=True):
    """One subject to forget. Each item gets one tombstone."""

    id: str
    scope: str
    kind: str  # "turn", "scratchpad", "recording", "injection", or a document's concept.
    at: int
    session: str
    preview: str
    pinned: bool = False

    def as_json(self, with_text: bool) -> dict[str, object]:
        """Leave out the text when the item is being erased: showing it would make one more copy."""
        return {
            "id": self.id,
            "scope": self.scope,
            "kind": self.kind,
            "created_at": times.rfc3339(self.at),
            "session_id": self.session or None,
            "pinned": self.pinned,
            "preview": self.preview if with_text else None,
        }


class Filter(Struct, frozen=True):
    """An event must meet every condition that is set."""

    needles: tuple[str, ...] = ()
    session: str = ""
    before: int = 0
    source_prefix: str = ""


class Finder:
    def __init__(self, log: Log, read_model: ReadModel, scope: str) -> None:
        self._log = log
        self._db = read_model.db
        self._scope = scope
        found = segments.find_scope(read_model.db, scope)
        self._number = found.number if found else -1
        self._first_session = cache(self._find_first_session)
        self._rules = cache(lambda: rules.read(log, scope).rules)

    def resolve(self, given: str) -> str:
        """Returns the subject with this id or id prefix, or "" if there is none."""
        id = given.strip().lower()
        if not id.isprintable():
            return ""
        if id and any(map(holds_text, self._log.about(self._scope, [id]))):
            return id
        if len(id) < MIN_PREFIX:
            return ""
        found = documents.with_id_prefix(self._db, self._number, id)
        if len(found) > 1:
            raise LintaiError(
                f"Several memories have an id that starts with {id!r}. Give more of it."
            )
        if found and found[0].concept == SUMMARY:
            raise LintaiError(
                f"{found[0].id} is a summary, which is made from its turns. Forget those, or the "
                f"whole conversation by its session, {found[0].session}, or its source, "
                f"{found[0].source}."
            )
        return found[0].id if found else ""

    def filtered(self, wanted: Filter) -> dict[str, Item]:
        session = wanted.session and self._session(wanted.session)
        hits: dict[str, Item] = {}
        holds = cache(lambda subject: self._contains(subject, wanted.needles))
        quick = QuickFilter(wanted.needles)
        for event in filter(holds_text, self._log.about(self._scope)):
            if (
                (not wanted.session or event.session == session)
                and not (wanted.needles and quick.rules_out(event.body))
                and _source(event).startswith(wanted.source_prefix)
                and (not wanted.before or self._time(event) < wanted.before)
                and (found := place_of(event.body, wanted.needles) if wanted.needles else " ")
            ):
                # A recording also holds what was injected, or replayed, from other sessions.
                if wanted.needles:
                    is_alone = _is_injection(event) and not holds(event.subject)
                else:
                    is_alone = bool(session) and self._is_foreign_step(event)
                self._add_item(hits, event, event.id if is_alone else event.subject, found.strip())
        if wanted.before:
            hits = {id: item for id, item in hits.items() if not self.is_kept(id)}
        return hits if wanted == Filter() else self.items(hits) | hits

    def items(self, subjects: Iterable[str]) -> dict[str, Item]:
        """Returns the subjects and all that hold the same text: copies, originals, old versions."""
        found: dict[str, Item] = {}
        for event in self._related_events(subjects):
            self._add_item(found, event, event.subject)
        return found

    def injected(self, needles: tuple[str, ...], selected: Collection[str]) -> Iterator[Item]:
        """Yields the injections that have a needle although their memory is not selected.

        A hook adds labels to a memory's text, and shortens it, so a needle may match only there.
        """
        quick = QuickFilter(needles)
        for event in self._log.read(types=[TextInjected.__name__]):
            if (
                isinstance(body := event.body, TextInjected)
                and event.scope == self._scope
                and body.copy_of not in selected
                and not quick.rules_out(body)
                and (found := place_of(tuple(body.pieces.values()), needles, "text"))
            ):
                yield Item(event.id, self._scope, "injection", event.time, event.session, found)

    def step(self, given: str) -> dict[str, Item]:
        """Returns the recorded step with this id, if there is one."""
        id = given.strip().lower()
        if not (re.fullmatch(_EVENT_ID, id) and self._log.known([id])):
            return {}
        return self._as_steps(event for event in self._recorded() if event.id == id)

    def recorded_repeats(self, subjects: Collection[str]) -> tuple[dict[str, Item], list[Item]]:
        """Returns other turns' recorded steps that repeat the subjects' text, in two groups.

        Tool steps come first, and are erased with the subjects. The second group is the model's
        answers that have no memory through which the user could find them.
        """
        if not subjects or self._log.last(RECORDED_TYPES) is None:
            return {}, []
        repeats = RecordedRepeats(self._log.about(self._scope, subjects))
        others = (e for e in self._recorded() if e.subject not in subjects and e.id not in subjects)
        of_tools, of_the_model = repeats.among(others)
        answers = (
            e for e in of_the_model if self._is_foreign_step(e) or not self._document(e.subject)
        )
        return self._as_steps(of_tools), list(self._as_steps(answers).values())

    def samples(self, subjects: Collection[str]) -> list[str]:
        """Returns a sample of each subject's text, with which files can be searched."""
        texts: dict[str, list[str]] = {}
        for event in self._log.about(self._scope, subjects) if subjects else ():
            texts.setdefault(event.subject, []).extend(statements(event))
        return [sample_of(said) for said in texts.values() if said]

    def is_kept(self, subject: str) -> bool:
        """Returns whether forgetting the subject would erase a pinned memory or an active rule."""
        related = {event.subject for event in self._related_events([subject])}
        is_pinned = any(document and document.pinned for document in map(self._document, related))
        return is_pinned or any(rule.is_active and rule.id in related for rule in self._rules())

    def _recorded(self) -> Iterator[Event]:
        return (e for e in self._log.about(self._scope) if isinstance(e.body, StepRecorded))

    def _as_steps(self, events: Iterable[Event]) -> dict[str, Item]:
        found: dict[str, Item] = {}
        for event in events:
            self._add_item(found, event, event.id)
        return found

    def _related_events(self, subjects: Iterable[str]) -> Iterator[Event]:
        seen, waiting = {""}, set(subjects)
        while waiting:
            seen |= waiting
            events, waiting = self._log.about(self._scope, waiting), set()
            for event in filter(holds_text, events):
                waiting |= {event.subject, getattr(event.body, "copy_of", "")}
                if isinstance(event.body, ScratchpadWritten):
                    waiting.update(
                        scratchpad.earlier_versions(self._db, self._number, event.subject)
                    )
                yield event
            waiting -= seen

    def _session(self, given: str) -> str | None:
        """Returns the session with this id or name, or with this unique id prefix."""
        found = set()
        for event in filter(holds_text, self._log.about(self._scope)):
            naming = getattr(event.body, "naming", None)
            if given in (event.session, naming and naming.session):
                return event.session
            if len(given) >= MIN_PREFIX and event.session.startswith(given):
                found.add(event.session)
        if len(found) > 1:
            raise LintaiError(
                f"Several sessions have an id that starts with {given!r}. Give more of it."
            )
        return found.pop() if found else None

    def _contains(self, subject: str, needles: tuple[str, ...]) -> bool:
        """Returns whether the subject has a needle. Injections are skipped: lintai labels those."""
        events = filter(holds_text, self._log.about(self._scope, [subject]))
        return any(place_of(event.body, needles) for event in events if not _is_injection(event))

    def _is_foreign_step(self, event: Event) -> bool:
        if not isinstance(event.body, StepRecorded):
            return False
        own = (event.body.step.turn, own_subject(event.provider, event.session))
        return event.subject not in own or self._first_session(event.subject) != event.session

    def _find_first_session(self, subject: str) -> str:
        events = filter(holds_text, self._log.about(self._scope, [subject]))
        return min(events, key=lambda event: event.position).session

    def _add_item(self, items: dict[str, Item], event: Event, id: str, place: str = "") -> None:
        """Adds an item, which is described by its memory if it has one, else by its first step."""
        if id in items and (event.type in RECORDED_TYPES or items[id].kind != "recording"):
            return
        kind, at, session, pinned = KINDS[event.type], self._time(event), event.session, False
        if document := self._document(id):
            kind = "turn" if document.is_turn else document.concept
            session, pinned = document.session, document.pinned
        items[id] = Item(id, self._scope, kind, at, session, place or opening(event), pinned)

    def _time(self, event: Event) -> int:
        """Returns the time of the event's memory, or else the time when the event was stored."""
        key = documents.find_key(self._db, self._number, event.subject)
        return key.at if key else event.time

    def _document(self, id: str) -> Document | None:
        return documents.find(self._db, self._number, id)


def _is_injection(event: Event) -> bool:
    return isinstance(event.body, StepRecorded) and isinstance(event.body.step, InjectionStep)


def _source(event: Event) -> str:
    match event.body:
        case DocumentAdded(source=source):
            return source
        case TurnCaptured():
            return f"{event.provider}:{event.session}"
        case ScratchpadWritten(namespace=namespace, key=key):
            return scratchpad.source_of(namespace, key)
    return ""
