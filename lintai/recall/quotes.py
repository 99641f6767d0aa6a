"""Turns passages into quotes for a reader: in text order, and labelled with who said them."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from lintai.base.text import byte_size, one_row
from lintai.recall.term_weights import has_subject
from lintai_projections.folds import records
from lintai_projections.folds.documents import Document
from lintai_projections.folds.records import Passage
from lintai_projections.language.patterns import lazy_pattern

GAP = "…"
# The limit for a request that is shown only to say what an answer is about.
REQUEST_BYTES = 120
# A table, a list, a heading or code must begin its own row.
_BLOCK_START = lazy_pattern(r"[|>]|#+ |```|~~~|[-*] |\d+\. ")
_PADDING = lazy_pattern(r"(?<= ) +(?=\|)|(?<=---)-+(?=[ :]?\|)")


class Quote(Struct, frozen=True):
    document: Document
    label: str  # Empty if this quote continues the previous one.
    text: str

    def rows(self) -> list[str]:
        own = [_unpadded(row.rstrip()) for row in self.text.splitlines() if row.strip()]
        if not self.label:
            return own
        if not own or _BLOCK_START.match(own[0]):
            return [f"{self.label}:", *own]
        return [f"{self.label}: {own[0]}", *own[1:]]


def quoted(document: Document, passages: Iterable[Passage]) -> list[Quote]:
    labels, found = document.labels(), []
    before: Passage | None = None
    for passage in sorted(passages, key=lambda passage: passage.start):
        label, text = labels[passage.part] or document.speaker, passage.text
        if before and before.part == passage.part:
            label = ""
            if document.content[before.end : passage.start].strip(" \n-"):
                text = f"{GAP}\n{text}"
            else:  # An adjacent passage need not repeat the heading or the table header.
                text = _without_repeated_rows(text, before.text)
        found.append(Quote(document, label, text))
        before = passage
    return found


def with_request(document: Document, passages: Sequence[Passage]) -> list[Quote]:
    """Quotes the passages after the start of their request, unless that was only "yes, go on"."""
    quotes = quoted(document, passages)
    if not document.is_turn or any(passage.part < len(document.origins) for passage in passages):
        return quotes
    return [*(asked for asked in request_of(document) if has_subject(asked.text)), *quotes]


def request_of(turn: Document, size: int = REQUEST_BYTES) -> list[Quote]:
    """Returns the start of a turn's request on one line. Typed text is preferred to a paste."""
    parts = list(zip(turn.parts[: len(turn.origins)], turn.labels(), strict=False))
    own = [pair for pair in parts if pair[0].voice == "user"] or parts
    return [
        Quote(turn, label, one_row(turn.content[part.start : part.end], size))
        for part, label in own[:1]
    ]


def answer_passages(document: Document, every: list[Passage] | None = None) -> list[Passage]:
    """Returns the passages of a turn's final answer, or all passages of any other memory.

    A caller that already has the document's passages can pass them as `every`.
    """
    every = every or records.passages(document)
    if not document.is_turn:
        return every
    result = [p for p in every if p.part == len(document.origins) and p.voice == "assistant"]
    start = result[0].start + document.answer_at if result else 0
    return [passage for passage in result if passage.start >= start] or result[-1:]


def fitting(passages: Iterable[Passage], room: int) -> Iterator[Passage]:
    """Yields, in the given order, each passage that still fits into `room` bytes."""
    for passage in passages:
        if (size := size_of(passage)) <= room:
            room -= size
            yield passage


def size_of(passage: Passage) -> int:
    """Returns the passage's size in bytes, including its quote marks and a label."""
    return byte_size(passage.text) + len("> ") * (passage.text.count("\n") + 1) + len("Result: \n")


def as_text(quotes: Iterable[Quote]) -> str:
    return "\n".join(row for quote in quotes for row in quote.rows())


def _unpadded(row: str) -> str:
    """Removes the padding that lines up a table's columns, which a model does not need."""
    return _PADDING.sub("", row) if row.startswith("|") and row.endswith("|") else row


def _without_repeated_rows(text: str, before: str) -> str:
    rows, shown = text.split("\n"), set(before.split("\n"))
    while len(rows) > 1 and rows[0] in shown and not rows[0].startswith(("```", "~~~")):
        del rows[0]
    return "\n".join(rows)
