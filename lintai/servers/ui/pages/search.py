"""Search, with the last word completed while it is being typed."""

import re
from collections import Counter
from math import inf

from msgspec import Struct

from lintai.base import times
from lintai.base.text import as_query
from lintai.recall.ranking.query import analyse
from lintai.recall.search import Result
from lintai.servers.ui.cards import Card, adds_to, card
from lintai.servers.ui.visit import View, Visit
from lintai_projections.folds import documents
from lintai_projections.folds.segments import Scope
from lintai_projections.language.terms import terms
from lintai_projections.read_model import ReadModel

FIRST, MORE = 10, 50
EXCERPT_ROWS = 3
# The index has only hashes of words, so completions come from this many of the latest memories.
COMPLETED_FROM = 1000
_LAST_WORD = re.compile(r"(?<!\w)\w{2,40}\Z")


class Found(Struct, frozen=True):
    result: Result
    card: Card
    rows: list[str]


def page(visit: Visit) -> View:
    typed, memory = as_query(visit["q"]), visit.memory
    if not typed.strip():
        return View("search", {"text": ""})
    text = memory.read(
        lambda read_model, scope: _completed(read_model, scope, typed), typed
    ).strip()
    limit = MORE if visit["more"] else FIRST
    as_of = inf if visit.as_of is None else visit.as_of
    results = memory.search(text, limit + 1, as_of, history=bool(visit["history"]))

    cards = [(result, card(result.document)) for result in results[:limit]]
    wanted = highlights(visit, text)
    values = {
        "text": text,
        "is_completed": text != typed.strip(),
        "wanted": wanted,
        "found": [Found(result, own, _rows(result, own, wanted)) for result, own in cards],
        "has_more": len(results) > limit == FIRST,
    }
    return View("search", values)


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
