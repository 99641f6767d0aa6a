"""`lintai inspect`."""

import os
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from lintai.base.locate import STORE
from lintai.cli.maintenance import run_maintenance
from lintai.cli.opening import open_memory
from lintai.cli.options import HERE, AlwaysJson, AsOf, parse_as_of
from lintai.cli.output import print_json, print_json_array
from lintai.clients import DEFAULT_PROVIDER, adapter_for

View = Literal["summary", "events", "source-documents", "records", "segments"]


def inspect(
    store: Annotated[
        Path, typer.Argument(help="A project, its .lint-ai, or .lint-ai/<provider>-memory.")
    ] = HERE,
    view: Annotated[
        View,
        typer.Option(
            "--inspect-view", metavar="VIEW", help=f"One of: {', '.join(get_args(View))}."
        ),
    ] = "summary",
    as_of: AsOf = None,
    as_json: AlwaysJson = False,
) -> None:
    """Print the log, or what was indexed from it, as JSON.

    Examples:
      lintai inspect
      lintai inspect --inspect-view source-documents | jq '.[].links'
    """
    from lintai.memory.inspection import LISTS, Inspection

    # Symbolic links are not resolved, so that a store that is a link is still refused.
    provider, folder = "", Path(os.path.abspath(store))
    if folder.parent.name == STORE and folder.name.endswith("-memory"):
        provider, folder = adapter_for(folder.name.removesuffix("-memory")).name, folder.parent
    memory = open_memory(DEFAULT_PROVIDER, folder.parent if folder.name == STORE else folder)
    run_maintenance(memory)
    cutoff = memory.by_time_said().cutoff(parse_as_of(as_of))
    with memory.snapshot(cutoff) as state:
        inspection = Inspection(memory.store.log, state, cutoff, memory.scope, provider)
        if view == "summary":
            print_json(inspection.summary())
        else:
            print_json_array(LISTS[view](inspection))
