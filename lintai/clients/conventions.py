"""What several clients write alike."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from lintai.capture.turns.turn_reader import lines_in
from lintai.clients.fields import objects_in, text_of
from lintai.clients.hook_call import HookPhase

_STARTS: dict[str, HookPhase] = {"compact": "compacted", "resume": "resume", "fork": "resume"}
_LATEST = 250_000_000_000_000  # Near the year 9999, past which no date can be shown.


def event_name(hook: str) -> str:
    return hook.title().replace("-", "")


def injecting(hook: str, text: str) -> Mapping[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event_name(hook), "additionalContext": text}}


def prompt_payload(folder: Path, text: str) -> dict[str, Any]:
    return {"session_id": "sample", "cwd": str(folder), "prompt": text}


def time_of(row: Mapping[str, Any]) -> int:
    """A row's `timestamp` in Unix milliseconds, or 0."""
    try:
        time = round(datetime.fromisoformat(row["timestamp"]).timestamp() * 1000)
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        return 0
    return time if 0 < time < _LATEST else 0


def kind_of_start(payload: Mapping[str, Any]) -> HookPhase:
    return _STARTS.get(text_of(payload, "source"), "start")


def status_folder(status: Mapping[str, Any]) -> str:
    return text_of(status, "cwd")


def json_object(text: str | bytes) -> Mapping[str, Any]:
    """Empty if the text is anything else."""
    with suppress(ValueError, RecursionError):
        if isinstance(found := json.loads(text), dict):
            return found
    return {}


def json_objects(text: str) -> list[Mapping[str, Any]]:
    """Those in a JSON list, or the one that the text is."""
    with suppress(ValueError, RecursionError):
        return objects_in(json.loads(text))
    return []


def rows_with(path: Path, *marks: bytes) -> Iterator[Mapping[str, Any]]:
    """The rows that hold one of the marks. No other row is parsed, so this is quick."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                for line in lines_in(file):
                    if any(mark in line for mark in marks):
                        yield json_object(line)


def json_rows(output: str) -> Iterator[Mapping[str, Any]]:
    return filter(None, map(json_object, output.split("\n")))
