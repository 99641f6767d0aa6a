"""The tools, through the official SDK's client."""

import json
import re

import pytest
from mcp import Client, StdioServerParameters
from mcp.shared.exceptions import MCPError

from tests.support.machine import SCRIPTS
from tests.support.stores import DECISION, sql

pytestmark = pytest.mark.anyio

READERS = {"search", "get_memory", "list_memories", "info", "lint_ai_status"}
READERS |= {"memory.recall", "memory.list_scopes", "memory.status", "memory.scratchpad_grep"}
WRITERS = {"remember", "correct", "record_session", "enable_lint_ai", "disable_lint_ai"}
WRITERS |= {"memory.ingest", "memory.forget", "memory.record_decision", "memory.record_edit"}
WRITERS |= {f"memory.scratchpad_{verb}" for verb in ("write", "read", "consolidate")}
# These replace or remove what was stored.
DESTRUCTIVE = {
    "correct",
    "memory.forget",
    "memory.scratchpad_write",
    "memory.scratchpad_consolidate",
}


def connected(machine, *arguments, **options):
    server = StdioServerParameters(
        command=str(SCRIPTS / "lintai"), args=["mcp", *arguments], env=machine.env, cwd=machine.repo
    )
    return Client(server, read_timeout_seconds=60, **options)


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_server_introduces_itself_and_its_tools(bare, mode):
    async with connected(bare, mode=mode) as client:
        tools = (await client.list_tools()).tools
        assert client.server_info.name == "lint-ai"
        assert "`search`" in client.instructions
        assert len(client.instructions) < 1000

    assert {tool.name for tool in tools} == READERS | WRITERS
    for tool in tools:
        hints = tool.annotations
        assert hints.read_only_hint == (tool.name in READERS)
        assert hints.destructive_hint == (tool.name in DESTRUCTIVE)
        assert hints.open_world_hint is False
        assert tool.description
        assert tool.input_schema["additionalProperties"] is False


async def test_all_names_descriptions_and_schemas_take_less_than_10_kb(bare):
    async with connected(bare) as client:
        tools = (await client.list_tools()).tools

    sent = json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])
    assert len(sent.encode()) < 10_000  # With their annotations, even.
    assert "$ref" not in sent


async def test_an_ingested_note_is_recalled_first(bare):
    note = "The ingest pipeline writes one atomic_write per episode. Adding a second call is a bug."
    async with connected(bare) as client:
        for other in ("The build pipeline runs nightly.", "Ingest is slow on Mondays.", DECISION):
            await call(client, "memory.ingest", source="src:notes/misc", content=other)
        stored = await call(client, "memory.ingest", source="src:notes/architecture", content=note)
        found = await call(client, "memory.recall", query="ingest pipeline atomicity", k=3)
        first = found["hits"][0]
        assert (await call(client, "get_memory", id=first["episode_id"]))["content"] == note

    assert re.fullmatch(r"\d{13}:\d+", stored["lsn"])
    assert list(first) == ["episode_id", "source", "content", "score", "ingested_at"]
    assert (first["source"], first["content"]) == ("src:notes/architecture", note)
    assert len(found["hits"]) <= 3


async def test_what_a_hook_captures_is_searched_listed_fetched_and_counted_at_once(machine, talk):
    async with connected(machine) as client:
        assert (await call(client, "search", query="cents"))["results"] == []
        talk().turn(DECISION, "Understood.")
        talk().turn("Polish the lantern.", "Polished.")

        [found] = (await call(client, "search", query="integer cents", top_k=1))["results"]
        assert DECISION in found["content"]
        whole = await call(client, "get_memory", id=found["id"])
        assert whole["content"] == found["content"]
        [latest] = (await call(client, "list_memories", limit=1))["memories"]
        assert "lantern" in latest["preview"]
        info = await call(client, "info")
        assert (info["root"], info["branch"]) == (str(machine.repo.resolve()), "main")
        assert (info["sessions"], info["faults"]) == (2, [])


async def test_a_bad_call_is_refused_with_what_to_change(machine):
    async with connected(machine) as client:
        misspelt = await refusal(client, "search", query="cents", topk=3)
        assert "topk" in misspelt
        assert "query, top_k, corpus." in misspelt
        assert "query: Field required" in await refusal(client, "search")
        assert "20" in await refusal(client, "search", query="cents", top_k=21)
        assert "100" in await refusal(client, "list_memories", limit=101)
        assert "'start', 'stop' or 'status'" in await refusal(client, "record_session", action="x")
        assert "Search or list" in await refusal(client, "get_memory", id="0123456789abcdef")
        with pytest.raises(MCPError, match="The tools are: search") as unknown:
            await client.call_tool("find", {})
        assert unknown.value.code == -32602
        for tool in READERS | WRITERS:
            assert "scope: Extra inputs" in await refusal(client, tool, scope="other")

        assert (await call(client, "info"))["faults"] == []
        sql(machine, "PRAGMA user_version = 99")
        assert "Upgrade lintai" in await refusal(client, "enable_lint_ai")


async def test_the_switches_are_independent_and_belong_to_one_project(machine, talk):
    async def after(tool, **arguments):
        state = await call(client, tool, **arguments)
        assert ("so is recording" in state.pop("note", "")) == (tool == "enable_lint_ai")
        assert state == await call(client, "lint_ai_status")
        return state["memory_enabled"], state["recording"]

    other = machine.new_repo("other")
    machine.lintai("remember", DECISION, cwd=other)
    talk().turn(DECISION, "Understood.")
    async with connected(machine) as client:
        assert await after("record_session", action="status") == (True, False)
        assert await after("record_session", action="start") == (True, True)
        assert await after("disable_lint_ai") == (False, True)
        assert talk().start() == ""
        assert machine.lintai("record", "status").stdout == "Lint-AI:OFF | Record:ON\n"
        assert machine.lintai("record", "status", cwd=other).stdout == "Lint-AI:ON | Record:OFF\n"
        assert await after("record_session", action="stop") == (False, False)
        assert await after("enable_lint_ai") == (True, True)
        assert await after("record_session", action="stop") == (True, False)
        assert "integer cents" in talk().start()


async def test_the_project_and_the_scope_are_bound_at_the_start(bare):
    other = bare.new_repo("other")
    bare.lintai("remember", "Lanterns burn oil.", cwd=other)
    bare.lintai("remember", "Lanterns burn wax.", cwd=other, LINT_AI_SCOPE="trial")
    async with connected(bare, str(other), "--scope", "trial") as client:
        results = (await call(client, "search", query="lanterns"))["results"]

    assert [result["content"] for result in results] == ["Lanterns burn wax."]
