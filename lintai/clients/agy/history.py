"""Finds the transcripts of a project's past conversations."""

import os
from pathlib import Path

from lintai.base.project import Project
from lintai.capture import project_folders
from lintai.capture.importer import Transcript
from lintai.capture.turns.turn_reader import lines_in
from lintai.clients.conventions import json_object
from lintai.clients.fields import text_of

_LOGS = ".system_generated/logs"
_SHORT, _FULL = "transcript.jsonl", "transcript_full.jsonl"
# These match in the logs folder, a conversation's folder, and the folder of all conversations.
PATTERNS = ("*.jsonl", f"{_LOGS}/transcript*.jsonl", f"*/{_LOGS}/transcript*.jsonl")


def transcripts(home: Path, project: Project) -> list[Transcript]:
    """Finds the project's transcripts through the prompt history, as they name no folder."""
    checkouts, workspaces = project_folders.checkouts(project), _workspaces(home / "history.jsonl")
    in_project = {
        workspace
        for workspace in set(workspaces.values())
        if project_folders.belongs(Path(os.path.realpath(workspace)), project, checkouts)
    }
    paths = (
        fullest(folder / _LOGS / _SHORT)
        for folder in home.glob("brain/*")
        if workspaces.get(folder.name) in in_project
    )
    found = sorted(filter(Path.is_file, paths), key=lambda path: path.stat().st_mtime)
    return list(map(Transcript, found))


def fullest(path: Path) -> Path:
    """Returns the full transcript if there is one, because the short one truncates long texts."""
    return full if path.name == _SHORT and os.path.isfile(full := path.with_name(_FULL)) else path


def conversation_of(path: Path) -> str:
    """Returns the conversation's id from the path, or "" if the transcript was moved."""
    return path.parents[2].name if path.parent.match(_LOGS) else ""


def _workspaces(path: Path) -> dict[str, str]:
    """Maps each conversation's id to the folder where it was started."""
    found: dict[str, str] = {}
    if path.is_file():
        with path.open("rb") as file:
            for row in map(json_object, lines_in(file)):
                if os.path.isabs(workspace := text_of(row, "workspace")) and "\0" not in workspace:
                    found.setdefault(text_of(row, "conversationId"), workspace)
    return found
