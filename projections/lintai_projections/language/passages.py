"""Cuts Markdown into passages that can be read by themselves.

A passage is a few whole blocks: paragraphs, lists, tables or code. A heading or a line that ends
in a colon stays with the block that it introduces. A block that is too long is cut between its
rows, and each later piece repeats what a reader needs: the heading, the table's header, the fence.
"""

from collections.abc import Iterator
from typing import NamedTuple

from lintai_projections.language.patterns import lazy_pattern

# About two paragraphs: long enough for a question's words to meet, short enough for one topic.
PASSAGE_BYTES = 650
# A block is kept whole up to this size.
BLOCK_BYTES = 900
# A passage that is shorter than this includes the next section too.
SHORT_BYTES = 250
MAX_LEAD_CHARS = 160

_FENCE = lazy_pattern(r" {0,8}(`{3,}|~{3,})")
_HEADING = lazy_pattern(r"#{1,6} |\*\*[^*]{1,80}\*\*:?\s*$")
_RULE = lazy_pattern(r"([-*_─━=])\1{2,}\s*$")
_TABLE_HEADER = lazy_pattern(r"\|.*\n\|[-:| ]+(?=\n)")
# Where a long block may be cut, best first: before an item or row, a line, a sentence, a word.
_BREAKS = tuple(lazy_pattern(mark) for mark in (r"\n(?=\S)", r"\n", r"[.!?] |[。！？]", " "))


class Span(NamedTuple):
    start: int
    end: int
    lead: str = ""  # Rows to show before the span, such as its heading.
    tail: str = ""  # The row that closes its code fence, if the span does not.

    def text(self, whole: str) -> str:
        own = whole[self.start : self.end].strip("\n").rstrip()
        return "\n".join(filter(None, (self.lead, own, self.tail)))


class _Block(NamedTuple):
    start: int
    end: int
    is_heading: bool = False


def split(text: str, start: int, end: int) -> list[Span]:
    """Returns the passages of `text[start:end]`, in order. There is at least one."""
    own = text[start:end]
    size = len(own.encode(errors="replace"))
    if size <= BLOCK_BYTES:
        return [Span(start, end)]
    chars_per_byte = len(own) / size
    pieces = _pieces(text, list(_blocks(text, start, end)), chars_per_byte)
    return list(_packed(pieces, chars_per_byte)) or [Span(start, end)]


def _blocks(text: str, start: int, end: int) -> Iterator[_Block]:
    first, fence, at = -1, "", start
    for row in text[start:end].split("\n"):
        row_end = at + len(row)
        if fence:
            if row.strip().startswith(fence) and not row.strip(f" \r{fence[0]}"):
                yield _Block(first, row_end)
                first, fence = -1, ""
        elif row[:1].isalpha():  # Most rows are plain text, which no pattern matches.
            first = at if first < 0 else first
        else:
            opening, is_heading = _FENCE.match(row), bool(_HEADING.match(row))
            is_gap = not row.strip() or bool(_RULE.match(row))
            if first >= 0 and (opening or is_heading or is_gap):
                yield _Block(first, at - 1)
                first = -1
            if is_heading:
                yield _Block(at, row_end, True)
            elif first < 0 and not is_gap:
                first, fence = at, opening[1] if opening else ""
        at = row_end + 1
    if first >= 0:
        yield _Block(first, end)


def _pieces(text: str, blocks: list[_Block], chars_per_byte: float) -> Iterator[tuple[Span, bool]]:
    """Yields each block with its introduction, and whether it must begin a passage of its own."""
    heading = introduction = lead = ""
    waiting: _Block | None = None
    for block in blocks:
        own = text[block.start : block.end].rstrip()
        is_short = len(own) <= BLOCK_BYTES * chars_per_byte / 2
        if block is not blocks[-1] and is_short and (block.is_heading or own[-1] in ":："):
            if waiting and block.end - waiting.start > BLOCK_BYTES * chars_per_byte:
                yield Span(waiting.start, block.start), waiting.is_heading
                waiting = None
            lead = lead if waiting else heading
            waiting = waiting or block
            if len(own) <= MAX_LEAD_CHARS:
                heading, introduction = (own, "") if block.is_heading else (heading, own)
            continue
        first, *rest = _cut(text, block, chars_per_byte)
        opener = waiting or block
        lead = "" if opener.is_heading else lead if waiting else heading
        yield Span(opener.start, first.end, lead, first.tail), opener.is_heading
        for span in rest:
            yield (
                span._replace(lead="\n".join(filter(None, (introduction or heading, span.lead)))),
                True,
            )
        waiting, introduction = None, ""


def _cut(text: str, block: _Block, chars_per_byte: float) -> list[Span]:
    start, end = block.start, block.end
    lead = tail = ""
    if fence := _FENCE.match(text, start, end):
        lead = tail = fence[1][:MAX_LEAD_CHARS]
    elif (header := _TABLE_HEADER.match(text, start, end)) and len(header[0]) <= 2 * MAX_LEAD_CHARS:
        lead = header[0]
    spans: list[Span] = []
    reach = int(PASSAGE_BYTES * chars_per_byte)
    while end - start > BLOCK_BYTES * chars_per_byte:
        stop = _last_break(text, start + reach // 3, start + reach)
        spans.append(Span(start, stop, lead if spans else "", tail))
        start = stop
    return [*spans, Span(start, end, lead if spans else "")]


def _last_break(text: str, earliest: int, latest: int) -> int:
    for mark in _BREAKS:
        if found := list(mark.finditer(text, earliest, latest)):
            return found[-1].end()
    return latest


def _packed(pieces: Iterator[tuple[Span, bool]], chars_per_byte: float) -> Iterator[Span]:
    current: Span | None = None
    for span, opens in pieces:
        if current:
            is_short = current.end - current.start < SHORT_BYTES * chars_per_byte
            limit = (BLOCK_BYTES if is_short else PASSAGE_BYTES) * chars_per_byte
            if span.end - current.start <= limit and (is_short or not opens):
                current = current._replace(end=span.end, tail=span.tail)
                continue
            yield current
        current = span
    if current:
        yield current
