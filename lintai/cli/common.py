"""Options and helpers that several commands share."""

import os
from math import inf
from pathlib import Path
from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.base.project import find_project
from lintai.base.times import parse_time
from lintai.cli import completers
from lintai.clients import PROVIDERS
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store

HERE = Path()
ProjectArgument = Annotated[Path, typer.Argument(help="Any folder of the project.")]
CLIENTS = f"{', '.join(PROVIDERS[:-1])} or {PROVIDERS[-1]}"
Provider = Annotated[
    str,
    typer.Option(
        "--provider",
        metavar="P",
        autocompletion=completers.providers,
        help=f"The client: {CLIENTS}.",
    ),
]
SharedProvider = Annotated[
    str,
    typer.Option(
        "--provider",
        metavar="P",
        autocompletion=completers.providers,
        help="Act as this client. All share one memory.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AlwaysJson = Annotated[bool, typer.Option("--json", help="The output is JSON anyway.")]
ConfigFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="In place of the client's file of MCP servers.")
]
SettingsFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="In place of the client's file of hooks.")
]
AsOf = Annotated[
    str | None,
    typer.Option("--as-of", metavar="TIME", help="As it stood then, such as 2026-03-01."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen; change nothing.")]


def open_memory(provider: str, folder: Path = HERE, timeout: float = inf) -> MemoryService:
    memory = find_memory(provider, folder, timeout)
    store = memory.store.folder
    if store.is_dir() and not os.access(store, os.X_OK):  # It would pass for an empty one.
        raise LintaiError(f"You may not enter {store}. `lintai doctor` says how to mend that.")
    return memory


def find_memory(provider: str, folder: Path = HERE, timeout: float = inf) -> MemoryService:
    if str(folder) in PROVIDERS and not folder.is_dir():
        raise LintaiError(f"{folder} is not a folder. For the client, write --provider {folder}.")
    return MemoryService(Store(find_project(folder)), provider, os.environ, timeout)


def moment(as_of: str | None) -> float:
    return inf if as_of is None else parse_time(as_of)
