"""The `memory.*` tools. Their names and shapes follow Lunaris, another memory server."""

from collections.abc import Callable
from math import inf
from typing import Any

from pydantic import Field

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.memory.agent import episodes, hits, overview
from lintai.memory.agent.working_notes import Scratchpad
from lintai.memory.json_views import Json
from lintai.memory.service import MemoryService
from lintai.servers.mcp.forget_tool import FORGET
from lintai.servers.mcp.search_tools import MAX_QUERY_CHARS, lag_report
from lintai.servers.mcp.tool import Input, Tool
from lintai_events.event import format_lsn

MAX_HITS = 100
MAX_LISTED = 50


class Ingest(Input):
    source: str = Field(description="Where it comes from, like src:notes/architecture")
    content: str
    t_ref: str | None = Field(None, description="When it was so, RFC 3339. Default: now")
    metadata: dict[str, Any] | None = None


class Filters(Input):
    source_prefix: str | None = None


class Recall(Input):
    query: str = Field(max_length=MAX_QUERY_CHARS)
    k: int = Field(5, ge=1, le=MAX_HITS)
    filters: Filters | None = None
    as_of: str | None = Field(None, description="Only what was stored by then, RFC 3339")


class RecordDecision(Input):
    decision: str
    rationale: str
    alternatives: list[str] | None = Field(None, max_length=MAX_LISTED)
    tags: list[str] | None = Field(None, max_length=MAX_LISTED)
    dedupe_key: str | None = None


class RecordEdit(Input):
    path: str
    after: str
    before: str | None = None
    intent: str | None = None
    dedupe_key: str | None = None


class Namespace(Input):
    namespace: str | None = None


class Key(Namespace):
    key: str


class Write(Key):
    value: Any = Field(description="Text, or any JSON")


class Grep(Namespace):
    pattern: str


def _ingest(memory: MemoryService, given: Ingest) -> Json:
    at = _time("t_ref", given.t_ref) if given.t_ref else None
    receipt = episodes.ingest(memory, given.source, given.content, at, given.metadata)
    return {"lsn": format_lsn(receipt.lsn)}


def _recall(memory: MemoryService, given: Recall) -> Json:
    prefix = (given.filters and given.filters.source_prefix) or ""
    as_of = _time("as_of", given.as_of) if given.as_of else inf
    found = {"hits": hits.recall(memory.promptly(), given.query, given.k, prefix, as_of)}
    return found | lag_report(memory)


def _record_decision(memory: MemoryService, given: RecordDecision) -> Json:
    return _receipt(episodes.record_decision(memory, **given.model_dump(exclude_none=True)))


def _record_edit(memory: MemoryService, given: RecordEdit) -> Json:
    return _receipt(episodes.record_edit(memory, **given.model_dump(exclude_none=True)))


def _write(memory: MemoryService, given: Write) -> Json:
    return {"lsn": format_lsn(_scratchpad(memory, given).write(given.key, given.value))}


def _read(memory: MemoryService, given: Key) -> Json:
    note = _scratchpad(memory, given).read(given.key)
    return {"found": note is not None, "value": note.value if note else None}


def _grep(memory: MemoryService, given: Grep) -> Json:
    notes, has_more = _scratchpad(memory, given).grep(given.pattern)
    entries = {"entries": [{"key": note.key, "value": note.value} for note in notes]}
    return entries | ({"truncated": True} if has_more else {})


def _consolidate(memory: MemoryService, given: Namespace) -> Json:
    promotions, archives = _scratchpad(memory, given).consolidate()
    return {"status": "ok", "promotions": promotions, "archives": archives}


def _scratchpad(memory: MemoryService, given: Namespace) -> Scratchpad:
    return Scratchpad(memory, given.namespace or "")


def _receipt(receipt: episodes.Receipt) -> Json:
    return {"lsn": format_lsn(receipt.lsn), "was_duplicate": receipt.was_duplicate}


def _time(field: str, text: str) -> int:
    try:
        return times.parse_time(text)
    except LintaiError as error:
        raise LintaiError(f"{field}: {error}") from error


def _storing(
    description: str,
    input: type[Input],
    run: Callable[[MemoryService, Any], Json],
    destructive: bool = False,
) -> Tool:
    """Makes a tool that stores text and refuses while memory is off.

    A first write creates the store.
    """

    def if_memory_is_on(memory: MemoryService, given: Input) -> Json:
        if memory.store.exists() and not memory.switches().memory:
            raise LintaiError(
                "The user has turned memory off here, so nothing was stored. "
                "They can turn it on with `lintai enable`."
            )
        return run(memory, given)

    hints = {"read_only": False, "idempotent": False, "destructive": destructive}
    return Tool(description, input, if_memory_is_on, **hints)


_DEDUPE = "A repeated dedupe_key stores nothing."
MEMORY_TOOLS = {
    "memory.ingest": _storing(
        "Store a lasting fact for later conversations. Turns are captured without this.",
        Ingest,
        _ingest,
    ),
    "memory.recall": Tool(
        "Search memory, by source or as of a time. Hits are short: get_memory takes an episode_id.",
        Recall,
        _recall,
    ),
    "memory.forget": FORGET,
    "memory.record_decision": _storing(
        f"Store a decision, its reason and the rejected alternatives. {_DEDUPE}",
        RecordDecision,
        _record_decision,
    ),
    "memory.record_edit": _storing(
        f"Store a notable edit of a file: the changed part, and why. {_DEDUPE}",
        RecordEdit,
        _record_edit,
    ),
    "memory.list_scopes": Tool(
        "The names of this project's scopes. Only the server's own can be read.",
        Input,
        lambda memory, _: {"scopes": overview.list_scopes(memory)},
    ),
    "memory.status": Tool(
        "This server's scope, backend, capabilities and projection lag.",
        Input,
        lambda memory, _: overview.backend_status(memory.promptly()),
    ),
    "memory.scratchpad_write": _storing(
        "Keep a working note verbatim under a key, replacing its value. Not searched by recall.",
        Write,
        _write,
        destructive=True,
    ),
    "memory.scratchpad_read": Tool(
        "Read a working note, which marks it for promotion.", Key, _read, read_only=False
    ),
    "memory.scratchpad_grep": Tool(
        "The working notes whose key starts with pattern. Empty for all.", Grep, _grep
    ),
    "memory.scratchpad_consolidate": _storing(
        "Empty a namespace: notes that were read become memories, and the rest are archived.",
        Namespace,
        _consolidate,
        destructive=True,
    ),
}
