"""The `memory.*` tools as the real Claude Code offers them to its model."""

import json

import pytest

from lintai.servers.mcp.memory_tools import MEMORY_TOOLS
from tests.real_clients import claude
from tests.support.stores import recorded_faults

pytestmark = pytest.mark.client

NOTE = "The ingest pipeline writes one atomic_write per episode. Adding a second call is a bug."


def offered(name):
    """The client turns the dot into an underscore for the model, and back for the server."""
    return f"mcp__lint-ai__{name.replace('.', '_')}"


def test_the_model_is_offered_every_tool_and_can_call_them(bare):
    bare.lintai("install")
    calls = {
        "memory.ingest": {"source": "src:notes/architecture", "content": NOTE},
        "memory.recall": {"query": "ingest atomicity", "filters": {"source_prefix": "src:"}},
        "memory.scratchpad_write": {"key": "plan", "value": {"steps": [1, "two"]}},
        "memory.scratchpad_read": {"key": "plan"},
        "memory.forget": {"target": {"source_prefix": "src:"}, "dry_run": False},
        "memory.status": {"scope": "other"},
    }
    names = [offered(name) for name in MEMORY_TOOLS]
    load = {"tool": "ToolSearch", "input": {"query": f"select:{','.join(names)}"}}
    steps = [load, *({"tool": offered(name), "input": given} for name, given in calls.items())]
    last = claude.ask(bare, "Try them.", script={"Try them.": steps}).requests[-1]

    assert len(names) == 11
    assert set(names) <= {tool["name"] for tool in last["tools"]}
    parts = [part for message in last["messages"] for part in message["content"]]
    _, *results, refused = (p for p in parts if isinstance(p, dict) and p["type"] == "tool_result")
    stored, found, _, read, forgotten = (json.loads(result["content"]) for result in results)
    assert list(stored) == ["lsn"]
    assert found["hits"][0]["content"] == NOTE
    assert read == {"found": True, "value": {"steps": [1, "two"]}}
    assert (forgotten["status"], forgotten["removed"]) == ("deleted", 1)
    assert refused["is_error"] and "scope" in json.dumps(refused["content"])
    assert recorded_faults(bare) == []
