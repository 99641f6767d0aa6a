"""What may follow the words that were typed: a row `word<TAB>description` for each candidate, or
the one row `:files` or `:folders`, which leaves it to the shell. Nothing typed is ever run."""

import os
import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from typer.core import TyperArgument, TyperOption

from lintai.base.text import one_row, printable
from lintai.cli import parser
from lintai.cli.command_table import words_after
from lintai.cli.help_pages import choices_of

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService

Candidates = dict[str, str]
FILES, FOLDERS = ":files", ":folders"
LATEST_MEMORIES, SEARCHED_MEMORIES = 20, 2000
DESCRIPTION_BYTES = 70
FOLD_SECONDS = 0.3


def print_candidates(words: list[str]) -> None:
    with suppress(Exception):  # A complaint would land in the middle of the user's prompt.
        for word, description in candidates(list(map(_unquoted, words or [""]))).items():
            if word.isprintable():
                print(f"{word}\t{one_row(printable(description), DESCRIPTION_BYTES)}".rstrip())


def candidates(words: list[str]) -> Candidates:
    """The last word is the one being typed."""
    *typed, last = words[1:] if words[0] == "help" and words[1:] else words
    command, given = parser.load(), list[str]()
    awaited: TyperOption | None = None
    for at, word in enumerate(typed):
        if awaited:
            if "-C" in awaited.opts:
                os.chdir(os.path.expanduser(word))
            awaited = None
        elif word.startswith("-") and word != "-" and "--" not in typed[:at]:
            option = parser.options_of(command).get(word)
            awaited = None if option is None or option.is_flag else option
        elif isinstance(command, parser.Group):
            if word not in words_after(command.path):
                return {}
            command = parser.load(f"{command.path} {word}".lstrip())
        else:
            given.append(word)
    if awaited:
        return _values(awaited, last, given)
    if last.startswith("-") and "--" not in typed:
        name, equals, start = last.partition("=")
        options = parser.options_of(command)
        if equals and name in options:
            return _values(options[name], start, given, before=f"{name}=")
        unused = {n: o.help or "" for n, o in options.items() if n not in typed and not o.hidden}
        return _starting(last, unused | {"--help": "Show this help."})
    if isinstance(command, parser.Group):
        return _starting(last, words_after(command.path))
    arguments = [each for each in command.params if isinstance(each, TyperArgument)]
    for at, argument in enumerate(arguments):
        if at == len(given) or (at < len(given) and argument.nargs == -1):
            return _values(argument, last, given)
    return {}


def _values(
    parameter: TyperArgument | TyperOption, start: str, given: list[str], before: str = ""
) -> Candidates:
    name = parameter.metavar or ""
    if parameter.type_descriptor.is_path or name == "FILE":
        return {FOLDERS if name in ("DIR", "PROJECT", "STORE") else FILES: ""}
    if parameter.name == "session" and isinstance(parameter, TyperOption):
        found = _conversations(start, given)
    elif name in _SOURCES:
        found = _SOURCES[name](start, given)
    else:
        found = dict.fromkeys(choices_of(parameter) or name.split("|") * ("|" in name), "")
    return {before + word: text for word, text in _starting(start, found).items()}


def _starting(start: str, found: Candidates) -> Candidates:
    return {word: text for word, text in found.items() if word.startswith(start)}


def _unquoted(word: str) -> str:
    with suppress(ValueError):
        (word,) = shlex.split(word)
    return word


def _memory() -> "MemoryService":
    from lintai.cli.common import open_memory
    from lintai.clients import DEFAULT_PROVIDER

    return open_memory(DEFAULT_PROVIDER, Path(), FOLD_SECONDS)


def _memories(start: str, given: list[str]) -> Candidates:
    latest = _memory().recent(SEARCHED_MEMORIES if start else LATEST_MEMORIES)
    return {each.id: each.content[:500] for each in latest if each.id not in given}


def _conversations(_start: str, _given: list[str]) -> Candidates:
    latest = _memory().recent(SEARCHED_MEMORIES)
    return {each.session: each.content[:500] for each in latest if _is_plain(each.session)}


def _recordings(_start: str, _given: list[str]) -> Candidates:
    from lintai.evaluation.recordings import recorded_sessions

    found = recorded_sessions.manifests(_memory().store)
    return {f["session_id"]: f["started"] for f in found if _is_plain(f["session_id"])}


def _is_plain(name: str) -> bool:
    """bash inserts a candidate as it is, and a session's name comes from outside."""
    return shlex.quote(name) == name


def _providers(_start: str, _given: list[str]) -> Candidates:
    from lintai.clients import PROVIDERS

    return dict.fromkeys(PROVIDERS, "")


def _settings(_start: str, _given: list[str]) -> Candidates:
    from lintai.cli.config import KEYS

    return dict.fromkeys(KEYS, "")


def _setting_values(_start: str, given: list[str]) -> Candidates:
    from lintai.cli.config import usual_values

    return dict.fromkeys(usual_values(given[0]) if len(given) == 1 else (), "")


# By the name that help gives the value.
_SOURCES: dict[str, Callable[[str, list[str]], Candidates]] = {
    "ID": _memories,
    "OLD": _memories,
    "NEW": _memories,
    "SESSION": _recordings,
    "OTHER": _recordings,
    "P": _providers,
    "PROVIDER": _providers,
    "KEY": _settings,
    "VALUE": _setting_values,
}
