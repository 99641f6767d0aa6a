"""typer's `autocompletion` callbacks. typer keeps the candidates that start with the typed text."""

import os
import shlex
from pathlib import Path

import typer

from lintai.base.project import find_project
from lintai.clients import DEFAULT_PROVIDER, PROVIDERS
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store

# How many of the latest memories are offered with nothing typed, and how many are searched else.
LATEST_MEMORIES, SEARCHED_MEMORIES = 20, 2000
# Tab waits this long for the index to catch up with the log, and then uses it as it is.
INDEXING_SECONDS = 0.3
Described = list[tuple[str, str]]


def providers() -> list[str]:
    return list(PROVIDERS)


def memories(context: typer.Context, incomplete: str) -> Described:
    """Leaves out the ids that were already given to `forget` or `supersede`."""
    given = {context.params.get("old"), *(context.params.get("ids") or ())}
    latest = _memory().recent(SEARCHED_MEMORIES if incomplete else LATEST_MEMORIES)
    return [(each.id, each.content[:500]) for each in latest if each.id not in given]


def conversations() -> Described:
    latest = _memory().recent(SEARCHED_MEMORIES)
    return [(each.session, each.content[:500]) for each in latest if _is_shell_safe(each.session)]


def recordings() -> Described:
    from lintai.evaluation.recordings import recorded_sessions

    found = recorded_sessions.manifests(_memory().store)
    return [(f["session_id"], f["started"]) for f in found if _is_shell_safe(f["session_id"])]


def _memory() -> MemoryService:
    store = Store(find_project(Path()))
    return MemoryService(store, DEFAULT_PROVIDER, os.environ, INDEXING_SECONDS)


def _is_shell_safe(session_id: str) -> bool:
    """The client chooses a session's id, and bash inserts a candidate without quoting it."""
    return shlex.quote(session_id) == session_id
