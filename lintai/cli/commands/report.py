"""`lintai report`."""

from pathlib import Path
from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.cli import completers
from lintai.cli.commands.sessions import AnyProvider, SessionArgument
from lintai.cli.opening import open_memory
from lintai.cli.options import AsJson
from lintai.cli.output import print_json, say
from lintai.clients import DEFAULT_PROVIDER
from lintai.evaluation.recordings import recorded_sessions
from lintai_projections.files.archives import MANIFEST


def report(
    session: SessionArgument,
    compared: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="OTHER",
            autocompletion=completers.recordings,
            help="Recordings to compare with. Default: its replays.",
        ),
    ] = None,
    scenario: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Facts and a validator to judge runs by.")
    ] = None,
    validate_in: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Run the validator for SESSION in this folder."),
    ] = None,
    all_batches: Annotated[
        bool, typer.Option("--all-batches", help="Include older replays, not only the newest.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write JSON.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a page with charts.")
    ] = None,
    provider: AnyProvider = None,
    as_json: AsJson = False,
) -> None:
    """Measure a recording, and compare its replays with memory and without.

    Examples:
      lintai report 5b1c
      lintai report 5b1c --html report.html
    """
    from lintai.evaluation.report import saving, terminal
    from lintai.evaluation.report.build import build

    first, *others = _folders([session, *(compared or ())], provider)
    made = build(first, others, scenario, validate_in, all_batches)
    saving.write(made, output, html, scenario)
    if as_json:
        print_json(made)
    else:
        say(terminal.text(made))


def _folders(names: list[str], provider: str | None) -> list[Path]:
    """Returns each recording's folder. A folder given by path may be from any project."""
    folders = {name: Path(name) for name in names if Path(name, MANIFEST).is_file()}
    if ids := [name for name in names if name not in folders]:
        store = open_memory(provider or DEFAULT_PROVIDER).store
        # Listing the recordings writes the files of replays again, if they were deleted.
        recorded_sessions.manifests(store, provider)
        for name in ids:
            if not (folder := recorded_sessions.find(store, name, provider).manifest["folder"]):
                raise LintaiError(
                    f"Other files are in the way of the recording {name!r}. "
                    "Move them out of its folder."
                )
            folders[name] = Path(folder)
    return [folders[name] for name in names]
