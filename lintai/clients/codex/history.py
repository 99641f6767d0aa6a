"""Finds the rollouts of a project's past conversations, and those of their subagents."""

import os
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from lintai.base import git
from lintai.base.project import Project
from lintai.capture.importer import Transcript
from lintai.capture.turns.turn_reader import lines_in
from lintai.clients.conventions import json_object, project_matcher, rows_with
from lintai.clients.fields import count_of, object_of, text_of
from lintai_events.bodies import Origin

# The first row holds the model's instructions and tools: some tens of kilobytes.
MAX_HEADER_BYTES = 4_000_000
# A hook looks for a conversation's subagents among this many later rollouts.
MAX_LATER_ROLLOUTS = 300
DATED = "[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]"


class Header(NamedTuple):
    """The metadata in a rollout's first row."""

    thread: str = ""
    session: str = ""  # For a subagent, this is the id of the user's conversation.
    cwd: str = ""
    branch: str = ""
    version: str = ""
    subagent: str = ""  # The kind of subagent. Empty for the user's conversation.
    is_internal: bool = False  # Codex's own helper, such as an approval reviewer or a summariser.
    is_fork: bool = False
    own_from: int = 0  # A subagent's rows before this ordinal are copies of its parent's.
    is_paginated: bool = False  # Every item is reported by an `item_completed` event.
    gets_prompt: bool = False  # A subagent's task will pass through the prompt hook.
    origin: Origin = "typed"  # The origin of its prompts.
    remote: str = ""
    base: str = ""  # The rollout whose history this one continues, and the offset where that ends.
    base_end: int = 0


def read_header(file: BinaryIO) -> Header:
    file.seek(0)
    row = json_object(next(filter(bytes.strip, lines_in(file, MAX_HEADER_BYTES)), b""))
    if row.get("type") not in ("session_meta", None):
        return Header()
    meta = object_of(row, "payload") or row  # The earliest versions had no envelope.
    source = object_of(meta, "source")
    spawn = object_of(object_of(source, "subagent"), "thread_spawn")
    is_helper = "subagent" in source or meta.get("thread_source") == "subagent"
    parent = text_of(spawn, "parent_thread_id") or text_of(meta, "parent_thread_id")
    base = object_of(meta, "history_base")
    origin: Origin = "script" if meta.get("source") in ("exec", "mcp") else "typed"
    return Header(
        thread=text_of(meta, "id"),
        session=text_of(meta, "session_id") or parent or text_of(meta, "id"),
        cwd=text_of(meta, "cwd"),
        branch=text_of(object_of(meta, "git"), "branch"),
        version=text_of(meta, "cli_version"),
        subagent=(text_of(spawn, "agent_role") or "default") if is_helper else "",
        is_internal="internal" in source or ("subagent" in source and not spawn),
        is_fork=bool(meta.get("forked_from_id")),
        own_from=count_of(meta, "subagent_history_start_ordinal") or 0,
        is_paginated=meta.get("history_mode") == "paginated",
        gets_prompt=meta.get("multi_agent_version") in (None, "v1"),
        origin="scheduled" if meta.get("thread_source") == "automation" else origin,
        remote=text_of(object_of(meta, "git"), "repository_url"),
        base=text_of(base, "thread_id"),
        base_end=count_of(base, "end_byte_offset") or 0,
    )


def header_of(path: Path) -> Header:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                return read_header(file)
    return Header()


def transcripts(home: Path, project: Project) -> list[Transcript]:
    paths = [*home.glob("sessions/**/*.jsonl"), *home.glob("archived_sessions/*.jsonl")]
    headers = {path: header_of(path) for path in sorted(paths, key=lambda path: path.name)}
    is_own = project_matcher(project)
    return [
        Transcript(path, header.subagent)
        for path, header in headers.items()
        if not header.is_internal
        if is_own(header.cwd)
        or _is_deleted_worktree(header, project)
        or any(map(is_own, homes(path)))
    ]


def homes(path: Path) -> list[str]:
    """Returns the folders of the conversation's turns. It may have been resumed in another."""
    rows = (row for row in rows_with(path, b'"turn_context"') if row.get("type") == "turn_context")
    named = [header_of(path).cwd, *(text_of(object_of(row, "payload"), "cwd") for row in rows)]
    return list(dict.fromkeys(filter(None, named)))


def _is_deleted_worktree(header: Header, project: Project) -> bool:
    """Whether the rollout is from a deleted worktree of this project.

    Codex removes the worktrees that it made, but the header still names their repository.
    """
    if not header.remote or os.path.exists(header.cwd):
        return False
    from lintai.base.remotes import canonical  # Imported late, so that hooks skip `urllib`.

    return canonical(header.remote) == git.remote(project)


def with_subagents(path: Path) -> list[Transcript]:
    header = header_of(path)
    return [] if header.is_internal else [Transcript(path, header.subagent), *subagents(path)]


def subagents(path: Path) -> list[Transcript]:
    """Finds a conversation's subagents among the rollouts that began after it.

    Rollouts are filed by the day they began, and their names sort by time.
    """
    parent = header_of(path)
    if not parent.thread or parent.subagent:
        return []
    days = sorted(path.parents[3].glob(DATED)) if path.parent.match(DATED) else [path.parent]
    later = [
        other
        for day in days
        if day >= path.parent
        for other in sorted(day.glob("rollout-*.jsonl"))
        if other.name > path.name
    ]
    headers = ((other, header_of(other)) for other in later[:MAX_LATER_ROLLOUTS])
    return [
        Transcript(other, header.subagent)
        for other, header in headers
        if header.subagent and header.session == parent.thread and not header.is_internal
    ]
