"""Builds the events for a turn: its record, tombstones, or a marker never to capture it."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from lintai.base import git, times
from lintai.base.project import Project
from lintai.capture.record.checkout import Checkout
from lintai.capture.record.contents import Contents, contents_of
from lintai.capture.record.forgotten_text import ForgottenText, only_forgets
from lintai.capture.record.request import title_of
from lintai.capture.record.stamps import stamp_now
from lintai.capture.record.typed_rules import typed_rules
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.scopes import BRANCH, kind_of
from lintai.capture.turns.turn import Turn
from lintai_events.bodies import CAPTURE_VERSION, DocumentAdded, Stamp, TurnCaptured, TurnSkipped
from lintai_events.erasure import Forgotten
from lintai_events.event import LSN_COUNTER_BITS, Draft, digest, event_id, tombstone
from lintai_events.log import Log
from lintai_events.recorded import RECORDED_TYPES, STEP_TEXTS, StepRecorded
from lintai_projections.folds.switches import Switches

_WITH_TEXT = (TurnCaptured.__name__, *RECORDED_TYPES)


class EventFactory(Struct, frozen=True):
    project: Project
    log: Log
    redact: Redactor
    switches: Switches
    scope: str
    provider: str
    records_contents: bool = False  # Whether a recording keeps tools' input and output.

    def in_scope(self, scope: str) -> "EventFactory":
        return replace(self, scope=scope)

    def document_id(self, turn: Turn) -> str:
        """Returns the turn's id. It omits the session, since forks copy their parent's turns."""
        return digest(self.provider, turn.prompt.id)

    def was_made_while_off(self, turn: Turn, just_now: bool = False) -> bool:
        """Whether the turn happened while memory was off."""
        if not self.switches.flips:
            return False
        # If the last switch lies in the future, the clock was set back. A turn that has just ended
        # then only seems to fall in an earlier period when memory was off.
        is_clock_set_back = just_now and self.switches.flips[-1] > times.now()
        by_time = not is_clock_set_back and self.switches.was_off(turn.began, turn.ended)
        return by_time or bool(self.log.known([self._skip_id(turn)]))

    def trusts_times(self, turn: Turn) -> bool:
        """Whether the turn is dated between the store's creation and now.

        Only then can the history of the switches tell whether memory was on.
        """
        created = self.log.read(limit=1)[0].lsn >> LSN_COUNTER_BITS  # A restore keeps old times.
        return turn.is_dated and created <= turn.began and turn.ended <= times.now()

    def skipped(self, turn: Turn, session: str) -> Draft:
        """Returns the marker that keeps the turn from ever being captured."""
        origin = (self.scope, self.provider, session)
        return Draft(TurnSkipped(), self._skip_id(turn), *origin, self.document_id(turn))

    def captured(
        self, turn: Turn, session: str, subagent: str = "", just_now: bool = False
    ) -> list[Draft]:
        """Returns the turn's record, then its plans and rules, or nothing if it has no content.

        Only a turn that ended `just_now` is stamped with the checkout's present state.
        """
        contents = contents_of(turn, self.redact, Checkout(self.project.checkout), subagent)
        return self.drafts(turn, contents, session, just_now) if contents else []

    def drafts(
        self, turn: Turn, contents: Contents, session: str, just_now: bool = False
    ) -> list[Draft]:
        """Like `captured`, for a turn whose contents are already made."""
        record = contents.record
        replaces = turn.prompt.replaces and digest(self.provider, turn.prompt.replaces)
        record = replace(record, capture_version=CAPTURE_VERSION, replaces=replaces)
        if just_now:
            record = replace(record, stamp=stamp_now(self.project, record.paths, self.redact))
        id = self.document_id(turn)
        # All branch scopes share the event id, so a turn is not captured again on another branch.
        home = (
            f"{BRANCH} {git.remote(self.project)}" if kind_of(self.scope) == BRANCH else self.scope
        )
        revision = (str(record.extent), str(record.finished), str(CAPTURE_VERSION))
        key = event_id("turn", home, id, *revision)
        draft = Draft(record, key, self.scope, self.provider, session, id)
        return [
            draft,
            *self._plans(contents.plans, record, draft, home),
            *typed_rules(record, draft),
        ]

    def _plans(
        self, texts: list[str], record: TurnCaptured, of: Draft, home: str
    ) -> Iterator[Draft]:
        """Yields the turn's plans.

        A plan's event id comes from its text, so the plan belongs to the first turn that has it.
        """
        for number, text in enumerate(texts):
            plan = DocumentAdded(
                at=record.at,
                content=text,
                concept="plan",
                title=title_of(text),
                source=f"{of.provider}:{of.session}",
                role="assistant",
                stamp=Stamp(branch=record.stamp.branch, revision=record.stamp.revision),
                copy_of=of.subject,
                revision=record.extent,
            )
            # The id outlives an erasure. Mixing in the log's key keeps anyone from using the id to
            # confirm a guess of the text.
            key = event_id("plan", self.log.key, home, text)
            yield replace(of, body=plan, id=key, subject=digest("plan", of.subject, str(number)))

    def has_just_forgotten(self, turn: Turn) -> bool:
        """Whether the turn asked to forget something, and an erasure has happened since it began.

        This covers erasures that the turn does not show, such as a subagent's or a script's.
        """
        last = self.log.last([Forgotten.__name__])
        if last is None or last.time < turn.began:
            return False
        return not getattr(last.body, "by_age", True) and turn.only_asks_to_forget()

    def erasures(self, turn: Turn) -> list[Draft]:
        """Returns tombstones for a turn that erased memories, and for the request before it.

        Both may quote the text that was erased.
        """
        id = self.document_id(turn)
        stored = [event for event in self.log.about(self.scope, [id]) if event.type in _WITH_TEXT]
        if stored and turn.forgets and not only_forgets(turn):
            # Keep the turn's other work, unless a revision stored before the call has the text.
            spans = ForgottenText(turn).spans
            stored = [event for event in stored if any(any(spans(t)) for t in _texts(event.body))]
        # Each tombstone costs a purge. A turn that shows its own forget call needs none if nothing
        # of it is stored, because every later read sees that call too.
        ids = [id] if stored or not turn.forgets else []
        if turn.request_before:
            ids.append(digest(self.provider, turn.request_before))
        return [tombstone(Forgotten(), self.scope, subject) for subject in ids]

    def _skip_id(self, turn: Turn) -> str:
        return event_id("skipped", self.document_id(turn))


def _texts(body: object) -> list[str]:
    if isinstance(body, TurnCaptured):
        return [body.request, body.result, *body.paths]
    step = body.step if isinstance(body, StepRecorded) else None
    return [text for field in STEP_TEXTS if (text := getattr(step, field, None))]
