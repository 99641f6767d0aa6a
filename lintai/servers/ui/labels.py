"""The pages' words for dates, counts and the store's own vocabulary."""

from collections.abc import Callable
from shlex import quote
from typing import Any

from lintai.base import times
from lintai.base.wording import counted
from lintai.clients import PROVIDERS, adapter_for
from lintai.evaluation.report.phrases import amount
from lintai_projections.folds.documents import Document
from lintai_projections.language.sentences import shorten

KINDS = {
    "outcome": "Turn",
    "checkpoint": "Unfinished",
    "session-summary": "Summary",
}
# The parts of a score.
PARTS = {
    "words": "It holds the words",
    "neighbours": "It and the turns next to it hold the words",
    "meaning": "It is near in meaning",
    "session": "Its whole conversation matches",
    "date": "It was said at the time that is named",
    "speaker": "Its speaker is named",
    "role": "An assistant's message counts less",
    "reply": "It follows a matching question",
    "opening": "It opens its conversation",
    "standing": "Up for a pin; down for an abandoned turn",
    "graph": "It shares a rare name with a top result",
    "named": "It has a commit, PR, ticket or branch that is named",
    "recent": "It is from the latest conversations",
    "branch": "It is from this branch",
    "passage": "What its best passage gained or lost against the others",
}
# How a memory's commit relates to the checkout, and the style in which to show that.
REVISIONS = {
    "exact": ("checked out now", "good"),
    "ancestor": ("in this branch's history", ""),
    "diverged": ("not in this branch's history", "doubt"),
    "unknown": ("unknown to git", "doubt"),
}


def iso_day(ms: int) -> str:
    return times.to_local(ms).date().isoformat()


def date(ms: int) -> str:
    moment = times.to_local(ms)
    return f"{moment.day} {moment:%b %Y}"


def day(ms: int) -> str:
    moment = times.to_local(ms)
    ago = (times.to_local(times.now()).date() - moment.date()).days
    return {0: "Today", 1: "Yesterday"}.get(ago) or f"{moment:%A}, {moment.day} {moment:%B %Y}"


def kind(name: str) -> str:
    return KINDS.get(name, name.capitalize())


def noun(document: Document) -> str:
    return "turn" if document.is_turn else kind(document.concept).lower()


def sections(document: Document) -> list[tuple[str, str, str]]:
    """Returns each part's label, voice and text."""
    parts = zip(document.labels(), document.parts, strict=True)
    return [(label, part.voice, document.content[part.start : part.end]) for label, part in parts]


def client(provider: str) -> str:
    return adapter_for(provider).title if provider in PROVIDERS else provider


FILTERS: dict[str, Callable[..., Any]] = {
    **{
        each.__name__: each
        for each in (iso_day, date, day, counted, kind, noun, client, amount, shorten, quote)
    },
    "clock": lambda ms, form="%H:%M": format(times.to_local(ms), form),
    "moment": lambda ms: f"{date(ms)}, {times.to_local(ms):%H:%M}",
    "sections": sections,
    "pieces": lambda number: counted(number, "piece of work", "pieces of work"),
    "parse_time": times.parse_time,
    "memories": lambda number: counted(number, "memory", "memories"),
}
