"""Overruling what memory thinks is true, and asking why it said what it said."""

from typing import Annotated

import typer

from lintai.base.text import printable
from lintai.base.times import parse_time
from lintai.base.wording import local_time
from lintai.cli import completers
from lintai.cli.common import AsJson, SharedProvider, open_memory
from lintai.cli.memories import Id, long_enough
from lintai.cli.output import paint, print_json, say, warn
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.json_views import Json
from lintai.memory.lookup import memory_view
from lintai.memory.service import MemoryService
from lintai.memory.status import pins_notice
from lintai.memory.why import REASONS, explain
from lintai_projections.folds.documents import Document


def pin(id: Id, provider: SharedProvider = DEFAULT_PROVIDER, as_json: AsJson = False) -> None:
    """Declare that a memory holds, and put it in every briefing.

    Examples:
      lintai pin 96da
    """
    memory = open_memory(provider)
    document = memory.pin(id)
    _report(memory, document, f"Pinned {document.id}.", as_json)
    if notice := pins_notice(memory):
        warn(notice)


def unpin(id: Id, provider: SharedProvider = DEFAULT_PROVIDER, as_json: AsJson = False) -> None:
    """Treat a pinned memory like any other again.

    Examples:
      lintai unpin 96da
    """
    memory = open_memory(provider)
    document = memory.pin(id, pinned=False)
    _report(memory, document, f"Unpinned {document.id}.", as_json)


def supersede(
    old: Annotated[
        str,
        typer.Argument(
            callback=long_enough,
            autocompletion=completers.memories,
            help="The memory that no longer holds.",
        ),
    ],
    new: Annotated[
        str,
        typer.Argument(
            callback=long_enough,
            autocompletion=completers.memories,
            help="The one that stands in its place.",
        ),
    ],
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """Recall NEW wherever OLD would have been.

    Examples:
      lintai supersede 96da 636e
    """
    memory = open_memory(provider)
    document = memory.supersede(old, new)
    _report(memory, document, f"{document.id} is superseded by {document.superseded_by}.", as_json)


def why(
    session: Annotated[
        str,
        typer.Option(
            metavar="ID",
            autocompletion=completers.conversations,
            help="A conversation's id, or its start.",
        ),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show what the agent was last told, what was held back, and the reasons.

    Examples:
      lintai why
      lintai why --session 5b1c
    """
    memory, session = open_memory(DEFAULT_PROVIDER), printable(session)
    recalls = explain(memory, session)
    if as_json:
        print_json({"recalls": recalls})
        return
    if not recalls:
        say(f"No hook has weighed a memory {'in that conversation' if session else 'here'} yet.")
    for recall in recalls:
        told = "injected" if recall["shown"] or recall["rules"] else "injected nothing"
        when = local_time(parse_time(recall["time"]))
        print(
            paint(f"{when}  {recall['hook']} {told} in conversation {recall['session_id']}", "bold")
        )
        for verdict, key in (("shown", "shown"), ("held back", "held_back")):
            for item in recall[key]:
                _describe(verdict, item)
        for rule in recall["rules"]:
            reason = REASONS["rule"] if rule["state"] == "holds" else "a rule, removed since"
            print(f"\n  {paint(rule['id'], 'cyan')}  {paint('shown', 'green')}: {reason}")
            if rule["text"]:
                say(f"    > {rule['text']}")
        say()


def _describe(verdict: str, item: Json) -> None:
    verdict = paint(verdict, "green" if verdict == "shown" else "yellow")
    print(f"\n  {paint(item['id'], 'cyan')}  {verdict}: {printable(item['explanation'])}")
    if parts := ", ".join(f"{name} {value:g}" for name, value in item["score_parts"].items()):
        confidence = "" if item["confidence"] is None else f"; confidence {item['confidence']:.0%}"
        say(f"    score {item['score']:g} ({parts}){confidence}")
    for row in item["excerpt"].splitlines():
        say(f"    > {row}")


def _report(memory: MemoryService, document: Document, message: str, as_json: bool) -> None:
    if as_json:
        print_json(memory_view(memory, document))
    else:
        say(message)
