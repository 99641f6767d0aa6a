"""Summarises a memory in a few lines, for lists."""

from msgspec import Struct

from lintai.recall.quotes import answer_passages
from lintai.servers.ui.catalog import kinds_of
from lintai_projections.folds.documents import Document
from lintai_projections.language.sentences import shorten, split_lines

TITLE_CHARS = 160
GIST_LINES = 2
GIST_PASSAGES = 2
LINE_CHARS = 330


class Card(Struct, frozen=True):
    document: Document
    title: str
    gist: list[str]  # The first lines of the answer.
    marks: tuple[str, ...]  # The memory's kinds, except "outcome", which is an ordinary turn.


def card(document: Document) -> Card:
    name = title(document)
    opening = answer_passages(document)[:GIST_PASSAGES]
    lines = (line for passage in opening for line in split_lines(passage.text))
    prose = [n for n in lines if not n.startswith(("|", "#", "```")) and adds_to(name, n)]
    gist = [shorten(line, LINE_CHARS) for line in prose[:GIST_LINES]]
    return Card(document, name, gist, tuple(k for k in kinds_of(document) if k != "outcome"))


def title(document: Document) -> str:
    """Returns the memory's title, or else as many of its first lines as fit."""
    if document.title:
        return shorten(document.title, TITLE_CHARS)
    start, end = (document.parts[0].start, document.parts[0].end) if document.parts else (0, 0)
    text = ""
    for line in split_lines(document.content[start : min(end, start + 3 * TITLE_CHARS)]):
        if text and len(text) + len(line) > TITLE_CHARS:
            break
        text += "" if line.startswith("```") else f" {line}"
    return shorten(text or document.content, TITLE_CHARS)


def adds_to(title: str, line: str) -> bool:
    return line[: TITLE_CHARS // 2] not in title
