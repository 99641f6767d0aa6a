"""The table's commands as typer's, each made when it is wanted."""

import os
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from lintai import __version__
from lintai.base.errors import LintaiError
from lintai.cli import help_pages
from lintai.cli.command_table import DEFAULT_COMMANDS, ENTRIES, MEANT, words_after

HELP_FLAGS = ["-h", "--help"]


class Command(TyperCommand):
    path = ""  # The words after `lintai`.

    def get_help(self, ctx: Any) -> str:
        return help_pages.of_command(ENTRIES[self.path], self)


class Group(TyperGroup):
    path = ""

    def get_help(self, ctx: Any) -> str:
        return help_pages.of_group(self.path, self)

    def get_command(self, ctx: Any, cmd_name: str) -> "Command | Group | None":
        if cmd_name not in words_after(self.path):
            return None
        return load(f"{self.path} {cmd_name}".lstrip())

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        lacks_command = not args or (args[0].startswith("-") and args[0] not in HELP_FLAGS)
        if lacks_command and self.path in DEFAULT_COMMANDS:
            args = [DEFAULT_COMMANDS[self.path], *args]
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        known = words_after(self.path)
        if (word := args[0]) not in known:
            meant = [MEANT[word]] if word in MEANT and not self.path else []
            meant = meant or get_close_matches(word, known, 1)
            hint = f" Did you mean `{ctx.command_path} {meant[0]}`?" if meant else ""
            ctx.fail(f"There is no command {word[:40]!r}.{hint}")
        return super().resolve_command(ctx, args)


def load(path: str = "") -> Command | Group:
    """The command or group that these words name; without any, `lintai` itself."""
    settings = {"help_option_names": HELP_FLAGS}
    app = typer.Typer(cls=Group, add_completion=False, context_settings=settings)
    if path in ENTRIES:
        module, _, function = ENTRIES[path].function.partition(".")
        app.command(cls=Command)(getattr(import_module(f"lintai.cli.{module}"), function))
    else:
        app.callback(invoke_without_command=True)(_group if path else _lintai)
    made = typer.main.get_command(app)
    assert isinstance(made, Command | Group)
    made.path = path
    for parameter in made.params:
        if isinstance(parameter, TyperArgument):  # As help has it, so errors name it too.
            parameter.metavar = parameter.metavar or parameter.name.upper()
    return made


def options_of(command: Command | Group) -> dict[str, TyperOption]:
    return {n: each for each in command.params if isinstance(each, TyperOption) for n in each.opts}


def _group(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"lintai {__version__}")
        raise typer.Exit


def _lintai(
    context: typer.Context,
    folder: Annotated[
        Path | None, typer.Option("-C", metavar="DIR", help="Run as if started in DIR.")
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Local, persistent memory for coding agents."""
    if folder:
        if not folder.is_dir():
            raise LintaiError(f"{folder} is not a folder. Check -C.")
        os.chdir(folder)
    _group(context)
