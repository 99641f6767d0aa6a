"""Finds the transcripts of a project's past conversations."""

import os
from collections.abc import Mapping
from pathlib import Path

from lintai.base.project import Project
from lintai.capture.importer import Transcript
from lintai.clients.conventions import project_matcher, rows_with
from lintai.clients.copilot import events
from lintai.clients.fields import text_of

TRANSCRIPT = "events.jsonl"
# The client loads every JSON file in a `hooks` folder, so lintai's hooks get their own file.
HOOKS = "hooks/lint-ai.json"
# One file holds the turns of all subagents, whatever their kinds.
SUBAGENT = "subagent"


def home(env: Mapping[str, str] = os.environ) -> Path:
    return Path(env.get("COPILOT_HOME") or Path.home() / ".copilot").absolute()


def sessions_folder(env: Mapping[str, str] = os.environ) -> Path:
    return home(env) / "session-state"


def transcripts(project: Project) -> list[Transcript]:
    is_own = project_matcher(project)
    every = sessions_folder().glob(f"*/{TRANSCRIPT}")
    found = [path for path in every if any(map(is_own, homes(path)))]
    found.sort(key=lambda path: path.stat().st_mtime)
    return [transcript for path in found for transcript in with_subagents(path)]


def homes(path: Path) -> list[str]:
    """Returns the folders where the conversation began, was resumed, or was moved by `/cd`."""
    rows = rows_with(path, *(f'"{name}"'.encode() for name in events.PLACES))
    found = (text_of(events.place_in(r), "cwd") for r in rows if r.get("type") in events.PLACES)
    return list(dict.fromkeys(filter(None, found)))


def with_subagents(path: Path) -> list[Transcript]:
    """Lists the file a second time if it has subagents, whose rows are mixed into it."""
    has_any = any(row.get("agentId") for row in rows_with(path, b'"subagent.completed"'))
    return [Transcript(path), Transcript(path, SUBAGENT)] if has_any else [Transcript(path)]
