"""Helpers for the formats that several clients have in common.

Every hook loads this module, so the functions that read transcripts import the reader themselves.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

from lintai.base.project import Project
from lintai.clients.fields import objects_in, text_of
from lintai.clients.hook_call import HookPhase
from lintai_projections.language.patterns import lazy_pattern

_PHASE_BY_SOURCE: dict[str, HookPhase] = {
    "compact": "compacted",
    "resume": "resume",
    "fork": "resume",
}
_MAX_TIME_MS = 250_000_000_000_000  # Near the year 9999, past which no date can be shown.
_PATCHED_FILE = lazy_pattern(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)


def event_name(hook: str) -> str:
    """Returns the client's name for a hook: `session-start` becomes `SessionStart`."""
    return hook.title().replace("-", "")


def injecting(hook: str, text: str) -> Mapping[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event_name(hook), "additionalContext": text}}


def prompt_payload(folder: Path, text: str) -> dict[str, Any]:
    return {"session_id": "sample", "cwd": str(folder), "prompt": text}


def time_of(row: Mapping[str, Any]) -> int:
    """Returns a row's `timestamp` in Unix milliseconds, or 0 if it is missing or invalid."""
    try:
        time = round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1000)
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return 0
    return time if 0 < time < _MAX_TIME_MS else 0


def kind_of_start(payload: Mapping[str, Any]) -> HookPhase:
    return _PHASE_BY_SOURCE.get(text_of(payload, "source"), "start")


def status_folder(status: Mapping[str, Any]) -> str:
    return text_of(status, "cwd")


def json_object(text: str | bytes) -> Mapping[str, Any]:
    """Parses a JSON object. Returns an empty one if the text is anything else."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return found
    return {}


def json_objects(text: str) -> list[Mapping[str, Any]]:
    """Parses a JSON list of objects, or a single object. Anything else is left out."""
    with suppress(ValueError, RecursionError):
        return objects_in(json.loads(text))
    return []


def rows_with(path: Path, *marks: bytes) -> Iterator[Mapping[str, Any]]:
    """Yields the rows that contain one of `marks`. For speed, no other row is parsed."""
    from lintai.capture.turns.turn_reader import lines_in

    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                for line in lines_in(file):
                    if any(mark in line for mark in marks):
                        yield json_object(line)


def json_rows(output: str) -> Iterator[Mapping[str, Any]]:
    return filter(None, map(json_object, output.split("\n")))


def patched_files(patch: str) -> list[str]:
    """Returns the paths in a patch for `apply_patch`, the editing tool of OpenAI's models."""
    return [path.strip() for path in _PATCHED_FILE.findall(patch)]


def project_matcher(project: Project) -> Callable[[str], bool]:
    """Returns a cached test of whether a folder named in a transcript is part of the project."""
    from lintai.capture import project_folders

    checkouts = project_folders.checkouts(project)
    return cache(
        lambda cwd: project_folders.belongs(project_folders.resolved(cwd), project, checkouts)
    )
