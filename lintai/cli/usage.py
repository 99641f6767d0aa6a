"""Wrong usage, said in our own words rather than the validator's."""

from collections.abc import Sequence
from difflib import get_close_matches

import typer
from typer.core import TyperArgument, TyperOption

from lintai.cli import parser
from lintai.cli.command_table import words_after
from lintai.cli.help_pages import choices_of


def explain(error: typer.TyperException, arguments: Sequence[str]) -> str:
    path = _command_in(arguments)
    return f"{_cause(error, path)} See `{f'lintai {path}'.rstrip()} --help`."


def _cause(error: typer.TyperException, path: str) -> str:
    parameter = getattr(error, "param", None)
    if isinstance(parameter, TyperArgument | TyperOption):
        name = parameter.metavar if isinstance(parameter, TyperArgument) else parameter.opts[0]
        if choices := choices_of(parameter):
            return f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}."
        if parameter.max is not None and parameter.type_descriptor.ranged_type_name == "int":
            return f"{name} must be a whole number from {parameter.min:,} to {parameter.max:,}."
    if hasattr(error, "possibilities") and (option := getattr(error, "option_name", "")):
        return _unknown_option(option, parser.load(path))
    message = error.format_message().rstrip(".")
    return message if message.endswith("?") else f"{message}."


def _unknown_option(option: str, command: parser.Command | parser.Group) -> str:
    known = parser.options_of(command)
    if option in known:
        return f"{option} goes after the command."
    if option in parser.options_of(parser.load()):
        return f"{option} goes before the command."
    hint = ""
    if near := get_close_matches(option, known, 1, 0.7):
        hint = f" Did you mean {near[0]}?"
    elif any(each.metavar in ("QUERY", "TEXT") for each in command.params):
        hint = " If it is a part of your text, put -- before it."
    return f"There is no option {option[:40]}.{hint}"


def _command_in(arguments: Sequence[str]) -> str:
    path = ""
    for before, word in zip(("", *arguments), arguments, strict=False):
        if word in words_after(path) and before != "-C":
            path = f"{path} {word}".lstrip()
        elif not word.startswith("-") and before != "-C":
            break
    return path
