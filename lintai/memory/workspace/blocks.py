"""Cuts a file into blocks, the units that a search returns."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from lintai.memory.workspace import file_kinds
from lintai.memory.workspace.sections import Part, outline

# This is about 60 lines of code. Nine functions in ten fit, and a block still has one subject.
MAX_BLOCK_CHARS = 2400
_BREAKS = ("\n\n", "\n", " ")


class Block(NamedTuple):
    start: int
    text: str
    names: tuple[str, ...]
    is_opening: bool  # True for the first block of a section or a definition.


def split(path: str, text: str) -> list[Block]:
    blocks: list[Block] = []
    is_document = file_kinds.is_document(path)
    start = 0
    for part, following in pairwise([*outline(path, text), Part(len(text), ())]):
        # A heading with no text under it joins its first subsection.
        is_parent = is_document and part.names and following.names[:-1] == part.names
        if is_parent and "\n" not in text[part.start : following.start].strip():
            continue
        for number, (begin, end) in enumerate(_pieces(text, start, following.start)):
            piece = text[begin:end].lstrip("\n")
            if piece and not piece.isspace():
                blocks.append(Block(end - len(piece), piece.rstrip(), part.names, number == 0))
        start = following.start
    return blocks


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > MAX_BLOCK_CHARS:
        # Cut well before the end, so that the last piece is not tiny.
        cut = min(start + MAX_BLOCK_CHARS, end - MAX_BLOCK_CHARS // 4)
        for mark in _BREAKS:
            if (found := text.rfind(mark, start + MAX_BLOCK_CHARS // 4, cut)) >= 0:
                cut = found + len(mark)
                break
        yield start, cut
        start = cut
    yield start, end
