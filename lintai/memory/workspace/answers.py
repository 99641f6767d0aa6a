"""Builds the JSON answers of `search` and `info`, for both the command line and MCP."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING, Literal

from lintai.base import git, times
from lintai.base.errors import LintaiError
from lintai.base.text import as_query
from lintai.memory import json_views, status
from lintai.memory.json_views import Json
from lintai.memory.service import MemoryService
from lintai.memory.workspace import file_kinds
from lintai.recall.filters import NO_FILTERS, Filters
from lintai_projections.generations.runner import Progress
from lintai_projections.language.terms import terms

if TYPE_CHECKING:  # These import numpy, which would slow the MCP handshake and other commands.
    from lintai.memory.workspace.block_ranking import Passage
    from lintai.recall.search import Result

Corpus = Literal["all", "memory", "workspace"]

# How long an MCP tool waits for the index. Some results now help an agent more than all of them
# in half a minute.
SEARCH_SECONDS, INFO_SECONDS = 4.0, 0.5
EXCERPT_CHARS = 900


def search(
    memory: MemoryService,
    query: str,
    limit: int,
    corpus: Corpus,
    as_of: float = inf,
    history: bool = False,
    progress: Progress | None = None,
    filters: Filters = NO_FILTERS,
    budget: int | None = None,
) -> Json:
    """Searches memory, the project's files, or both.

    A caller without a deadline waits until every file is indexed. With `as_of` or filters, only
    memory is searched.
    """
    from lintai.memory.workspace.block_ranking import Passage
    from lintai.memory.workspace.merge import merge
    from lintai.memory.workspace.workspace_search import Workspace

    if as_of != inf and corpus == "workspace":
        raise LintaiError("Only memory can be searched at an earlier time. Leave out --as-of.")
    if filters != NO_FILTERS and corpus == "workspace":
        raise LintaiError("Only memory can be filtered. Leave out the filters or the corpus.")
    memories: Sequence[Result] = []
    if corpus != "workspace":
        memories = memory.search(query, limit, as_of, history, filters=filters, budget=budget)
    found: Sequence[Result | Passage] = memories
    diagnostics = status.search_diagnostics(memory)
    weights: Mapping[str, float] = {}
    if corpus != "memory" and as_of == inf and filters == NO_FILTERS:
        text = as_query(query)
        workspace = Workspace(memory, _timeout(memory, SEARCH_SECONDS), progress)
        found, weights = ranking = workspace.search(text, limit)
        diagnostics["workspace"] = workspace.state
        if corpus == "all":
            found = merge(text, memories, ranking, memory.embedder if memories else None)
    results = [
        _passage(result, weights)
        if isinstance(result, Passage)
        else json_views.result(result, memory.project) | {"corpus": "memory"}
        for result in found[:limit]
    ]
    return {"results": results, "diagnostics": diagnostics}


def info(memory: MemoryService) -> Json:
    from lintai.memory.workspace.workspace_search import Workspace

    facts = status.full_status(memory)
    workspace = Workspace(memory, _timeout(memory, INFO_SECONDS))
    revision = git.head(memory.project).revision or None
    details = {"root": str(memory.project.checkout), "revision": revision} | workspace.counts()
    return facts | {"workspace": details | workspace.state}


def _timeout(memory: MemoryService, seconds: float) -> float:
    return inf if memory.deadline == inf else min(seconds, memory.deadline - time.monotonic())


def _passage(passage: Passage, weights: Mapping[str, float]) -> Json:
    text, names = passage.block.text, passage.block.names
    end_line = passage.start_line + text.count("\n")
    label, separator = (
        ("heading", " > ") if file_kinds.is_document(passage.path) else ("symbol", ".")
    )
    return {
        "id": f"{passage.path}:{passage.start_line}-{end_line}",
        "corpus": "workspace",
        "path": passage.path,
        "start_line": passage.start_line,
        "end_line": end_line,
        "heading": None,
        "symbol": None,
        label: separator.join(names) or None,
        "content": text,
        "excerpt": _excerpt(text, weights),
        "score": passage.score,
        "session_id": None,
        "created_at": times.rfc3339(passage.modified_ms),
    }


def _excerpt(text: str, weights: Mapping[str, float]) -> str:
    """Returns the lines that cover the most of the query. The earliest lines win a tie."""
    if len(text) <= EXCERPT_CHARS:
        return text
    half = EXCERPT_CHARS // 2  # Long lines are cut, because a paragraph may be one line.
    rows = [
        line[at : at + half]
        for line in text.splitlines(keepends=True)
        for at in range(0, len(line), half)
    ]
    matches = [weights.keys() & terms(row) for row in rows]
    best = -1.0, 0, 0
    # An excerpt starts at the top of the block, or one row before a match.
    for start in sorted({0, *(max(number - 1, 0) for number, row in enumerate(matches) if row)}):
        end, room = start, EXCERPT_CHARS
        while end < len(rows) and (room := room - len(rows[end])) >= 0:
            end += 1
        covered = sum(weights[term] for term in sorted(set[str]().union(*matches[start:end])))
        if covered > best[0]:
            best = covered, start, end
    _, start, end = best
    return "…\n" * (start > 0) + "".join(rows[start:end]).rstrip() + "\n…" * (end < len(rows))
