"""Reads a recording's folder.

A damaged recording counts as incomplete; other formats are refused.
"""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

from lintai.base.errors import LintaiError
from lintai.evaluation.report import recording_fields
from lintai.evaluation.report.figures import Json

FORMAT, VERSION = "lintai-recording", 1
MANIFEST, EVENTS = "manifest.json", "events.jsonl"
# The longest line that lintai writes is a prompt of 32,000 bytes, escaped.
MAX_LINE_BYTES = MAX_FILE_BYTES = 1_000_000
REBUILD = "`lintai rebuild` writes it again."
_COMPACTS = re.compile(r"/(?:compact|compress)(?!\S)")


@dataclass(frozen=True)
class Archive:
    manifest: Json
    events: list[Json]  # In the order in which they happened.
    damage: str | None

    def of(self, type: str) -> list[Json]:
        return [event for event in self.events if event["type"] == type]

    @cached_property
    def turns(self) -> list[list[Json]]:
        """The events of each of the parent conversation's turns.

        A command to compact is no turn. A baseline and a replay record it differently, and neither
        has the model's steps for it.
        """
        turns: dict[str, list[Json]] = {
            prompt["turn"]: []
            for prompt in self.of("prompt")
            if prompt["agent"] is None and not _COMPACTS.match(prompt["text"] or "")
        }
        for event in self.events:
            if event["turn"] and event["turn"] in turns:
                turns[event["turn"]].append(event)
        return [turn for turn in turns.values() if turn]


def read_json(path: Path, remedy: str, **options: Any) -> Any:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise LintaiError(f"{path} is larger than {MAX_FILE_BYTES:,} bytes. {remedy}")
    if not content.strip():
        raise LintaiError(f"{path} is empty. {remedy}")
    try:
        return json.loads(content, **options)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, column {error.colno}"
        raise LintaiError(f"{path} is not JSON at {where}: {error.msg}. {remedy}") from None
    except UnicodeDecodeError:
        raise LintaiError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise LintaiError(f"{path} cannot be read: {error}. {remedy}") from None


def read_manifest(folder: Path) -> Json:
    path = folder / MANIFEST
    if not path.is_file():
        raise LintaiError(
            f"{folder} is not a recording's folder: it has no {MANIFEST}. "
            "`lintai sessions list --json` names the folders."
        )
    manifest: Json = read_json(path, REBUILD)
    _check_format(manifest, path)
    if field := recording_fields.invalid_field(manifest, recording_fields.MANIFEST):
        raise LintaiError(f"{path} is damaged: `{field}` is missing or invalid. {REBUILD}")
    return manifest


def read(folder: Path) -> Archive:
    manifest, path = read_manifest(folder), folder / EVENTS
    if not path.is_file():
        raise LintaiError(f"{path} is missing. {REBUILD}")
    events, faults, size, count = [], [], 0, -1
    with path.open("rb") as file:
        # Lines beyond the manifest's count are still being written.
        for number, line in islice(_lines(file), int(manifest["events"]) + 1):
            size, count = size + len(line) + 1, count + 1
            try:
                value = json.loads(line)
            except (ValueError, RecursionError):
                faults.append(f"line {number} is not JSON")
                continue
            if count == 0:
                _check_header(value, manifest, path)
            elif field := _invalid_field(value):
                faults.append(f"line {number} has no valid `{field}`")
            else:
                events.append(value)
    if count < manifest["events"]:
        faults.insert(0, f"it is cut short: {manifest['events']} events were written")
    if size != manifest["events_bytes"]:
        faults.append("it has changed since it was written")
    damage = f"{EVENTS} is damaged ({faults[0]}). {REBUILD}" if faults else None
    return Archive(manifest, sorted(events, key=lambda event: event["at_ms"]), damage)


def _lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    lines = enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1)
    return ((n, text) for n, line in lines if (text := line.removeprefix(BOM_UTF8).strip()))


def _invalid_field(event: Any) -> str | None:
    common = recording_fields.invalid_field(event, recording_fields.EVENT)
    return common or recording_fields.invalid_field(
        event, recording_fields.EVENTS.get(event["type"], {})
    )


def _check_header(header: Any, manifest: Json, path: Path) -> None:
    _check_format(header, path)
    if header.get("session_id") != manifest["session_id"]:
        raise LintaiError(f"{path} and its {MANIFEST} are from different sessions. {REBUILD}")


def _check_format(value: Any, path: Path) -> None:
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise LintaiError(f"{path} is not a lintai recording. See `lintai sessions`.")
    if value.get("version") != VERSION:
        raise LintaiError(
            f"{path} has version {str(value.get('version'))[:20]} of the format, and this lintai "
            f"reads version {VERSION}. Upgrade lintai."
        )
