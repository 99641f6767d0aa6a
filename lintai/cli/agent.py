"""Commands that an agent client runs."""

import json
import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from lintai import relay
from lintai.base.project import find_project
from lintai.cli import completers
from lintai.cli.common import CLIENTS, HERE, ProjectArgument, Provider, SettingsFile, open_memory
from lintai.clients import DEFAULT_PROVIDER, adapter_for
from lintai.memory.error_reporting import USER_ERRORS
from lintai.setup.client import hook_status
from lintai.store import error_log

OptionalProject = Annotated[Path | None, typer.Argument(help="Any folder of the project.")]
# A fault stays in the status line this long, and in `lintai status` for a day.
FAULT_SECONDS = 600
STDIN_SECONDS = 0.2


def hook(
    provider: Annotated[
        str, typer.Argument(autocompletion=completers.providers, help=f"The client: {CLIENTS}.")
    ],
    event: Annotated[str, typer.Argument(help="In kebab-case, such as user-prompt-submit.")],
    project: OptionalProject = None,
) -> None:
    """Answer one hook payload from stdin, on stdout. Always exits 0.

    `lintai-hook PROVIDER EVENT` does the same and starts faster; `install` writes that one.

    Examples:
      lintai hook claude user-prompt-submit < payload.json
    """
    relay.main([provider, event, *([str(project)] if project else [])])


def mcp(
    project: ProjectArgument = HERE,
    provider: Provider = DEFAULT_PROVIDER,
    scope: Annotated[
        str | None, typer.Option(metavar="S", help="project, branch or any name.")
    ] = None,
) -> None:
    """Serve MCP over stdio, and answer the project's hooks meanwhile. The client starts this.

    Examples:
      lintai mcp --scope branch
    """
    from lintai.servers.mcp import serve

    env = dict(os.environ)
    if scope is not None:
        from lintai.store.settings_writer import parse_value

        env["LINT_AI_SCOPE"] = parse_value("scope", [scope])
    serve(find_project(project), adapter_for(provider).name, env)


def statusline(
    project: OptionalProject = None,
    provider: Provider = DEFAULT_PROVIDER,
    settings_file: SettingsFile = None,
) -> None:
    """Print the switches on one line, for the client's status bar. Both are OFF if no hook runs.

    Examples:
      lintai statusline
    """
    try:
        folder = adapter_for(provider).status_folder(_client_status())
        memory = open_memory(provider, project or Path(folder if os.path.isdir(folder) else "."))
        line = hook_status(memory, settings_file)["status_line"]
        recent = error_log.recent(memory.store.folder)
        if recent and recent[-1]["time"] > time.time() - FAULT_SECONDS:
            line += " | fault: see `lintai status`"
    except (*USER_ERRORS, OSError):
        line = "Lint-AI:ERROR | see `lintai status`"
    print(line)


def _client_status() -> dict[str, object]:
    """What the client pipes in. A person's terminal or an idle pipe gives nothing."""
    with suppress(OSError, ValueError, AttributeError):
        if not sys.stdin.isatty() and select.select([sys.stdin], [], [], STDIN_SECONDS)[0]:
            status = json.loads(os.read(0, 1 << 20))
            return status if isinstance(status, dict) else {}
    return {}
