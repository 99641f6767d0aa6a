"""`lintai hook`."""

from typing import Annotated

import typer

from lintai import relay
from lintai.cli import completers
from lintai.cli.options import CLIENTS, OptionalProject


def hook(
    provider: Annotated[
        str, typer.Argument(autocompletion=completers.providers, help=f"The client: {CLIENTS}.")
    ],
    event: Annotated[
        str, typer.Argument(help="The hook's name in kebab-case, such as user-prompt-submit.")
    ],
    project: OptionalProject = None,
) -> None:
    """Answer one hook payload from stdin, on stdout. Always exits 0.

    `lintai-hook PROVIDER EVENT` does the same and starts faster, so `install` sets that up.

    Examples:
      lintai hook claude user-prompt-submit < payload.json
    """
    relay.main([provider, event, *([str(project)] if project else [])])
