"""`lintai why`."""

from typing import Annotated

import typer

from lintai.base.text import printable
from lintai.base.times import parse_time
from lintai.base.wording import local_time
from lintai.cli import completers
from lintai.cli.maintenance import open_and_maintain
from lintai.cli.options import AsJson
from lintai.cli.output import paint, print_json, say
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.json_views import Json
from lintai.memory.why import REASONS, STATES, cause, explain


def why(
    session: Annotated[
        str,
        typer.Option(
            metavar="ID",
            autocompletion=completers.conversations,
            help="A conversation's id, or a prefix of it.",
        ),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show what was last injected, what was held back, and the reasons.

    Examples:
      lintai why
      lintai why --session 5b1c
    """
    memory, session = open_and_maintain(DEFAULT_PROVIDER), printable(session)
    recalls = explain(memory, session)
    if as_json:
        print_json({"recalls": recalls})
        return
    if not recalls:
        say(f"No hook has considered a memory {'in that conversation' if session else 'here'} yet.")
    for recall in recalls:
        action = "injected" if recall["printed"] or recall["remark"] else "injected nothing"
        when = local_time(parse_time(recall["time"]))
        print(
            paint(
                f"{when}  {recall['hook']} {action} in conversation {recall['session_id']}", "bold"
            )
        )
        say(cause(recall))
        for text in filter(None, (recall["remark"], recall["printed"])):
            say(f"\n{text}")
        for item in recall["shown"]:
            _print_memory("shown", item, with_excerpt=not recall["printed"])
        for item in recall["held_back"]:
            _print_memory("held back", item, with_excerpt=True)
        for rule in recall["rules"]:
            reason = REASONS["rule"] if rule["state"] == "holds" else "a rule, removed since"
            print(f"\n  {paint(rule['id'], 'cyan')}  {paint('shown', 'green')}: {reason}")
            if rule["text"]:
                say(f"    > {rule['text']}")
        say()


def _print_memory(verdict: str, item: Json, with_excerpt: bool) -> None:
    verdict = paint(verdict, "green" if verdict == "shown" else "yellow")
    print(f"\n  {paint(item['id'], 'cyan')}  {verdict}: {printable(item['explanation'])}")
    if item["state"] != "holds":
        say(f"    {STATES[item['state']]}")
    if parts := ", ".join(f"{name} {value:g}" for name, value in item["score_parts"].items()):
        confidence = "" if item["confidence"] is None else f"; confidence {item['confidence']:.0%}"
        say(f"    score {item['score']:g} ({parts}){confidence}")
    for row in item["excerpt"].splitlines() if with_excerpt else ():
        say(f"    > {row}")
