"""Finds, adds and removes lintai's entries in a settings file's `hooks`.

That section has the shape `{event: [{"hooks": [entry, ...]}, ...]}`. Each object in an event's list
is called a group.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from lintai.base.file_edits import Edit
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.conventions import event_name
from lintai.clients.wiring import command_lines
from lintai.clients.wiring.interface import Hook, Obstacle

Entry = dict[str, Any]


def timeout_seconds(_hook: str) -> int:
    return command_lines.hook_timeout_seconds()


def for_hooks(
    provider: str, hooks: Iterable[str], timeout: Callable[[str], int] = timeout_seconds
) -> dict[str, Entry]:
    """Builds the entry for each event. `timeout` returns a value in the client's own unit."""
    return {
        event_name(hook): {
            "type": "command",
            "command": command_lines.hook_command(provider, hook),
            "timeout": timeout(hook),
        }
        for hook in hooks
    }


def entries(file: JsonFile) -> list[Hook]:
    """Returns every hook entry in the file, whether or not it is lintai's."""
    return [
        Hook(file.path, event, entry, at, place, group.get("matcher"))
        for event, groups in file.section("hooks").items()
        if isinstance(groups, list)
        for at, group in enumerate(groups)
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for place, entry in enumerate(group["hooks"])
        if isinstance(entry, dict)
    ]


def ours(*files: JsonFile) -> list[Hook]:
    return [hook for file in files for hook in entries(file) if is_ours(hook.entry)]


def predecessor_hooks(path: Path, hooks: object, flag: str) -> Iterator[Obstacle]:
    """Reports hooks of Lint-AI, a separate program. Their commands contain `flag`."""
    if flag in json.dumps(hooks, default=str):
        yield Obstacle(f"{path} also has Lint-AI's hooks.", "Remove them, or each hook runs twice.")


def remove(file: JsonFile) -> None:
    replace_ours(file, {})


def removal(file: JsonFile) -> Edit:
    """Plans the uninstall from a file in which lintai has only hooks."""
    remove(file)
    return file.removal(file.without(remove))


def replace_ours(
    file: JsonFile, wanted: dict[str, Entry], matchers: dict[str, str] | None = None
) -> None:
    """Replaces lintai's entries with `wanted`, in place. Other entries are not touched."""
    hooks = file.section("hooks", create=bool(wanted))
    for event in dict.fromkeys([*hooks, *wanted]):
        groups = hooks.get(event, [])
        if not isinstance(groups, list):
            if event in wanted:
                raise file.refusal(f'has a "hooks.{event}" that is not a list')
            continue
        kept, unplaced = _with_only(groups, wanted.get(event))
        if unplaced:
            matcher = {"matcher": matchers[event]} if matchers and event in matchers else {}
            kept.append({**matcher, "hooks": [unplaced]})
        if kept:
            hooks[event] = kept
        elif groups:
            del hooks[event]
            if not wanted:
                file.drop_if_empty("hooks")


def _with_only(groups: list[Any], wanted: Entry | None) -> tuple[list[Any], Entry | None]:
    """Puts `wanted` in place of lintai's first entry, and drops lintai's other entries.

    Returns the groups, and `wanted` if there was no entry for it to replace.
    """
    kept = []
    for group in groups:
        entries = group.get("hooks") if isinstance(group, dict) else None
        if not isinstance(entries, list) or not any(map(is_ours, entries)):
            kept.append(group)
            continue
        remaining = []
        for entry in entries:
            if not is_ours(entry):
                remaining.append(entry)
            elif wanted:
                remaining.append(command_lines.renewed(entry, wanted))
                wanted = None
        if remaining:
            kept.append({**group, "hooks": remaining})
    return kept, wanted


def is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and command_lines.runs(entry.get("command"), "lintai-hook")
