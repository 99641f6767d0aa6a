"""Splits documents into lines, whose checksums record what was injected without its text."""

from collections.abc import Sequence

from msgspec import Struct

from lintai_projections.folds.documents import Document
from lintai_projections.language.sentences import checksum, split_lines


class Line(Struct, frozen=True):
    part: int
    label: str
    voice: str
    text: str
    checksum: int


def lines_of(document: Document) -> list[Line]:
    return [
        Line(number, label or document.speaker, part.voice, text, checksum(text))
        for number, (part, label) in enumerate(zip(document.parts, document.labels(), strict=True))
        for text in _lines_with_words(document.content[part.start : part.end])
    ]


def checksums(text: str) -> list[int]:
    return [checksum(line) for line in _lines_with_words(text)]


def rows(lines: Sequence[Line]) -> list[str]:
    """Returns the lines as text, with a label on the first line of each part."""
    return [
        f"{line.label}: {line.text}"
        if line.label and (at == 0 or lines[at - 1].part != line.part)
        else line.text
        for at, line in enumerate(lines)
    ]


def _lines_with_words(text: str) -> list[str]:
    lines = split_lines(text)
    return [line for line in lines if not line.startswith("```") and any(map(str.isalnum, line))]
