"""Finds the transcripts of a project's past conversations."""

import json
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from lintai.base.project import Project
from lintai.capture.importer import Transcript
from lintai.capture.turns.turn_reader import lines_in
from lintai.clients.conventions import json_object, project_matcher
from lintai.clients.fields import text_of

# Rows before the first one with a `cwd` are bookkeeping.
ROWS_TO_FIND_CWD = 200
# The client truncates a longer folder name, and appends a hash.
FOLDER_NAME_CHARS = 180
_RELOCATED, _CD = b'"relocatedCwd"', b'"<command-name>/cd</command-name>'


def transcripts(home: Path, project: Project) -> list[Transcript]:
    """Returns the project's transcripts, oldest first.

    They are matched by the folders in their rows, because the name of a transcript's own folder can
    be set by the user and changes when the conversation moves.
    """
    is_own = project_matcher(project)
    found = [
        path
        for path in home.glob("projects/*/*.jsonl")
        if not path.name.startswith("agent-")
        and (is_own(_started_in(path)) or any(map(is_own, homes(path))))
    ]
    found.sort(key=lambda path: path.stat().st_mtime)
    return [transcript for path in found for transcript in with_subagents(path)]


def homes(path: Path) -> list[str]:
    """Returns the folder where the conversation began, and any that it later moved to.

    It moves with `/cd`, or by entering a worktree.
    """
    if path.parent.name == "subagents":
        path = path.parents[2] / f"{path.parents[1].name}.jsonl"
    found, is_moving = [_started_in(path)], False
    with suppress(OSError, ValueError), path.open("rb") as file:
        for line in lines_in(file):
            if _RELOCATED in line:
                found.append(text_of(json_object(line), "relocatedCwd"))
            elif _CD in line:
                is_moving = True
            elif is_moving and (cwd := text_of(json_object(line), "cwd")):
                found.append(cwd)
                is_moving = False
    return list(dict.fromkeys(filter(None, found)))


def filed_under(transcript: str, cwd: str) -> str:
    """Returns the folder at or above `cwd` that the transcript's folder is named after, or ""."""
    name = Path(transcript).parent.name[:FOLDER_NAME_CHARS]
    above = (Path(cwd), *Path(cwd).parents) if cwd and name else ()
    return next((str(p) for p in above if folder_name(p)[:FOLDER_NAME_CHARS] == name), "")


def with_subagents(path: Path) -> list[Transcript]:
    if path.name.startswith("agent-"):
        return [_subagent(path)]
    return [Transcript(path), *subagents(path)]


def subagents(path: Path) -> list[Transcript]:
    others = sorted((path.parent / path.stem).glob("subagents/agent-*.jsonl"))
    return [_subagent(other) for other in others if "acompact" not in other.name]


def folder_name(checkout: Path) -> str:
    # The client replaces each UTF-16 code unit, so a surrogate pair becomes two dashes.
    return re.sub(r"[^A-Za-z0-9]", lambda m: "--" if m[0] > "\uffff" else "-", str(checkout))


def _started_in(path: Path) -> str:
    with suppress(OSError, ValueError), path.open("rb") as file:
        for line in islice(lines_in(file), ROWS_TO_FIND_CWD):
            if cwd := text_of(json_object(line), "cwd"):
                return cwd
    return ""


def _subagent(path: Path) -> Transcript:
    with suppress(OSError, ValueError, TypeError, KeyError):
        return Transcript(
            path, str(json.loads(path.with_suffix(".meta.json").read_bytes())["agentType"])
        )
    return Transcript(path, "subagent")
