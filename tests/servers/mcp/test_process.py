"""The server as a process: its wire, its start, its rest and its end."""

import json
import signal
import time

import pytest

from lintai.servers.mcp.calls import TOOLS
from tests.support.patched import lintai_with
from tests.support.server import (
    HANDSHAKE,
    ask_listener,
    eventually,
    processes_of,
    rpc,
    runtime_files,
    sockets,
)
from tests.support.stores import QUESTION, fill, needs_proc, opened, write_lock

OPENING = rpc("initialize", HANDSHAKE, id=0) + rpc("notifications/initialized")
# What Claude Code sends with `server/discover` and, if that is answered, with each request.
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "claude-code", "version": "2.1.358"},
    "io.modelcontextprotocol/clientCapabilities": {
        "roots": {"listChanged": True},
        "elicitation": {"form": {}, "url": {}},
    },
}


def search(query, id, **params):
    return rpc("tools/call", {"name": "search", "arguments": {"query": query}, **params}, id=id)


def replies(machine, script, **env):
    """Pipes in the script and ends the input. Every line that comes back must be JSON-RPC."""
    # A server that waits for a reply which never comes must hang, and not give up.
    lintai = lintai_with("lintai.servers.mcp.stdio.DRAIN_SECONDS", 3600)
    lines = machine.run(*lintai, "mcp", stdin=script, **env).stdout.splitlines()
    messages = [json.loads(line) for line in lines]
    assert all(message["jsonrpc"] == "2.0" for message in messages)
    return {message.get("id"): message for message in messages}


def test_calls_in_progress_at_the_end_of_input_are_all_answered(machine):
    fill(machine, 200, flush=False)
    answered = replies(machine, OPENING + "".join(search("cents", id) for id in (1, 2, "3")))

    assert set(answered) == {0, 1, 2, "3"}
    assert all("integer cents" in str(answered[id]["result"]) for id in (1, 2, "3"))


def test_a_client_that_opens_with_discover_needs_no_handshake(machine):
    fill(machine, 0)
    script = rpc("server/discover", {"_meta": META}, id="server-discover-probe-1")
    script += rpc("subscriptions/listen", {"_meta": META, "notifications": {}}, id=2)
    answered = replies(machine, script + search("cents", 1, _meta=META))

    discovered = answered["server-discover-probe-1"]["result"]
    assert "2026-07-28" in discovered["supportedVersions"]
    assert "`search`" in discovered["instructions"]
    assert "integer cents" in str(answered[1]["result"])


def test_lines_that_are_no_requests_neither_end_the_server_nor_keep_it(machine):
    junk = ["not JSON\n", "\n", "[]\n", "{}\n", "[" * 100_000 + "\n", '{"method": 1, "id": 5}\n']
    junk += [rpc("ping", id=id) for id in (None, 1.5, [], True)]
    junk += [search("cents", 6), rpc("notifications/cancelled", {"requestId": "6"})]
    answered = replies(machine, OPENING + "".join(junk) + rpc("no/such", id=7) + search("a", 8))

    assert answered[7]["error"]["code"] == -32601
    assert answered[8]["result"]["structuredContent"]["results"] == []


def test_text_is_utf_8_whatever_the_code_page_and_lone_surrogates_do_no_harm(machine):
    note = "Деньги храним в копейках."
    machine.lintai("remember", note)
    raw = json.dumps(json.loads(search("копейках", 1)), ensure_ascii=False) + "\n"
    script = OPENING + raw + search("\udc88 копейках \ud83d", 2)
    answered = replies(machine, script, PYTHONIOENCODING="cp1252")

    for id in (1, 2):
        assert answered[id]["result"]["structuredContent"]["results"][0]["content"] == note


@pytest.mark.slow
def test_the_handshake_does_not_wait_for_a_large_store_to_be_indexed(machine):
    fill(machine, 100_000, flush=False)
    answered = replies(machine, OPENING + rpc("tools/list", id=1))

    assert len(answered[1]["result"]["tools"]) == len(TOOLS)
    with opened(machine) as store:
        assert (
            store.projections.read(lambda read_model: read_model.checkpoint("text"), deadline=0)
            < 10_000
        )


def test_the_handshake_waits_for_no_storage_and_the_index_is_built_unasked(machine, serve):
    def is_indexed():
        with opened(machine) as store:
            return store.projections.read(
                lambda read_model: read_model.checkpoint("text"), deadline=0
            )

    fill(machine, 200, flush=False)
    indexing_at_once = lintai_with("lintai.servers.mcp.hook_listener.WARM_UP_SECONDS", 0)
    # With both locks held, a server that touched the store first could not answer at all.
    with write_lock(machine.store / "log.db"), write_lock(machine.store / "projections/lock"):
        server = serve(lintai=indexing_at_once).shake_hands()
        eventually(lambda: sockets(machine))
        assert len(server.request("tools/list")["tools"]) == len(TOOLS)

    eventually(lambda: list(machine.store.glob("projections/*/text/meta.json")))
    eventually(is_indexed)
    assert "integer cents" in str(server.call("search", query="cents"))


@needs_proc
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, None])
def test_the_server_ends_quietly_and_leaves_nothing(machine, serve, how):
    server = serve(fresh=how in (signal.SIGHUP, None)).listening()
    if how != signal.SIGHUP:  # That one comes while the SDK is still being imported.
        server.shake_hands().call("info")
    assert processes_of(machine) == [server.process.pid]

    assert server.stop(how) == 0
    assert server.process.stderr.read() == b""
    assert (processes_of(machine), runtime_files(machine)) == ([], [])


def test_a_client_that_dies_before_its_reply_leaves_nothing(machine, serve):
    server = serve().listening()
    server.send(OPENING + search("cents", 1))
    server.process.stdout.close()

    assert server.stop(None) == 0
    assert runtime_files(machine) == []


@needs_proc
def test_a_server_at_rest_never_wakes(machine, talk, serve):
    def wakings():
        rows = (p.read_text() for p in server.proc.glob("task/*/status"))
        return [row for status in rows for row in status.splitlines() if "ctxt_switches" in row]

    def sleeps_for_a_second():
        try:
            before = wakings()
            time.sleep(1.2)
            return wakings() == before
        except OSError:  # A thread has just ended.
            return False

    fill(machine, 60)
    server = serve(
        lintai=lintai_with("lintai.servers.mcp.hook_listener.REST_SECONDS", 0.2)
    ).shake_hands()
    assert server.call("search", query="cents")["results"]
    assert "integer cents" in ask_listener(talk(), "user-prompt-submit", prompt=QUESTION)

    eventually(sleeps_for_a_second)
    assert "integer cents" in ask_listener(talk(), "user-prompt-submit", prompt=QUESTION)
