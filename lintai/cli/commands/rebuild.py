"""`lintai rebuild`."""

from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.base.wording import counted
from lintai.cli.maintenance import run_maintenance
from lintai.cli.opening import open_memory
from lintai.cli.options import AsJson
from lintai.cli.output import print_json, progress_bar, say
from lintai.clients import DEFAULT_PROVIDER


def rebuild(
    check: Annotated[
        bool,
        typer.Option("--check", help="Change nothing; exit 1 if the indexes differ from the log."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Rebuild the indexes and the Markdown files from the log. The log is not changed.

    Examples:
      lintai rebuild --check
      lintai rebuild
    """
    from lintai_projections.generations.check import check as compare

    memory = open_memory(DEFAULT_PROVIDER)
    run_maintenance(memory)
    store = memory.store
    if store.is_read_only():
        raise LintaiError(f"{store.folder} cannot be written. Check its owner and permissions.")
    projections, differences = store.projections, []
    with progress_bar("Indexing") as advance:
        if check:
            differences = compare(projections, advance, memory.embedder)
        else:
            projections.rebuild(advance, memory.embedder)
    events = store.log.head()
    if as_json:
        print_json({"events": events, "checked": check, "differences": differences})
    elif differences:
        say("\n".join([*differences, "Run `lintai rebuild` to fix this."]))
    else:
        say(f"{'The indexes match' if check else 'Rebuilt from'} {counted(events, 'event')}.")
    if differences:
        raise typer.Exit(1)
