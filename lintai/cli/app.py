"""Builds typer's commands from the command table, each only when it is needed."""

import inspect
import os
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from lintai import __version__
from lintai.base.errors import LintaiError
from lintai.cli import lint_ai_flags
from lintai.cli.command_table import DEFAULT_COMMANDS, ENTRIES, GROUPS, SYNONYMS, subcommands

HELP_FLAGS = ["-h", "--help"]
# The functions of these commands end in an underscore.
PYTHON_WORDS = ("import", "list")
SETTINGS = {"help_option_names": HELP_FLAGS, "max_content_width": 100}


class LazyGroup(TyperGroup):
    """Lists its commands by name and summary alone, and loads only the one that was typed."""

    path = ""  # The words after `lintai`.

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if ctx.resilient_parsing and not args:
            return []  # Tab is completing a command's name, and parsing would import pydantic.
        has_command = args and (not args[0].startswith("-") or args[0] in HELP_FLAGS)
        if not has_command and self.path in DEFAULT_COMMANDS:
            args = [DEFAULT_COMMANDS[self.path], *args]
        return super().parse_args(ctx, args)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if (word := args[0]) in self.commands:
            self.commands[word] = load(f"{self.path} {word}".lstrip())
        elif word in SYNONYMS and not self.path:
            ctx.fail(f"No such command {word!r}. Did you mean {SYNONYMS[word]!r}?")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        if self.path:
            super().format_commands(ctx, formatter)
            return
        width = max(map(len, ENTRIES))
        for title, entries in GROUPS.items():
            with formatter.section(title):
                formatter.write_dl([(entry.name.ljust(width), entry.summary) for entry in entries])
        if Path(sys.argv[0]).stem == "lint-ai":
            with formatter.section("Lint-AI's flags"):
                formatter.write_dl(lint_ai_flags.HELP)


def load(path: str = "") -> TyperCommand | LazyGroup:
    """Returns the command or group that follows `lintai`, or `lintai` itself for no words."""
    app = typer.Typer(
        cls=LazyGroup, add_completion=False, rich_markup_mode=None, context_settings=SETTINGS
    )
    if path in ENTRIES:
        text, examples = _help_of(function := _function(path))
        app.command(help=text, epilog=_epilog(examples), context_settings=SETTINGS)(function)
    elif path:
        examples = [_help_of(_function(f"{path} {word}"))[1][0] for word in subcommands(path)]
        app.callback(invoke_without_command=True, epilog=_epilog(examples))(_group)
    else:
        text, examples = _help_of(_lintai)
        app.callback(invoke_without_command=True, help=text, epilog=_epilog(examples))(_lintai)
    command = typer.main.get_command(app)
    assert isinstance(command, TyperCommand | LazyGroup)
    if isinstance(command, LazyGroup):
        command.path = path
        for word, summary in subcommands(path).items():
            command.add_command(TyperCommand(word, short_help=summary))
    for parameter in command.params:
        if isinstance(parameter, TyperArgument):  # The docs write arguments in capitals.
            parameter.metavar = parameter.metavar or parameter.name.upper()
    return command


def help_page(path: str) -> str:
    """Returns typer's help without parsing, which would import pydantic and take 0.1 s longer."""
    command = load(path)
    name = f"lintai {path}".rstrip()
    return typer.Context(command, info_name=name, **command.context_settings).get_help()


def _function(name: str) -> Callable[..., None]:
    module = import_module(f"lintai.cli.commands.{ENTRIES[name].module}")
    word = name.split()[-1].replace("-", "_")
    function: Callable[..., None] = getattr(module, f"{word}_" if word in PYTHON_WORDS else word)
    return function


def _help_of(function: Callable[..., None]) -> tuple[str, list[str]]:
    """Splits a docstring into its description and the lines after "Examples:"."""
    text, _, examples = (inspect.getdoc(function) or "").partition("\nExamples:\n")
    return text, examples.split("\n")


def _epilog(examples: list[str]) -> str:
    return "\n".join(["\b", "Examples:", *examples])  # \b stops typer from rewrapping the lines.


def _group(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        print(context.get_help())


def _print_version(context: typer.Context, wanted: bool) -> None:
    if wanted and not context.resilient_parsing:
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
    """Local, persistent memory for coding agents.

    Examples:
      lintai demo     # see it work
      lintai install  # in your project
      lintai doctor   # if something seems wrong
      lintai COMMAND --help
    """
    if folder:
        if not folder.is_dir():
            raise LintaiError(f"{folder} is not a folder. Check -C.")
        os.chdir(folder)
    _group(context)
