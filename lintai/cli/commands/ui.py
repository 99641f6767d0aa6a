"""`lintai ui`."""

import os
from typing import Annotated

import typer

from lintai.cli.maintenance import run_maintenance
from lintai.cli.opening import open_memory
from lintai.cli.options import HERE, ProjectArgument
from lintai.cli.output import is_terminal, progress_bar, warn
from lintai.clients import DEFAULT_PROVIDER


def ui(
    project: ProjectArgument = HERE,
    port: Annotated[
        int, typer.Option(min=0, max=65_535, metavar="N", help="The port. With 0, any free one.")
    ] = 0,
    no_open: Annotated[
        bool, typer.Option("--no-open", help="Only print the address; open no browser.")
    ] = False,
) -> None:
    """Browse, search and correct the project's memory, in a local page.

    Examples:
      lintai ui
      lintai ui --port 7777 --no-open  # at the far end of an SSH tunnel
    """
    from lintai.servers.ui.server import listen, serve
    from lintai.servers.ui.site import Site

    memory = open_memory(DEFAULT_PROVIDER, project)
    with listen(port) as listener:
        run_maintenance(memory)
        memory.store.close()
        site = Site(memory.project, os.environ)
        with progress_bar("Opening") as advance:
            site.prepare(advance)

        def ready(url: str) -> None:
            warn(f"Showing the memory of {memory.project.root} until Ctrl-C, at")
            print(url, flush=True)

        serve(site, listener, is_terminal() and not no_open, ready)
