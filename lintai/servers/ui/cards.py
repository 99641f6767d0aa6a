"""Summarises a memory in a few lines, for lists."""

import re

from msgspec import Struct

from lintai.capture.turns.markdown_cuts import OMISSION, blocks_of, has_code
from lintai.capture.turns.narration import without_narration
from lintai.recall.pieces_of_work import TITLE_WEIGHT
from lintai.recall.quotes import GAP
from lintai.recall.term_weights import subject_weight
from lintai.servers.ui.catalog import kinds_of
from lintai_projections.folds.documents import Document
from lintai_projections.language.sentences import shorten, split_lines

TITLE_CHARS = 140
GIST_CHARS = 300
# Only this much of a text is read for its gist.
OPENING_CHARS = 2000
_HEADING_MARK = re.compile(r"#{1,6} +")
_ITEM_MARK = re.compile(r"(?:[-*+>]|\d+[.)]) +")
_NO_PROSE = re.compile(r"\||([-*_=])\1{2,}$")
_INTRODUCTION = re.compile(r"\bHere(?:['’]s| is) (?:a|the|what) [\w '’]{1,40}:(?= )")
_NUMBER = re.compile(r"\b\d+\b")
_SENTENCE_ENDS = (*".:!?;,…。：！？",)


class Card(Struct, frozen=True):
    document: Document
    title: str
    gist: str  # The opening of the answer, as far as the title does not have it.
    marks: tuple[str, ...]  # The memory's kinds, except "outcome", which is an ordinary turn.


def card(document: Document) -> Card:
    """A turn whose request names nothing, like "yes, do 1", is titled by what came of it."""
    name, opening = title(document), gist(document)
    if document.is_turn and subject_weight(_NUMBER.sub("", name)) < 1:
        made = [pull.title for pull in document.pull_requests]
        made += [commit.subject for commit in document.commits]
        made += [line for line in split_lines(opening) if subject_weight(line) >= TITLE_WEIGHT]
        name = shorten(next(filter(None, made), name), TITLE_CHARS)
    rest = " ".join(line for line in split_lines(opening) if adds_to(name, line))
    return Card(document, name, rest, tuple(k for k in kinds_of(document) if k != "outcome"))


def title(document: Document) -> str:
    """Returns the memory's title, its opening heading, or as many of its first lines as fit."""
    if document.title:
        return shorten(document.title, TITLE_CHARS)
    start, end = (document.parts[0].start, document.parts[0].end) if document.parts else (0, 0)
    text = ""
    for line in split_lines(document.content[start : min(end, start + 3 * TITLE_CHARS)]):
        heading = _HEADING_MARK.match(line)
        if text and (heading or len(text) + len(line) > TITLE_CHARS):
            break
        if heading:
            return shorten(line[heading.end() :], TITLE_CHARS)
        text += "" if line.startswith("```") else f" {line}"
    return shorten(text or document.content, TITLE_CHARS)


def gist(document: Document) -> str:
    """Returns the opening of a turn's answer, without "Let me start...", or of any other memory."""
    if not document.is_turn:
        start = document.parts[0].start if document.parts else 0
        return as_prose(document.content[start:])
    answer = document.final_answer()[:OPENING_CHARS]
    return as_prose(without_narration(answer, after_failure=True))


def as_prose(text: str) -> str:
    """Returns the opening of some Markdown as one line, without its headings, code and tables."""
    prose = ""
    for block in blocks_of(text[:OPENING_CHARS]):
        for row in [] if has_code(block) else map(str.strip, block.split("\n")):
            if row in (OMISSION, GAP) or _HEADING_MARK.match(row) or _NO_PROSE.match(row):
                continue
            item = _ITEM_MARK.match(row)
            is_open = prose and not prose.rstrip("*").endswith(_SENTENCE_ENDS)
            prose += f"{' · ' if is_open else ' '}{row[item.end() :] if item else row}"
    prose = " ".join(_INTRODUCTION.sub("", prose).split())
    if len(prose) <= GIST_CHARS:
        return prose
    prose = shorten(prose, GIST_CHARS)
    return prose + "".join(mark for mark in ("`", "**") if prose.count(mark) % 2)


def adds_to(title: str, line: str) -> bool:
    return line[: TITLE_CHARS // 2] not in title
