"""Which event a turn becomes: its record, or a note that it must never be captured."""

from collections.abc import Iterator
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from lintai.base import git, times
from lintai.base.project import Project
from lintai.capture.record.disclosure import without_repeats
from lintai.capture.record.forgotten_text import ForgottenText, only_forgets
from lintai.capture.record.request import plans_of, title_of
from lintai.capture.record.stamps import stamp_now
from lintai.capture.record.turn_record import make_record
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

MAX_SESSION_CHARS = 128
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
        """Without the session, because a fork copies its parent's turns."""
        return digest(self.provider, turn.prompt.id)

    def is_private(self, turn: Turn, just_now: bool = False) -> bool:
        """Whether it was made while memory was off."""
        if not self.switches.flips:
            return False
        # Since the clock was set back, the turn's times only seem to be those of an earlier span.
        is_after_all = just_now and self.switches.flips[-1] > times.now()
        by_time = not is_after_all and self.switches.was_off(turn.began, turn.ended)
        return by_time or bool(self.log.known([self._skip_id(turn)]))

    def trusts_times(self, turn: Turn) -> bool:
        """Whether its times lie within the store's life, where the switches can vouch for them."""
        born = self.log.read(limit=1)[0].lsn >> LSN_COUNTER_BITS  # A restore keeps old times.
        return turn.is_dated and born <= turn.began and turn.ended <= times.now()

    def skipped(self, turn: Turn, session: str) -> Draft:
        origin = (self.scope, self.provider, session)
        return Draft(TurnSkipped(), self._skip_id(turn), *origin, self.document_id(turn))

    def captured(
        self, turn: Turn, session: str, subagent: str = "", just_now: bool = False
    ) -> list[Draft]:
        """The turn's record and then its plans, or nothing if it has no content.

        Only a turn that ends `just_now` gets the checkout's present state as its stamp.
        """
        record = make_record(turn, self.redact, self.project.checkout, subagent)
        if record is None:
            return []
        replaces = turn.prompt.replaces and digest(self.provider, turn.prompt.replaces)
        record = replace(record, capture_version=CAPTURE_VERSION, replaces=replaces)
        if just_now:
            record = replace(record, stamp=stamp_now(self.project, record.paths, self.redact))
        id = self.document_id(turn)
        # A turn that one branch has is not taken again on another.
        home = (
            f"{BRANCH} {git.remote(self.project)}" if kind_of(self.scope) == BRANCH else self.scope
        )
        revision = (str(record.extent), str(record.finished), str(CAPTURE_VERSION))
        key = event_id("turn", home, id, *revision)
        draft = Draft(record, key, self.scope, self.provider, session, id)
        return [draft, *self._plans(turn, record, draft, home), *typed_rules(record, draft)]

    def _plans(self, turn: Turn, record: TurnCaptured, of: Draft, home: str) -> Iterator[Draft]:
        """A plan's event id comes from its text, so it belongs to the first turn that has it."""
        if not any(part.origin == "plan" for part in record.request_parts):
            return
        count = self.redact.count  # The record has counted these secrets already.
        texts = without_repeats(turn, self.redact, partial(plans_of, turn))
        self.redact.count = count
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
            # The log's key keeps the id, which outlives an erasure, from confirming the text.
            key = event_id("plan", self.log.key, home, text)
            yield replace(of, body=plan, id=key, subject=digest("plan", of.subject, str(number)))

    def has_just_forgotten(self, turn: Turn) -> bool:
        """Whether it asked for an erasure and one took place, as by a subagent or a script."""
        last = self.log.last([Forgotten.__name__])
        if last is None or last.time < turn.began:
            return False
        return not getattr(last.body, "by_age", True) and turn.only_asks_to_forget()

    def erasures(self, turn: Turn) -> list[Draft]:
        """For a turn that forgot: of what is stored of it, and of the request that led to it."""
        id = self.document_id(turn)
        stored = [event for event in self.log.about(self.scope, [id]) if event.type in _WITH_TEXT]
        if stored and turn.forgets and not only_forgets(turn):
            # Its other work is kept, unless a revision from before the call has the text.
            spans = ForgottenText(turn).spans
            stored = [event for event in stored if any(any(spans(t)) for t in _texts(event.body))]
        # A tombstone costs a purge, and a turn that shows its own call needs none to stay out.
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


def session_name(given: str) -> str:
    """Clients' ids are kept as they are; anything stranger enters the envelope as a digest."""
    is_plain = given.isascii() and given.isprintable() and len(given) <= MAX_SESSION_CHARS
    return given if is_plain else digest(given)
