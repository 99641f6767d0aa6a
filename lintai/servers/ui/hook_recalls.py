"""Reconstructs what a hook injected and withheld, from the ids and checksums in its event."""

from collections.abc import Sequence
from sqlite3 import Connection

from msgspec import Struct

from lintai.memory.why import REASONS
from lintai.recall.injection.line_checksums import Line, lines_of
from lintai.servers.ui.cards import title
from lintai_events.bodies import Considered, HookRan
from lintai_events.event import Event
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document

# A client stamps a prompt a little before or after it runs the hook.
SKEW_MS = 5000
# Each client names its hooks differently, so the occasion is inferred from the recorded reasons.
OCCASIONS = {
    "compacted": "After a compaction",
    "same-error": "After a failed command",
    "same-file": "On reading a file",
    "asked": "",
    "commands": "",
    "branch": "At the start of a conversation",
    "recent": "At the start of a conversation",
    "rule": "At the start of a conversation",
    "pinned": "At the start of a conversation",
}


class Item(Struct, frozen=True):
    considered: Considered
    explanation: str
    document: Document | None  # None once forgotten.
    title: str = ""
    lines: list[Line] = []
    missing: int = 0  # The number of injected lines that the memory no longer has.


class Recall(Struct, frozen=True):
    event: Event
    occasion: str  # Empty for the user's prompt.
    turn: Document | None
    prompt: str
    shown: list[Item]
    held: list[Item]


def turns_of(db: Connection, scope: int, session: str) -> list[Document]:
    segment = segments.of_session(db, scope, session)
    return list(documents.of_segment(db, segment)) if segment else []


def turn_of(event: Event, ran: HookRan, turns: Sequence[Document]) -> Document | None:
    """Finds the turn in which a hook ran.

    The event has no prompt, so this looks for a turn that began before the hook and was captured
    after it.
    """
    began = event.time - ran.ms
    if _occasion(ran):
        running = [t for t in turns if t.at <= began <= t.ingested and _is_own(t)]
        return max(running, key=lambda turn: turn.at, default=None)
    near = [t for t in turns if t.at - SKEW_MS <= event.time <= t.ingested and _is_own(t)]
    return min(near, key=lambda turn: abs(turn.at - began), default=None)


def recall(db: Connection, scope: int, event: Event, ran: HookRan, turn: Document | None) -> Recall:
    shown, held = ([_item(db, scope, each) for each in own] for own in (ran.shown, ran.held))
    return Recall(event, _occasion(ran), turn, title(turn) if turn else "", shown, held)


def _is_own(turn: Document) -> bool:
    return turn.is_turn and not turn.subagent


def _occasion(ran: HookRan) -> str:
    weighed = (*ran.shown, *ran.held)
    if any(each.confidence is not None for each in weighed):  # Only prompts get a confidence score.
        return "For a subagent's task" if ran.agent else ""
    reasons = {each.reason for each in weighed} | ({"compacted"} if ran.reset else set())
    named = (occasion for reason, occasion in OCCASIONS.items() if reason in reasons)
    return "For a subagent" if ran.agent else next(named, f"At the hook {ran.hook}")


def _item(db: Connection, scope: int, considered: Considered) -> Item:
    explanation = REASONS.get(considered.reason, considered.reason)
    if (document := documents.find(db, scope, considered.id)) is None:
        return Item(considered, explanation, None)
    known = {line.checksum: line for line in lines_of(document)} if considered.lines else {}
    lines = [known[checksum] for checksum in considered.lines if checksum in known]
    missing = len(considered.lines) - len(lines)
    return Item(considered, explanation, document, title(document), lines, missing)
