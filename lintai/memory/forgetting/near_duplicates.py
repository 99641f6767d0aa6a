"""Finds where a text remains after its memories are forgotten: later repeats, and copies."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING

from lintai.capture.scopes import can_be_set
from lintai.memory.forgetting.finder import Item
from lintai.memory.forgetting.selection import Selection
from lintai.memory.forgetting.stored_text import PREVIEW_CHARS
from lintai.recall.injection.line_checksums import lines_of
from lintai.recall.term_weights import specificity
from lintai_projections.folds import documents, records, segments
from lintai_projections.folds.documents import SUMMARY, Document
from lintai_projections.language.sentences import shorten
from lintai_projections.language.terms import term_id, terms
from lintai_projections.read_model import ReadModel

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService

# Each line costs a search, so only the first lines of a large selection are searched for.
MAX_LINES = 300
CANDIDATES = 20
# A line is repeated if this share of its terms occurs within a few lines, such as a question and
# its answer.
SAME_LINE, WINDOW_LINES = 0.8, 3
LEAST_TERMS, LEAST_UNCOMMON_TERMS = 3, 2
# A memory with more new names than this is a piece of work, whose names later work shares.
MAX_NAMES = 5
_NAME = re.compile(r"(?<=\w )[A-Z]\w{2,}|\b(?=\w*\d)\w{5,}")


def near_duplicates(memory: MemoryService, selection: Selection) -> list[Item]:
    """Returns other memories that repeat a selected line, or a name that the selection introduced.

    Recorded answers that have no memory come last.
    """
    if not selection.items:
        return []
    found = memory.store.projections.read(
        lambda read_model: _Search(read_model, selection).run(), memory.deadline
    )
    return [*found, *selection.recorded_answers]


def copies_elsewhere(memory: MemoryService, selection: Selection) -> int:
    """Returns how many copies of the selected turns other scopes hold."""
    turns = [item.id for item in selection.items if item.kind == "turn"]

    def count(read_model: ReadModel) -> int:
        found = (copy for id in turns for copy in documents.find_in_every_scope(read_model.db, id))
        return sum(copy.scope != memory.scope and can_be_set(copy.scope) for copy in found)

    return memory.store.projections.read(count, memory.deadline) if turns else 0


class _Search:
    def __init__(self, read_model: ReadModel, selection: Selection) -> None:
        self._read_model = read_model
        self._selected = {(item.id, item.scope) for item in selection.items}
        self._items = selection.items
        self._found: dict[int, Item] = {}
        self._document = cache(lambda row_id: documents.at_row_id(read_model.db, row_id))
        self._lines = cache(self._read_lines)

    def run(self) -> list[Item]:
        db, room = self._read_model.db, MAX_LINES
        for item in self._items:
            scope = segments.find_scope(db, item.scope)
            if room > 0 and scope and (key := documents.find_key(db, scope.number, item.id)):
                lines = self._lines(key.row_id)[:room]
                room -= len(lines)
                for _, wanted in lines:
                    self._follow_line(scope.number, wanted)
                self._follow_names(scope.number, item, [text for text, _ in lines])
        return sorted(self._found.values(), key=lambda item: (item.at, item.id))

    def _follow_line(self, scope: int, wanted: set[str]) -> None:
        if len(wanted) < LEAST_TERMS or len(wanted - specificity().keys()) < LEAST_UNCOMMON_TERMS:
            return
        least = len(wanted) * SAME_LINE
        for other in self._holders(scope, wanted, least):
            held = [own & wanted for _, own in self._lines(other.row_id)]
            windows = (held[at : at + WINDOW_LINES] for at in range(len(held)))
            if any(len(set().union(*window)) >= least for window in windows):
                self._add_item(other, wanted)

    def _follow_names(self, scope: int, item: Item, lines: list[str]) -> None:
        names = {frozenset(terms(name)) for line in lines for name in _NAME.findall(line)}
        new = []
        for name in islice(sorted(map(set, names), key=sorted), CANDIDATES):
            if name - specificity().keys():
                others = list(self._holders(scope, name, len(name)))
                if all(other.at >= item.at for other in others) and len(others) < CANDIDATES // 2:
                    new.append((name, others))
        for name, others in new if len(new) <= MAX_NAMES else ():
            for other in others:
                self._add_item(other, name)

    def _holders(self, scope: int, wanted: set[str], least: float) -> Iterator[Document]:
        ids = set(map(term_id, wanted))
        proposed, waiting = self._read_model.candidates(scope, sorted(ids), CANDIDATES)
        for row_id, held in records.holders(self._read_model.db, {*proposed, *waiting}, ids):
            other = self._document(row_id) if len(held) >= least else None
            if other and other.concept != SUMMARY and (other.id, other.scope) not in self._selected:
                yield other

    def _read_lines(self, row_id: int) -> list[tuple[str, set[str]]]:
        lines = lines_of(document) if (document := self._document(row_id)) else []
        return [(line.text, set(terms(line.text))) for line in lines if line.voice != "facts"]

    def _add_item(self, other: Document, wanted: set[str]) -> None:
        lines = [text for text, own in self._lines(other.row_id) if own & wanted]
        kind = "turn" if other.is_turn else other.concept
        preview = shorten(" ".join(lines), PREVIEW_CHARS)
        item = Item(other.id, other.scope, kind, other.at, other.session, preview, other.pinned)
        self._found.setdefault(other.row_id, item)
