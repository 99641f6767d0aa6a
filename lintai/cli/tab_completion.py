"""Answers the scripts of `lintai completion` with the candidates that typer finds.

The answer has a row `word<TAB>description` for each candidate. For a path it is the single row
`:files` or `:folders`, and the shell completes the path itself. No command is run.
"""

import os
import shlex
from contextlib import suppress

# typer offers its resolver only through these private names. pyproject.toml pins its minor version.
from typer._click.shell_completion import _resolve_context, _resolve_incomplete

from lintai.base.text import one_row, printable
from lintai.cli import app

DESCRIPTION_BYTES = 70
# Help calls a path by one of these names.
PATH_METAVARS = dict.fromkeys(("FILE", "PATH"), ":files")
PATH_METAVARS |= dict.fromkeys(("DIR", "PROJECT", "STORE"), ":folders")


def print_candidates(words: list[str]) -> None:
    with suppress(Exception):  # An error message would land in the middle of the user's prompt.
        for word, description in _candidates(list(map(_unquoted, words or [""]))).items():
            if word.isprintable():
                print(f"{word}\t{one_row(printable(description), DESCRIPTION_BYTES)}".rstrip())


def _candidates(words: list[str]) -> dict[str, str]:
    """Returns the completions of the last word, each with its description."""
    *typed, last = words[1:] if words[0] == "help" and words[1:] else words
    context = _resolve_context(app.load(), {}, "lintai", typed)
    if isinstance(context.command, app.LazyGroup) and context._protected_args:
        return {}  # The command is unknown.
    if folder := context.find_root().params.get("folder"):
        os.chdir(os.path.expanduser(folder))
    target, start = _resolve_incomplete(context, typed, last)
    if paths := PATH_METAVARS.get(getattr(target, "metavar", "")):
        return {paths: ""}
    option = last.removesuffix(start)  # Either empty or `--option=`.
    return {option + item.value: item.help or "" for item in target.shell_complete(context, start)}


def _unquoted(word: str) -> str:
    with suppress(ValueError):
        (word,) = shlex.split(word)
    return word
