"""Builds the commands that `install` writes into settings, and recognises them later."""

import math
import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path, PurePath
from typing import Any, TypeGuard

from lintai.base.errors import LintaiError
from lintai.base.hook_protocol import budget_ms
from lintai.clients import DEFAULT_PROVIDER

# Added to the hook's budget for the client's timeout, so that Python can start on a busy machine.
TIMEOUT_SLACK_SECONDS = 3
# Variables that the user has put before a command.
_ASSIGNMENTS = re.compile(r"""(?:\w+=(?:[^\s'";|&]|'[^']*'|"[^"]*")*\s+)*""")


def script(name: str) -> str:
    """Returns the absolute path of one of this installation's scripts."""
    folders = (sysconfig.get_path("scripts"), str(Path(sys.argv[0]).resolve().parent))
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return os.path.abspath(found)
    raise LintaiError(f"Cannot find the `{name}` script. Reinstall lintai with pipx, uv or pip.")


def shell_command(name: str, *arguments: str) -> str:
    path = Path(script(name)).as_posix().replace("'", "'\\''")
    return " ".join([f"'{path}'", *arguments])


def hook_command(provider: str, hook: str) -> str:
    """Returns a hook's command. With `|| true`, prompts still work after lintai is deleted."""
    return f"{shell_command('lintai-hook', provider, hook)} || true"


def hook_timeout_seconds() -> int:
    return math.ceil(budget_ms() / 1000) + TIMEOUT_SLACK_SECONDS


def server_entry(portable: bool, provider: str = DEFAULT_PROVIDER) -> dict[str, Any]:
    command = "lintai" if portable else script("lintai")
    if provider == DEFAULT_PROVIDER:
        return {"type": "stdio", "command": command, "args": ["mcp"]}
    return {"command": command, "args": ["mcp", "--provider", provider]}


def runs(command: object, name: str, *arguments: str) -> bool:
    """Whether a shell command is that script with those first arguments, and nothing besides."""
    if not isinstance(command, str):
        return False
    try:
        words = shlex.split(command.removeprefix(_assignments(command)).removesuffix(" || true"))
    except ValueError:
        return False
    is_alone = not any(set(word) & set("|;&<>") for word in words[1:])
    if not (words and is_alone):
        return False
    return _is_script(words[0], name) and _starts_with(words[1:], arguments)


def program_of(command: str) -> str:
    """Returns the path of the program in a command that `runs` has recognised."""
    word = shlex.split(command.removeprefix(_assignments(command)))[0]
    return os.path.expanduser(os.path.expandvars(word))


def renewed(present: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """Updates a command's entry, but keeps the user's fields, variables and longer timeout."""
    entry = present | wanted | {"command": _assignments(present["command"]) + wanted["command"]}
    if isinstance(timeout := present.get("timeout"), int | float):
        entry["timeout"] = max(timeout, entry["timeout"])
    return entry


def is_our_server(entry: object) -> TypeGuard[dict[str, Any]]:
    if not isinstance(entry, dict) or not isinstance(arguments := entry.get("args"), list):
        return False
    return _is_script(str(entry.get("command")), "lintai") and _starts_with(arguments, ("mcp",))


def _assignments(command: str) -> str:
    found = _ASSIGNMENTS.match(command)
    return found[0] if found else ""


def _is_script(program: str, name: str) -> bool:
    return PurePath(program).name.lower() == name


def _starts_with(words: list[str], start: tuple[str, ...]) -> bool:
    return tuple(words[: len(start)]) == start
