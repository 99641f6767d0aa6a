"""The options that `install` and `uninstall` share."""

import os
import sys
from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.cli import completers
from lintai.cli.options import CLIENTS
from lintai.cli.output import is_terminal
from lintai.clients.wiring.interface import Options

Providers = Annotated[
    list[str] | None,
    typer.Option(
        "--provider",
        metavar="P",
        autocompletion=completers.providers,
        help=f"The client: {CLIENTS}. May be repeated.",
    ),
]
ProjectOnly = Annotated[bool, typer.Option("--project", help="Change only the project's files.")]
NoInput = Annotated[
    bool, typer.Option("--no-input", help="Ask no optional questions, even in a terminal.")
]


def can_ask(is_unwanted: bool) -> bool:
    """Returns whether a person can answer. Some CI services give jobs an unattended terminal."""
    return not is_unwanted and sys.stdin.isatty() and is_terminal() and not os.getenv("CI")


def check_options(options: Options, providers: list[str], all_projects: bool = False) -> None:
    names_files = options.config_file or options.settings_file
    if options.project_only and (options.everywhere or all_projects or names_files):
        raise LintaiError(
            "--project changes only the project's files. Drop it or the other option."
        )
    if names_files and len(providers) > 1:
        raise LintaiError("--config-file and --settings-file take only one --provider.")
