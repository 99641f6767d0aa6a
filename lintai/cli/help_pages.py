"""What `--help` prints. typer's own pages take a quarter of a second to draw."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from shutil import get_terminal_size
from textwrap import fill

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from lintai.cli import lint_ai_flags
from lintai.cli.command_table import ENTRIES, GROUPS, Entry
from lintai.cli.output import paint

MIN_WIDTH, MAX_WIDTH = 50, 100
# A longer name has its text on the next row.
MAX_NAME = 24
FIRST_STEPS = (
    "lintai demo  # see it work",
    "lintai install  # in your project",
    "lintai doctor  # if in doubt",
    "lintai COMMAND --help",
)
Row = tuple[str, str]


def of_group(path: str, group: TyperGroup) -> str:
    usage = _usage(f"{path} COMMAND ..." if path else "[-C DIR] COMMAND ...")
    if path:
        own = [entry for name, entry in ENTRIES.items() if name.startswith(f"{path} ")]
        rows = [(entry.name.removeprefix(f"{path} "), entry.summary) for entry in own]
        examples = _examples([entry.examples[0] for entry in own])
        return "\n\n".join([usage, _section("Commands", rows), examples])
    column = max(map(len, ENTRIES))
    sections = (
        _section(title, [(entry.name, entry.summary) for entry in entries], column)
        for title, entries in GROUPS.items()
    )
    options = _section("Options", list(_options(group)), column)
    parts = [group.help or "", usage, *sections, options, _examples(FIRST_STEPS)]
    if Path(sys.argv[0]).stem == "lint-ai":
        parts.append(_section("Lint-AI's flags", lint_ai_flags.HELP, column))
    return "\n\n".join(parts)


def of_command(entry: Entry, command: TyperCommand) -> str:
    arguments = [each for each in command.params if isinstance(each, TyperArgument)]
    described = [(str(each.metavar), each.help) for each in arguments if each.help]
    options = list(_options(command))
    column = max(len(name) for name, _ in described + options if len(name) <= MAX_NAME)
    words = [entry.name, *["[OPTIONS]"] * (len(options) > 1), *map(_placeholder, arguments)]
    parts = [
        _usage(" ".join(words)),
        *(_wrapped(paragraph) for paragraph in (command.help or "").split("\n\n")),
        _section("Arguments", described, column),
        _section("Options", options, column),
        _examples(entry.examples),
    ]
    return "\n\n".join(filter(None, parts))


def choices_of(parameter: TyperArgument | TyperOption) -> list[str]:
    return [str(choice) for choice in parameter.type_descriptor.choices or ()]


def _placeholder(argument: TyperArgument) -> str:
    name = "|".join(choices_of(argument)) or str(argument.metavar)
    name += "..." if argument.nargs == -1 else ""
    return name if argument.required else f"[{name}]"


def _options(command: TyperCommand | TyperGroup) -> Iterator[Row]:
    for option in command.params:
        if isinstance(option, TyperOption) and not option.hidden:
            name, text = ", ".join(sorted(option.opts, key=len)), option.help or ""
            if not option.is_flag:
                name += f" {option.metavar or '|'.join(choices_of(option)) or 'VALUE'}"
                text += f" Default: {option.default}." if option.default else ""
            yield name, text
    yield "-h, --help", "Show this help."


def _usage(words: str) -> str:
    return f"{paint('Usage:', 'bold')} lintai {words}"


def _section(title: str, rows: Sequence[Row], column: int = 0) -> str:
    column = column or max((len(name) for name, _ in rows), default=0)
    lines = [paint(f"{title}:", "bold")]
    for name, text in rows:
        indented = _wrapped(text, indent := column + 4)
        gap = " " * (column + 2 - len(name)) if len(name) <= column else "\n" + " " * indent
        lines.append(f"  {paint(name, 'cyan')}{gap}{indented.lstrip()}")
    return "\n".join(lines) if rows else ""


def _examples(examples: Sequence[str]) -> str:
    split = [example.partition("  # ") for example in examples]
    column = max((len(command) for command, _, comment in split if comment), default=0)
    lines = (
        f"  {command:{column}}  {paint(f'# {comment}', 'dim')}" if comment else f"  {command}"
        for command, _, comment in split
    )
    return "\n".join([paint("Examples:", "bold"), *lines])


def _wrapped(text: str, indent: int = 0) -> str:
    width, margin = min(max(get_terminal_size().columns, MIN_WIDTH), MAX_WIDTH), " " * indent
    text = " ".join(text.split())
    return fill(
        text, width, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False
    )
