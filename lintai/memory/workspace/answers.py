"""What `search` and `info` answer, on the command line and over MCP alike."""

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
from lintai.memory.workspace import kinds
from lintai.recall.filters import NO_FILTERS, Filters
from lintai_projections.language.terms import terms
from lintai_projections.runtime.runner import Progress

if TYPE_CHECKING:  # These bring numpy, which neither the handshake nor other commands wait for.
    from lintai.memory.workspace.block_ranking import Passage
    from lintai.recall.search import Result

Corpus = Literal["all", "memory", "workspace"]

# An agent is better served by a part of the tree now than by all of it in half a minute.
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
    """A caller without a deadline waits for the whole index. Filters leave out the workspace."""
    from lintai.memory.workspace.block_ranking import Passage
    from lintai.memory.workspace.merge import merge
    from lintai.memory.workspace.workspace_search import Workspace

    if as_of != inf and corpus == "workspace":
        raise LintaiError("The workspace has no past to search. Leave out --as-of.")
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
        workspace = Workspace(memory, _patience(memory, SEARCH_SECONDS), progress)
        found, weights = ranking = workspace.search(text, limit)
        diagnostics["workspace"] = workspace.state
        if corpus == "all":
            found = merge(text, memories, ranking, memory.embedder if memories else None)
    results = [
        _passage(own, weights)
        if isinstance(own, Passage)
        else json_views.result(own, memory.project) | {"corpus": "memory"}
        for own in found[:limit]
    ]
    return {"results": results, "diagnostics": diagnostics}


def info(memory: MemoryService) -> Json:
    from lintai.memory.workspace.workspace_search import Workspace

    facts = status.full_status(memory)
    workspace = Workspace(memory, _patience(memory, INFO_SECONDS))
    revision = git.head(memory.project).revision or None
    own = {"root": str(memory.project.checkout), "revision": revision} | workspace.counts()
    return facts | {"workspace": own | workspace.state}


def _patience(memory: MemoryService, seconds: float) -> float:
    return inf if memory.deadline == inf else min(seconds, memory.deadline - time.monotonic())


def _passage(passage: Passage, weights: Mapping[str, float]) -> Json:
    text, names = passage.block.text, passage.block.names
    end_line = passage.start_line + text.count("\n")
    label, joint = ("heading", " > ") if kinds.is_document(passage.path) else ("symbol", ".")
    return {
        "id": f"{passage.path}:{passage.start_line}-{end_line}",
        "corpus": "workspace",
        "path": passage.path,
        "start_line": passage.start_line,
        "end_line": end_line,
        "heading": None,
        "symbol": None,
        label: joint.join(names) or None,
        "content": text,
        "excerpt": _excerpt(text, weights),
        "score": passage.score,
        "session_id": None,
        "created_at": times.rfc3339(passage.modified_ms),
    }


def _excerpt(text: str, weights: Mapping[str, float]) -> str:
    """The earliest stretch of lines that holds the most of the query."""
    if len(text) <= EXCERPT_CHARS:
        return text
    half = EXCERPT_CHARS // 2  # A paragraph may be one line.
    rows = [
        line[at : at + half]
        for line in text.splitlines(keepends=True)
        for at in range(0, len(line), half)
    ]
    held = [weights.keys() & terms(row) for row in rows]
    best = -1.0, 0, 0
    # A stretch opens with the block, or just before a match.
    for start in sorted({0, *(max(number - 1, 0) for number, own in enumerate(held) if own)}):
        end, room = start, EXCERPT_CHARS
        while end < len(rows) and (room := room - len(rows[end])) >= 0:
            end += 1
        covered = sum(weights[term] for term in sorted(set[str]().union(*held[start:end])))
        if covered > best[0]:
            best = covered, start, end
    _, start, end = best
    return "…\n" * (start > 0) + "".join(rows[start:end]).rstrip() + "\n…" * (end < len(rows))
