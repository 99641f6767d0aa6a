"""Search, with the last word completed while it is being typed."""

import re
from collections import Counter
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from lintai.base import times
from lintai.base.text import as_query
from lintai.memory.service import MIN_ID_PREFIX
from lintai.recall import conversation_outline
from lintai.recall.ranking.query import analyse
from lintai.recall.search import Result
from lintai.servers.ui.cards import Card, adds_to, card
from lintai.servers.ui.visit import View, Visit
from lintai_projections.folds import documents
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.language.terms import terms
from lintai_projections.read_model import ReadModel

FIRST, MORE, MOST = 10, 30, 190
EXCERPT_ROWS = 3
# The index has only hashes of words, so completions come from this many of the latest memories.
COMPLETED_FROM = 1000
_ID = re.compile(r"(?=.*\d)[0-9a-f]{7,}(?:-[0-9a-f]*)*", re.I)
_LAST_WORD = re.compile(r"(?<!\w)\w{2,40}\Z")


class Found(Struct, frozen=True):
    result: Result
    card: Card
    rows: list[str]


def page(visit: Visit) -> View:
    typed, memory = as_query(visit["q"]), visit.memory
    if not typed.strip():
        return View("search", {"text": ""})
    text = typed.strip()
    is_id = bool(_ID.fullmatch(text))
    named = _with_id(visit, text)
    if not (is_id or named):
        text = memory.read(lambda model, scope: _completed(model, scope, typed), typed).strip()
    # Each step of "Show more" is a page that also holds the pages before it.
    limit = FIRST + MORE * (visit.paging(MOST - FIRST + MORE, MORE).number - 1)
    results = _ranked(visit, text, limit)
    if is_id:  # Words that only resemble an id are never what was meant.
        results = [result for result in results if _mentions(result, text)]
    wanted = highlights(visit, text)
    cards = [(result, card(result.document)) for result in results[:limit]]
    values = {
        "text": text,
        "is_completed": text != typed.strip(),
        "wanted": wanted,
        "named": named,
        "found": [Found(result, own, _rows(result, own, wanted)) for result, own in cards],
        "is_cut": len(results) > limit,
        "next_page": (limit - FIRST) // MORE + 2 if limit < MOST else None,
    }
    return View("search", values)


def _ranked(visit: Visit, text: str, limit: int) -> list[Result]:
    """Returns more than `limit` results if there are more, and the same order for any limit.

    A longer list is ranked differently, so the first results stay those that an agent gets.
    """

    def search(count: int) -> list[Result]:
        as_of = inf if visit.as_of is None else visit.as_of
        return list(visit.memory.search(text, count + 1, as_of, history=bool(visit["history"])))

    first = search(FIRST)
    if limit == FIRST:
        return first
    shown = {result.document.id for result in first[:FIRST]}
    return first[:FIRST] + [result for result in search(MOST) if result.document.id not in shown]


def _with_id(visit: Visit, text: str) -> list[tuple[bool, Card]]:
    """Returns the memories and conversations whose id starts with the text.

    A conversation is marked with True, and is represented by its first memory.
    """

    def conversations(read_model: ReadModel, scope: Scope) -> list[Document]:
        db = read_model.db
        sessions = conversation_outline.sessions_starting(db, scope.number, text)
        outlines = (conversation_outline.outline(db, scope.number, each, 1) for each in sessions)
        return [replace(each.first, title=each.title) for each in outlines if each]

    if len(text) < MIN_ID_PREFIX or text.isalpha():
        return []
    found = [(False, card(document)) for document in visit.memory.starting_with(text)]
    firsts = visit.memory.read(conversations, list[Document]())
    return found + [(True, card(first)) for first in firsts]


def _mentions(result: Result, id: str) -> bool:
    """The part "named" also finds a commit by a longer or shorter form of its id."""
    return id.lower() in result.document.content.lower() or result.parts.get("named", 0) > 0


def highlights(visit: Visit, text: str) -> frozenset[str]:
    """The terms that the ranking looks for, with their synonyms."""
    text = as_query(text)

    def query(read_model: ReadModel, scope: Scope) -> frozenset[str]:
        return frozenset(analyse(read_model.db, scope, text, times.now()).weights_with_synonyms)

    return visit.memory.read(query, frozenset()) if text else frozenset()


def _completed(read_model: ReadModel, scope: Scope, typed: str) -> str:
    """Completes a last word that no memory contains to the most common word that starts with it."""
    last = _LAST_WORD.search(typed)
    if not last or not terms(last[0]):
        return typed
    asked = analyse(read_model.db, scope, last[0], times.now())
    if asked.spans or len(asked.terms) == len(asked.weights):
        return typed
    latest = documents.latest(read_model.db, scope.number, COMPLETED_FROM)
    start = last[0].lower()
    # With the literal first, the scan runs at the speed of `str.find`.
    longer = re.compile(rf"{re.escape(start)}(?<![^\W_].{{{len(start)}}})[^\W_]{{1,40}}")
    words = Counter(word for each in latest for word in longer.findall(each.content.lower()))
    best = next((word for word, _ in words.most_common() if terms(word)), last[0])
    return typed[: last.start()] + best


def _rows(result: Result, card: Card, wanted: frozenset[str]) -> list[str]:
    """Returns the excerpt's rows that the title lacks. If there are many, only matching rows."""
    labels = tuple(f"{label}: " for label in result.document.labels() if label)
    rows = [r.partition(": ")[2] if r.startswith(labels) else r for r in result.excerpt.split("\n")]
    fresh = [row for row in rows if adds_to(card.title, row)]
    best = sorted(fresh, key=lambda row: -len(wanted.intersection(terms(row))))[:EXCERPT_ROWS]
    return [row for row in fresh if row in best]
