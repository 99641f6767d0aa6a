"""Cutting a file into the blocks that a search finds."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from lintai.memory.workspace import kinds
from lintai.memory.workspace.sections import Part, outline

# About 60 lines of code: nine functions of ten fit, and a block still has one subject.
MAX_BLOCK_CHARS = 2400
_BREAKS = ("\n\n", "\n", " ")


class Block(NamedTuple):
    start: int
    text: str
    names: tuple[str, ...]
    is_opening: bool  # It holds the heading or the definition, and does not just go on from it.


def split(path: str, text: str) -> list[Block]:
    blocks: list[Block] = []
    is_document = kinds.is_document(path)
    start = 0
    for part, following in pairwise([*outline(path, text), Part(len(text), ())]):
        # A heading with nothing of its own opens the section below it.
        is_above = is_document and part.names and following.names[:-1] == part.names
        if is_above and "\n" not in text[part.start : following.start].strip():
            continue
        for number, (begin, end) in enumerate(_pieces(text, start, following.start)):
            own = text[begin:end].lstrip("\n")
            if own and not own.isspace():
                blocks.append(Block(end - len(own), own.rstrip(), part.names, number == 0))
        start = following.start
    return blocks


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > MAX_BLOCK_CHARS:
        # Short of the end, so that no crumb is left over.
        cut = min(start + MAX_BLOCK_CHARS, end - MAX_BLOCK_CHARS // 4)
        for mark in _BREAKS:
            if (found := text.rfind(mark, start + MAX_BLOCK_CHARS // 4, cut)) >= 0:
                cut = found + len(mark)
                break
        yield start, cut
        start = cut
    yield start, end
