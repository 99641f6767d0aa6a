"""Makes memories of a recording's turns, through the same code that live capture uses."""

from pathlib import PurePath
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from lintai.capture.entries import (
    Entry,
    Interjection,
    Interrupted,
    Prompt,
    Prose,
    ToolCall,
    ToolResult,
)
from lintai.capture.record.turn_record import WITHHELD, make_record
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn import Turn
from lintai.evaluation.recordings.recorded_sessions import RecordedTurn, Session
from lintai.memory.service import MemoryService
from lintai_events import recorded
from lintai_events.bodies import Body, DocumentAdded, Origin, Stamp, TurnCaptured
from lintai_events.event import Draft, event_id
from lintai_events.recorded import CheckoutStep, Step
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.read_model import ReadModel


class Promotion(Struct):
    session_id: str
    promoted: list[str] = []  # Ids of the new memories.
    already_present: int = 0
    without_content: int = 0


def promote(memory: MemoryService, session: Session, dry_run: bool = False) -> Promotion:
    """Stores the recording's turns as memories.

    Each goes to the scope that it was recorded in, because a tombstone for it would be in that
    scope.
    """
    outcome, drafts = Promotion(session.id), []
    checkouts = session.steps(CheckoutStep)
    for turn in session.turns():
        event, id = turn.event, turn.prompt.turn or turn.event.subject
        record = _record(turn, checkouts, memory.redact)
        if (known := _stored_memory(memory, event.scope, id)) and not _completes(record, known):
            outcome.already_present += 1
        elif record:
            body: Body = record if id == event.subject else _copy(record, session, event.subject)
            key = event_id("promoted", event.scope, id, str(record.extent), str(record.finished))
            drafts.append(Draft(body, key, event.scope, session.provider, session.id, id))
        else:
            outcome.without_content += 1
    log = memory.store.log
    if dry_run:
        stored = log.known([draft.id for draft in drafts])
        outcome.promoted = [draft.subject for draft in drafts if draft.id not in stored]
    else:
        outcome.promoted = [event.subject for event in log.append(drafts)]
        memory.flush()
    outcome.already_present += len(drafts) - len(outcome.promoted)
    return outcome


def _stored_memory(memory: MemoryService, scope: str, id: str) -> Document | None:
    def query(read_model: ReadModel) -> Document | None:
        found = segments.find_scope(read_model.db, scope)
        return documents.find(read_model.db, found.number, id) if found else None

    return memory.store.projections.read(query)


def _completes(record: TurnCaptured | None, known: Document) -> bool:
    """Whether the record extends a turn that was promoted while it was still running."""
    return bool(record and known.concept == "checkpoint" and record.extent > known.extent)


def _record(
    source: RecordedTurn, checkouts: list[CheckoutStep], redact: Redactor
) -> TurnCaptured | None:
    prompt = source.prompt
    origin: Origin = "agent" if prompt.subagent else "typed"
    turn = Turn(Prompt("", prompt.text, origin=origin), 0, prompt.at, prompt.at)
    for entry in filter(None, map(_entry, source.steps)):
        turn.add(entry)
    record = make_record(turn, redact, PurePath(), prompt.subagent or "")
    # Use the checkout's last state before the turn ended, or else its first known state.
    then = [step for step in checkouts if step.at <= source.steps[-1].at][-1:] or checkouts[:1]
    if record and then:
        stamp = Stamp(branch=then[0].branch or "", revision=then[0].revision or "")
        return replace(record, stamp=stamp)
    return record


def _entry(step: Step) -> Entry | None:
    match step:
        case recorded.MessageStep():
            return Prose(step.text or "", may_be_last=False)
        case recorded.AnswerStep():
            return Prose(WITHHELD if step.text is None else step.text)
        case recorded.InterjectionStep(text=str(text)):
            return Interjection(text)
        case recorded.ToolCallStep(target=str(target)):
            return ToolCall(step.call, cast(Any, step.kind), target)
        case recorded.ToolCallStep():
            return ToolCall(step.call)
        case recorded.ToolResultStep():
            return ToolResult(step.call, cast(Any, step.state), step.text or "")
        case recorded.InterruptionStep():
            return Interrupted()
    return None


def _copy(record: TurnCaptured, session: Session, original: str) -> DocumentAdded:
    """Returns a replay's turn as a document that is erased together with the baseline's turn.

    The replay's turn repeats that turn's prompt.
    """
    sections = (("Request", record.request), ("Result", record.result))
    return DocumentAdded(
        at=record.at,
        content="\n\n".join(f"{label}: {text}" for label, text in sections if text),
        source=f"{session.provider}:{session.id}",
        role="assistant",
        paths=record.paths,
        stamp=record.stamp,
        copy_of=original,
    )
