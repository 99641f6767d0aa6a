"""`lintai show`."""

from typing import Annotated

import typer

from lintai.cli import completers
from lintai.cli.maintenance import open_and_maintain
from lintai.cli.memory_printing import print_conversation, print_memory
from lintai.cli.options import AsJson, SharedProvider, check_id_length
from lintai.cli.output import print_json
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.lookup import look_up


def show(
    id: Annotated[
        str,
        typer.Argument(
            autocompletion=completers.memories,
            help="A memory's or a conversation's id, or its first four or more characters.",
        ),
    ],
    page: Annotated[
        int, typer.Option(min=1, max=10**9, metavar="N", help="Which page of an outline.")
    ] = 1,
    provider: SharedProvider = DEFAULT_PROVIDER,
    as_json: AsJson = False,
) -> None:
    """Print one whole memory, or the outline of a conversation and the command that resumes it.

    Examples:
      lintai show 96da
      lintai show 5b1c07e2 --page 2
    """
    view = look_up(open_and_maintain(provider), check_id_length(id), page)
    if as_json:
        print_json(view)
    else:
        (print_conversation if "outline" in view else print_memory)(view)
