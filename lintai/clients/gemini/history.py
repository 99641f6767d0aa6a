"""Finds the transcripts of a project's past conversations."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from lintai.base.project import Project
from lintai.capture import project_folders
from lintai.capture.importer import Transcript
from lintai.clients.gemini.hooks import TRANSCRIPT_PATTERNS
from lintai_projections.language.patterns import lazy_pattern

# This file, in the client's folder for a project, names where its conversations were started.
ROOT_FILE = ".project_root"
SUBAGENT = "subagent"  # A transcript does not record the kind of subagent.
HEADER_BYTES = 1000
# The header is read by pattern, because in an older transcript it is the start of one large
# document.
_HEADER_FIELD = lazy_pattern(r'"(sessionId|kind)"\s*:\s*"([\w-]{1,128})"')


def transcripts(home: Path, project: Project) -> list[Transcript]:
    found = [
        path
        for folder in client_folders(home, project)
        for pattern in TRANSCRIPT_PATTERNS
        for path in folder.glob(f"chats/session-{pattern}")
        if path.is_file()
    ]
    found.sort(key=lambda path: path.stat().st_mtime)
    # The client copies a transcript when it moves it to a newer form or folder.
    newest = {path.stem: path for path in found}
    return [each for path in found if newest[path.stem] is path for each in with_subagents(path)]


def client_folders(home: Path, project: Project) -> list[Path]:
    """Returns the folders in which the client keeps its data about this project."""
    checkouts = project_folders.checkouts(project)
    # Older versions name the folder by a hash of the path, and keep no other trace of it.
    hashes = {hashlib.sha256(os.fsencode(checkout)).hexdigest() for checkout in checkouts}
    return [
        folder
        for folder in sorted(home.glob("tmp/*"))
        if folder.name in hashes
        or ((root := _root(folder)) and project_folders.belongs(Path(root), project, checkouts))
    ]


def with_subagents(path: Path) -> list[Transcript]:
    if _header_of(path).get("kind") == SUBAGENT:
        return [Transcript(path, SUBAGENT)]
    return [Transcript(path), *subagents(path)]


def subagents(path: Path) -> list[Transcript]:
    session = _header_of(path).get("sessionId")
    others = sorted(path.parent.glob(f"{session}/*.jsonl")) if session else []
    return [Transcript(other, SUBAGENT) for other in others]


def header(file: BinaryIO) -> dict[str, str]:
    file.seek(0)
    start = file.read(HEADER_BYTES).decode(errors="replace")
    return dict(reversed(_HEADER_FIELD.findall(start)))


def started_in(transcript: Path) -> str:
    """Returns the folder where the conversation started, or "" if its transcript was moved."""
    chats = next((folder for folder in transcript.parents[:2] if folder.name == "chats"), None)
    return _root(chats.parent) if chats else ""


def _header_of(path: Path) -> dict[str, str]:
    with suppress(OSError), path.open("rb") as file:
        return header(file)
    return {}


def _root(folder: Path) -> str:
    with suppress(OSError, ValueError):
        if root := os.fsdecode((folder / ROOT_FILE).read_bytes().strip()):
            return os.path.realpath(root)
    return ""
