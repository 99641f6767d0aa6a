"""Converts a turn into the bounded, redacted steps of a recording."""

import json
from collections.abc import Iterator
from typing import TypedDict

from msgspec import Struct

from lintai.base.text import GAP, byte_size, one_row
from lintai.capture.entries import (
    Entry,
    Interjection,
    Interrupted,
    Prose,
    ToolCall,
    ToolResult,
    Usage,
)
from lintai.capture.event_factory import EventFactory
from lintai.capture.record.checkout import Checkout
from lintai.capture.record.exposed_secrets import redact_with_repeats, shows_secret_file
from lintai.capture.record.paths import Paths
from lintai.capture.record.turn_record import touches
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.shell.error_lines import error_lines
from lintai.capture.shell.written_text import without_written_text
from lintai.capture.truncation import MAX_INPUT_DEPTH
from lintai.capture.turns.own_use import quotes_memory
from lintai.capture.turns.step_keys import keyed_entries
from lintai.capture.turns.turn import MAX_ENTRIES, Turn
from lintai_events import recorded
from lintai_events.event import Draft, digest, event_id, session_name
from lintai_events.recorded import Step, StepRecorded

# A replay sends the prompt again, so it is kept whole where that is reasonable.
PROMPT_BYTES = 32_000
ANSWER_BYTES = 16_000
# The limit for any other text: a tool's input or result, or a message between two calls.
DETAIL_BYTES = 2000
NAME_BYTES = 300
# The limit for all such texts in a turn. A hook redacts this much in at most a quarter of a second.
TURN_DETAIL_BYTES = 256_000
MAX_STEPS = 1500


class _StepHeader(TypedDict):
    at: int
    turn: str
    agent: str | None


def own_subject(provider: str, session: str) -> str:
    """Returns the subject for a recording's steps that belong to no turn and no memory."""
    return digest("recording", provider, session)


def kept_output(output: str, has_failed: bool, with_contents: bool) -> str | None:
    """Returns what a recording keeps of a tool's output, before redaction."""
    if with_contents:
        return output
    return next(iter(error_lines(output)), None) if has_failed else None


class Recorder(Struct, frozen=True):
    factory: EventFactory
    session: str
    subagent: str = ""
    subject: str = ""  # If set, every step gets this subject instead of its turn's id.

    def steps(self, turn: Turn, answer: str = "") -> list[Draft]:
        """Returns drafts for the turn's steps that the log does not have yet."""
        entries = list(keyed_entries(turn, answer).items())
        is_cut = len(entries) > MAX_STEPS or len(turn.entries) == MAX_ENTRIES
        answers = [item for item in entries if _is_answer(item[1][1])][-1:]
        kept = dict(entries[:MAX_STEPS] + answers)
        ids = {key: self._id(turn, key) for key in ("prompt", "cut", *kept)}
        known = self.factory.log.known(ids.values())
        if known >= {id for key, id in ids.items() if is_cut or key != "cut"}:
            return []

        def write(redact: Redactor) -> dict[str, Step]:
            builder = _StepBuilder(self.factory, redact, turn, self.subagent)
            steps: dict[str, Step] = {} if ids["prompt"] in known else {"prompt": builder.prompt()}
            for key, (at, entry) in kept.items():
                is_last_answer = bool(answers) and key == answers[0][0]
                has_room = is_last_answer or builder.spend(at, entry)
                if ids[key] not in known:
                    steps[key] = builder.step(at, entry, has_room)
            if is_cut and ids["cut"] not in known:
                steps["cut"] = recorded.GapStep(
                    **builder.header(turn.ended), reason="too-many-steps"
                )
            return steps

        steps = redact_with_repeats(turn, self.factory.redact, write)
        subject = self.subject or self.factory.document_id(turn)
        return [self.draft(step, subject, ids[key]) for key, step in steps.items()]

    def gap(self, turn: Turn) -> list[Draft]:
        """Returns a step that marks a gap in the recording, with no content from the turn.

        All turns that were missed since the last switch share one such step.
        """
        if self.factory.log.known([self._id(turn, "prompt")]) or not turn.prompt.text:
            return []
        step = recorded.GapStep(at=turn.ended, reason="recording-off")
        flips = str(len(self.factory.switches.recording_flips))
        return [self.draft(step, id=event_id("gap", self.factory.provider, self.session, flips))]

    def forgetting(self, turn: Turn) -> Draft:
        """Returns a gap step in place of a turn that erased memories and so may quote them."""
        step = recorded.GapStep(at=turn.ended, reason="forgetting")
        return self.draft(step, id=self._id(turn, "forgetting"))

    def draft(self, step: Step, subject: str = "", id: str = "") -> Draft:
        scope, provider = self.factory.scope, self.factory.provider
        subject = subject or self.subject or own_subject(provider, self.session)
        body = StepRecorded(step=step)
        return Draft(body, id or event_id(), scope, provider, self.session, subject)

    def _id(self, turn: Turn, key: str) -> str:
        return event_id("step", self.session, self.factory.document_id(turn), key)


class _StepBuilder:
    """Builds the steps of one turn."""

    def __init__(self, factory: EventFactory, redact: Redactor, turn: Turn, subagent: str) -> None:
        self._factory, self._turn, self._subagent = factory, turn, subagent
        self._redact = redact
        self._checkout = Checkout(factory.project.checkout)
        self._id = factory.document_id(turn)
        self._room = TURN_DETAIL_BYTES
        self._with_contents = factory.records_contents
        self._called: dict[str, int] = {}
        excluded = self._redact.excluded
        self._paths = Paths(turn, self._checkout)
        # Any text after a use of an excluded file may quote that file.
        self._is_withheld = bool(excluded) and touches(excluded, turn, self._checkout)

    def header(self, at: int) -> _StepHeader:
        agent = session_name(self._turn.prompt.turn_id or self._id) if self._subagent else None
        return {"at": at, "turn": self._id, "agent": agent}

    def prompt(self) -> Step:
        prompt, count = self._turn.prompt, self._redact.count
        text = self._redact(prompt.text, PROMPT_BYTES)
        return recorded.PromptStep(
            **self.header(self._turn.began),
            text=text,
            cut=byte_size(prompt.text) > PROMPT_BYTES // 2 and GAP in text,
            redacted=self._redact.count > count,
            attachments=prompt.attachments,
            subagent=self._name(self._subagent),
            client_version=self._name(prompt.client_version),
        )

    def spend(self, at: int, entry: Entry) -> bool:
        """Charges the entry to the turn's byte budget, and returns whether it fits.

        It must be called for every entry, in order.
        """
        match entry:
            case ToolCall():
                self._called[entry.id] = at
                if self._with_contents:
                    self._room -= min(byte_size(_input_text(entry)), DETAIL_BYTES)
            case ToolResult() if self._with_contents or entry.state == "failed":
                self._room -= min(byte_size(entry.output), DETAIL_BYTES)
            case Prose() | Interjection():
                limit = ANSWER_BYTES if _is_answer(entry) else DETAIL_BYTES
                self._room -= min(byte_size(entry.text), limit)
        return self._room >= 0

    def step(self, at: int, entry: Entry, has_room: bool) -> Step:
        header = self.header(at)

        def text(raw: str | None, limit: int = DETAIL_BYTES) -> str | None:
            if raw is None or not has_room or self._is_withheld:
                return None
            return self._redact(raw, limit)

        match entry:
            case ToolCall():
                return recorded.ToolCallStep(
                    **header,
                    call=digest(entry.id),
                    tool=self._name(entry.name, by_look=False) or entry.kind,
                    kind=entry.kind,
                    fingerprint=self._fingerprint(entry),
                    own=entry.own,
                    target=None if self._is_withheld else self._target(entry),
                    input=text(self._input(entry)),
                )
            case ToolResult():
                called = self._called.get(entry.id)
                return recorded.ToolResultStep(
                    **header,
                    call=digest(entry.id),
                    state=entry.state,
                    bytes=entry.whole_bytes or byte_size(entry.output),
                    ms=at - called if called and at > called and self._turn.is_dated else None,
                    text=text(self._output(entry)) if has_room else None,
                )
            case Usage():
                model = self._name(entry.model, by_look=False)
                return recorded.UsageStep(**header, model=model, tokens=entry.tokens)
            case Prose() if entry.may_be_last:
                return recorded.AnswerStep(**header, text=text(entry.text, ANSWER_BYTES))
            case Prose():
                return recorded.MessageStep(**header, text=text(entry.text))
            case Interjection():
                return recorded.InterjectionStep(**header, text=text(entry.text))
            case Interrupted():
                return recorded.InterruptionStep(**header, error=self._name(entry.error))
        return recorded.CompactionStep(**header)

    def _name(self, raw: str, by_look: bool = True) -> str | None:
        return one_row(self._redact(raw, DETAIL_BYTES, by_look), NAME_BYTES) if raw else None

    def _target(self, call: ToolCall) -> str | None:
        if call.kind in ("read", "edit", "search"):
            return self._name(self._paths.name(call.target), by_look=call.kind == "search")
        if _is_unquotable(call):
            return None
        if call.kind == "command" and not self._with_contents:
            return self._name(without_written_text(call.target))
        return self._name(call.target)

    def _input(self, call: ToolCall) -> str | None:
        return _input_text(call) if self._with_contents and not _is_unquotable(call) else None

    def _output(self, result: ToolResult) -> str | None:
        call = self._turn.calls.get(result.id)
        kept = kept_output(result.output, result.state == "failed", self._with_contents)
        return None if kept is None or not call or _is_unquotable(call, result.output) else kept

    def _fingerprint(self, call: ToolCall) -> str:
        """Returns a hash that is equal for equal calls, even in another checkout.

        The hash is keyed, because the input may be a secret.
        """
        is_target_all = call.kind == "command" or not call.input
        said = call.target if is_target_all else "\n".join(sorted(_fields(call.input)))
        root = self._checkout.path.as_posix()
        said = said.replace(f"{root}/", "").replace(root, ".")
        return digest(self._factory.log.key, call.name, said)


def _is_answer(entry: Entry) -> bool:
    return type(entry) is Prose and entry.may_be_last


def _is_unquotable(call: ToolCall, output: str = "") -> bool:
    return quotes_memory(call, output) or shows_secret_file(call, output)


def _input_text(call: ToolCall) -> str:
    return "\n".join(_fields(call.input)) or call.target


def _fields(value: object, name: str = "", depth: int = 0) -> Iterator[str]:
    """Yields `name: value` rows. JSON's escapes would keep redaction from finding a secret."""
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else ((name, item) for item in value)
        for key, item in pairs if depth < MAX_INPUT_DEPTH else ():
            yield from _fields(item, key, depth + 1)
    else:
        yield f"{name}: {value if isinstance(value, str) else json.dumps(value)}"
