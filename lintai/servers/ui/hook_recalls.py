"""What the pages show of one hook: what it printed, and the memories that it weighed."""

from sqlite3 import Connection

from msgspec import Struct

from lintai.memory import why
from lintai.memory.hook_occasions import SKEW_MS, occasion, prompt_of, turn_of, turns_of
from lintai.servers.ui.cards import title
from lintai_events.bodies import Considered, HookRan, Piece
from lintai_events.event import Event
from lintai_projections.folds import documents
from lintai_projections.folds.documents import Document

__all__ = ["SKEW_MS", "Recall", "recall", "turn_of", "turns_of"]


class Item(Struct, frozen=True):
    considered: Considered
    explanation: str
    document: Document | None  # None once forgotten.
    title: str = ""
    lines: str = ""  # What is known of its lines, if an earlier release kept only their checksums.


class Recall(Struct, frozen=True):
    event: Event
    occasion: str  # Empty for the user's prompt.
    turn: Document | None
    prompt: str
    printed: list[Piece]  # A piece without text has been forgotten.
    remark: str  # Why `printed` is not all that the hook printed.
    shown: list[Item]
    held: list[Item]


def recall(db: Connection, scope: int, event: Event, ran: HookRan, turn: Document | None) -> Recall:
    shown, held = ([_item(db, scope, each) for each in own] for own in (ran.shown, ran.held))
    prompt = prompt_of(ran, turn) if turn else ""
    return Recall(event, occasion(ran), turn, prompt, why.pieces(ran), why.remark(ran), shown, held)


def _item(db: Connection, scope: int, considered: Considered) -> Item:
    explanation = why.REASONS.get(considered.reason, considered.reason)
    if (document := documents.find(db, scope, considered.id)) is None:
        return Item(considered, explanation, None)
    lines = why.known_lines(document, considered)
    return Item(considered, explanation, document, title(document), lines)
