"""The arguments and options that several commands share."""

from math import inf
from pathlib import Path
from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.base.times import parse_time
from lintai.cli import completers
from lintai.clients import PROVIDERS
from lintai.memory.service import MIN_ID_PREFIX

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
        help="Act as this client. All clients share one memory.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
AlwaysJson = Annotated[
    bool, typer.Option("--json", help="Has no effect: the output is always JSON.")
]
ConfigFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Use this MCP config file, not the client's usual one."),
]
SettingsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Use this hook settings file, not the client's usual one."),
]
AsOf = Annotated[
    str | None,
    typer.Option(
        "--as-of", metavar="TIME", help="Use only what was said by then, such as 2026-03-01."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen; change nothing.")]


def parse_as_of(as_of: str | None) -> float:
    return inf if as_of is None else parse_time(as_of)


Index = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Work on this store of `lintai http` or the library."),
]


def check_id_length(id: str) -> str:
    if len(id) < MIN_ID_PREFIX:
        raise LintaiError(
            f"{id!r} is too short for an id. Give {MIN_ID_PREFIX} or more characters."
        )
    return id


Id = Annotated[
    str,
    typer.Argument(
        callback=check_id_length,
        autocompletion=completers.memories,
        help="A memory's id, or its first four or more characters.",
    ),
]
Branch = Annotated[str | None, typer.Option(metavar="NAME", help="Only from this git branch.")]
File = Annotated[
    str | None, typer.Option(metavar="PATH", help="Only turns that touched this file or folder.")
]
Session = Annotated[
    str | None,
    typer.Option(
        metavar="ID",
        autocompletion=completers.conversations,
        help="Only from the conversation with this id or id prefix.",
    ),
]
Since = Annotated[
    str | None, typer.Option(metavar="TIME", help="Only since this time, such as 2026-03-01 or 7d.")
]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Only up to this time.")]
OptionalProject = Annotated[Path | None, typer.Argument(help="Any folder of the project.")]
