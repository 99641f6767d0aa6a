"""Pins and notes in a briefing. Each is whole or marked as cut, and no pin is dropped silently."""

from sqlite3 import Connection

from lintai.base.project import Project
from lintai.recall.injection.block import BRIEFING_BYTES, Block, Item
from lintai.recall.injection.injector import Injector
from lintai.recall.injection.line_checksums import checksums
from lintai.recall.quotes import quoted, size_of
from lintai_projections.folds import documents, records
from lintai_projections.folds.contexts import Context
from lintai_projections.folds.documents import Document
from lintai_projections.folds.records import Passage

PIN_BYTES, NOTE_BYTES = 2000, 950
PINS = 60  # More pins than a briefing can hold.
NOTES = 5
CUT = "cut short"
REMARK_BYTES = 80


def inject_pins(injector: Injector) -> tuple[int, int]:
    """Injects pins, newest first. Returns how many were cut short and how many did not fit."""
    db, block = injector.db, injector.block
    count = documents.count_pinned(db, injector.scope)
    pinned = list(documents.pinned(db, injector.scope, PINS))
    cut, left_out = 0, count - len(pinned)
    block.room -= REMARK_BYTES
    for document in pinned:
        if item := _item(injector, document, PIN_BYTES, "pinned"):
            is_added = _add(injector, item)
            cut += is_added and CUT in item.about
            left_out += not is_added
    block.room += REMARK_BYTES
    if left_out:
        block.remark(f"Pinned memories that did not fit here: {left_out}.")
    return cut, left_out


def inject_notes(injector: Injector, kept_room: int) -> None:
    """Injects the latest notes and decisions, as long as `kept_room` bytes stay free."""
    notes = [
        note
        for concept in ("note", "decision")
        for note in documents.latest_unpinned(injector.db, injector.scope, concept, NOTES)
    ]
    for note in sorted(notes, key=lambda note: -note.at)[:NOTES]:
        item = _item(injector, note, NOTE_BYTES, "recent")
        if item and injector.block.size(item) <= injector.block.room - kept_room:
            _add(injector, item)


def overflow_notice(db: Connection, scope: int, project: Project, rules_bytes: int) -> str:
    """Returns a warning for the user if a briefing cannot hold every pin in full."""
    room = BRIEFING_BYTES - rules_bytes
    injector = Injector(db, scope, Context(), Block(project, room), lambda: "")
    cut, left_out = inject_pins(injector)
    if not (cut or left_out):
        return ""
    return (
        f"A briefing holds {room:,} bytes, and {PIN_BYTES:,} of one pin. Of your pins, "
        f"it cuts {cut} short and leaves out {left_out}. Shorten or unpin some."
    )


def _item(injector: Injector, document: Document, room: int, reason: str) -> Item | None:
    """Returns the document as an item, or None if the agent already has it or it is superseded."""
    every = [passage for passage in records.passages(document) if passage.voice != "facts"]
    passages: list[Passage] = []
    for passage in every:
        if passages and sum(map(size_of, (*passages, passage))) > room:
            break
        passages.append(passage)
    quotes = quoted(document, passages)
    is_known = injector.known.issuperset(n for quote in quotes for n in checksums(quote.text))
    if is_known or injector.context.has_turn(document) or document.superseded_by:
        return None
    about = injector.about(document) if document.session else {}
    return Item(document, quotes, reason, about | ({CUT: document.id} if passages != every else {}))


def _add(injector: Injector, item: Item) -> bool:
    """Adds the item directly, so that it does not count as its conversation's one item."""
    if is_added := injector.block.add(item):
        injector.known.update(line for quote in item.quotes for line in checksums(quote.text))
    return is_added
