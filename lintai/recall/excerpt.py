"""The lines of a document that bear on a query."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from math import sqrt

from msgspec import Struct
from msgspec.structs import replace

from lintai.capture.narration import SUBSTANTIAL_CHARS
from lintai.capture.text import GAP, byte_size
from lintai.recall.everyday import specificity
from lintai_projections import records
from lintai_projections.documents import Document
from lintai_projections.text.lines import checksum, shorten, split_lines
from lintai_projections.text.terms import terms

LINE_CHARS = 320
# What a line gains from a match so many lines before it: answers follow their subject.
NEARBY = {1: 0.5, 2: 0.35, 3: 0.25, 4: 0.15, -1: 0.25}
# What the first lines of the result gain from a match in the request.
ANSWERING = (0.6, 0.5, 0.45, 0.4, 0.35, 0.3)
# What the lines of the passage nearest in meaning gain; the best line by its words has 1.
MEANING = 0.5
# Lines that score less than this against the best are left out, even if there is room.
LEAST = 0.12
# What a turn's first line gains, and its last few; and what is left of a filler's score.
ASKING, CONCLUDING, CONCLUDING_LINES = 0.7, 0.4, 8
FILLER_SHARE = 0.3
SHORT_CHARS = 20
REQUEST_LINES = 2  # Besides the first.
# An agent's exclamations, and its announcements of what it is about to do.
_FILLER = re.compile(
    r"(?i)[\w' ]{1,24}!$"
    r"|(?:(?:now|first|next|ok|okay|wait|actually),? )?(?:let me|i'll now|i need to) "
)


class Line(Struct, frozen=True):
    part: int
    label: str
    voice: str
    text: str
    checksum: int
    start: int = 0
    worth: float = 0.0  # Tells which lines to give up first.


def lines_of(document: Document) -> list[Line]:
    found, content = [], document.content
    for index, (part, label) in enumerate(zip(document.parts, document.labels(), strict=True)):
        label, start = label or document.speaker, part.start
        for text in split_lines(content[part.start : part.end]):
            start = content.find(text, start)
            if text != GAP.strip() and not text.startswith("```") and any(map(str.isalnum, text)):
                found.append(Line(index, label, part.voice, text, checksum(text), start))
    return found


def excerpt(
    document: Document,
    weights: Mapping[str, float],
    budget: int,
    known: Container[object] = (),
    cosines: Sequence[float] = (),
    favoured: Container[int] = (),
) -> list[Line]:
    """Within `budget` bytes, in the document's order. Empty if the best match is `known`.

    `weights` are those of the query's terms, and `cosines` those of the document's passages.
    """
    lines = lines_of(document)
    held = [weights.keys() & terms(line.text) for line in lines]
    # A term that fills the document does not tell its lines apart.
    counts = Counter(term for own in held for term in own)
    own = [
        sum(weights[term] / sqrt(counts[term]) for term in sorted(found))
        + (line.checksum in favoured)
        for line, found in zip(lines, held, strict=True)
    ]
    best = max(own, default=0)
    matches = [line for line, score in zip(lines, own, strict=True) if score > best / 2]
    if _is_told(lines, matches, known, document.is_turn):
        return []
    scores = _spread(lines, [score / best for score in own]) if best else [1.0] * len(lines)
    passages = records.passages(document)
    if len(cosines) == len(passages) > 1 and max(cosines) > 0:
        ends = [passage.end for passage in passages[:-1]]
        gains = [MEANING * (max(cosine, 0) / max(cosines)) ** 3 for cosine in cosines]
        scores = [
            s + gains[bisect_right(ends, n.start)] for s, n in zip(scores, lines, strict=True)
        ]
    if document.is_turn and best:
        scores = _as_of_a_turn(lines, scores)
        scores = [
            s * bool(n or not _says_nothing(line))
            for s, n, line in zip(scores, own, lines, strict=True)
        ]
    return _fitting(lines, scores, budget, known, weights)


def trimmed(lines: list[Line], excess: int, kept: Container[int]) -> list[Line]:
    """Shorter by `excess` bytes, without the lines of least worth; empty if that cannot be."""
    dropped = set()
    for line in sorted(lines, key=lambda line: (line.worth, -line.start))[:-1]:
        if excess > 0 and line.checksum not in kept:
            dropped.add(line)
            excess -= byte_size(line.text)
    return [line for line in lines if line not in dropped] if excess <= 0 else []


def answer_of(document: Document, budget: int) -> list[Line]:
    """How a turn's result opens and concludes; of anything else, how it opens."""
    lines = [
        line for line in lines_of(document) if line.voice == "assistant" or not document.is_turn
    ]
    scores = [max(1 / (1 + at), 0.9 / (len(lines) - at), LEAST) for at in range(len(lines))]
    return _fitting(lines, scores, budget, (), {})


def rows(lines: Sequence[Line]) -> list[str]:
    """Each part's first row carries its label."""
    return [
        f"{line.label}: {line.text}"
        if line.label and (at == 0 or lines[at - 1].part != line.part)
        else line.text
        for at, line in enumerate(lines)
    ]


def _is_told(
    lines: list[Line], matches: list[Line], known: Container[object], is_turn: bool
) -> bool:
    """A turn's answer decides: a briefing may have quoted its request alone, or its answer."""
    if not any(line.checksum in known for line in matches):
        return False
    if not is_turn:
        return all(line.checksum in known for line in matches)
    if answering := [line for line in matches if line.voice != "user"]:
        return all(line.checksum in known for line in answering)
    answer = [line for line in lines if line.voice == "assistant"]
    is_news = not any(line.checksum in known for line in answer)
    return not (is_news and sum(len(line.text) for line in answer) >= SUBSTANTIAL_CHARS)


def _spread(lines: list[Line], own: list[float]) -> list[float]:
    scores = list(own)
    for at, score in enumerate(own):
        if score:
            for distance, share in NEARBY.items():
                near = at + distance
                if 0 <= near < len(lines) and lines[near].part == lines[at].part:
                    scores[near] = max(scores[near], own[near] + share * score)
    asked = max((n for line, n in zip(lines, own, strict=True) if line.part == 0), default=0)
    answer = (at for at, line in enumerate(lines) if line.voice == "assistant" and line.part > 0)
    for at, share in zip(answer, ANSWERING, strict=False):
        scores[at] += share * asked
    return scores


def _as_of_a_turn(lines: list[Line], scores: list[float]) -> list[float]:
    """What was asked and how it ended say more than the agent's talk along the way."""
    scores = list(scores)
    is_filler = [line.voice == "assistant" and bool(_FILLER.match(line.text)) for line in lines]
    said = [at for at, line in enumerate(lines) if line.voice == "assistant" and not is_filler[at]]
    for at in said[-CONCLUDING_LINES:]:
        scores[at] += CONCLUDING
    asked = [at for at, line in enumerate(lines) if line.part == 0]
    for at in asked[:1]:
        scores[at] += ASKING
    if said:  # A pasted error matches in many lines, and the reader has it already.
        for at in sorted(asked[1:], key=lambda at: -scores[at])[REQUEST_LINES:]:
            is_filler[at] = True
    return [
        score * (FILLER_SHARE if idle else 1) for score, idle in zip(scores, is_filler, strict=True)
    ]


def _says_nothing(line: Line) -> bool:
    """A request such as "Fix it."."""
    is_short = line.voice == "user" and len(line.text) < SHORT_CHARS and line.text.endswith(".")
    return is_short and specificity().keys() >= set(terms(line.text))


def _fitting(
    lines: list[Line],
    scores: list[float],
    budget: int,
    known: Container[object],
    weights: Mapping[str, float],
) -> list[Line]:
    chosen: dict[int, tuple[int, Line]] = {}
    for at in sorted(range(len(lines)), key=lambda at: -scores[at]):
        line = lines[at]
        if scores[at] >= LEAST and line.checksum not in known and line.checksum not in chosen:
            line = _clipped(line, weights)
            if (size := byte_size(line.text) + len("\n> ")) <= budget:
                chosen[line.checksum] = at, replace(line, worth=scores[at])
                budget -= size
    return [line for _, line in sorted(chosen.values(), key=lambda pair: pair[0])]


def _clipped(line: Line, weights: Mapping[str, float]) -> Line:
    """A very long line is cut to the stretch around its best word."""
    limit = (
        LINE_CHARS if line.text.isascii() else LINE_CHARS * len(line.text) // byte_size(line.text)
    )
    if len(line.text) <= limit:
        return line
    # A run without spaces is looked at in pieces.
    pieces = (word[at : at + 40] for word in line.text.split() for at in range(0, len(word), 30))
    best = max(pieces, key=lambda piece: sum(weights.get(term, 0) for term in terms(piece)))
    start = min(max(line.text.find(best) - limit // 3, 0), len(line.text) - limit)
    text = ("…" if start else "") + shorten(line.text[start:], limit)
    return replace(line, text=text)
