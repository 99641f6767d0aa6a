"""`lintai list`."""

from typing import Annotated

import typer

from lintai.base.wording import local_time
from lintai.cli.maintenance import open_and_maintain
from lintai.cli.memory_printing import SHORT_ID, marks
from lintai.cli.options import AsJson, Branch, File, Session, SharedProvider, Since, Until
from lintai.cli.output import is_terminal, print_json, print_table, say
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory import json_views
from lintai.recall.filters import NO_FILTERS, parse_filters


def list_(
    limit: Annotated[
        int, typer.Option(min=1, max=10**9, metavar="N", help="How many memories.")
    ] = 20,
    branch: Branch = None,
    file: File = None,
    session: Session = None,
    since: Since = None,
    until: Until = None,
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """List the latest memories, newest first.

    Examples:
      lintai list
      lintai list --file shop/cart.py --limit 100 --json
    """
    filters = parse_filters(branch, file, session, since, until)
    memory = open_and_maintain(provider)
    found = memory.recent(limit, filters)
    previews: list[json_views.Json] = [
        json_views.preview(each)
        | {"pinned": each.pinned, "superseded_by": each.superseded_by or None}
        for each in found
    ]
    if as_json:
        print_json({"memories": previews})
    elif not found and filters != NO_FILTERS:
        say("No memory matches these filters.")
    elif not found:
        how = "`lintai import` reads past conversations; `lintai remember` adds one."
        say(f"No memories yet. {how}")
    else:
        length = SHORT_ID if is_terminal() else None
        rows = [
            (d.id[:length], local_time(d.at), ", ".join([d.concept, *marks(p)]), p["preview"])
            for d, p in zip(found, previews, strict=True)
        ]
        print_table(rows, ("ID", "WHEN", "KIND", "TEXT"), cut=True)
