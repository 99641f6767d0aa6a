"""What reaches the model when the real Gemini CLI runs with lintai installed, and in a replay."""

import json
import uuid

import pytest

from lintai.base.fence import TAG
from tests.real_clients import gemini, isolated
from tests.support.command_line import put, snapshot
from tests.support.recordings import Archive
from tests.support.server import eventually, processes_of
from tests.support.stores import captured, recorded_faults

pytestmark = pytest.mark.client

DECISION = "We decided to keep all money as integer cents, because floats broke invoices."
REASON = "floats broke invoices"
FAILING = "echo 'error: no such ledger'; exit 3"
TASK = {"agent_name": "generalist", "prompt": "Count the callers."}
SCRIPT = {
    "--look around": [
        {"text": "I will read first.", "tool": "read_file", "input": {"file_path": "README.md"}},
        {"tool": "invoke_agent", "input": TASK},
        {"text": "It is a shop."},
    ],
    "Count the callers.": [{"tool": "complete_task", "input": {"result": {"response": "Three."}}}],
    "Make a file": [
        {"tool": "write_file", "input": {"file_path": "made", "content": "x"}},
        {"tool": "run_shell_command", "input": {"command": FAILING}},
        {"text": "The file is made."},
    ],
    "Look it up.": [
        {"tool": "mcp_lint-ai_search", "input": {"query": "money cents", "wait_for_previous": True}}
    ],
}


@pytest.fixture
def machine(bare):
    gemini.sign_in(bare)
    bare.lintai("install", "--provider", "gemini")
    yield bare
    eventually(lambda: not processes_of(bare))
    assert recorded_faults(bare) == []
    assert TAG.encode() not in bare.captured_bytes()


def converse(machine, *prompts):
    """Returns the conversation's id, and the last request of it."""
    session = str(uuid.uuid4())
    for number, prompt in enumerate(prompts):
        flag = "--resume" if number else "--session-id"
        asked = gemini.ask(machine, prompt, flag, session, script=SCRIPT)
    return session, asked.requests[-1]


def archive(machine, session):
    found = Archive(machine, session)
    found.folder = machine.views / "gemini-sessions" / session
    return found


def replay(machine, session, *flags):
    argv = ["lint-ai", "--json", "--replay-session", session, "--session-provider", "gemini-cli"]
    done = isolated.run(machine, gemini.__name__, [*argv, *flags], SCRIPT)
    return archive(machine, json.loads(done.stdout)[0]["session_id"]), done.requests


def test_a_decision_is_told_once_to_the_next_conversation_which_keeps_its_prompts(machine):
    _, first = converse(machine, DECISION)
    _, resumed = converse(machine, "Good morning.", "Do we keep money as integer cents?")

    assert TAG not in json.dumps(first)
    assert json.dumps(resumed).count(REASON) == 1
    assert "Good morning." in json.dumps(resumed)
    assert captured(machine) == [DECISION, "Good morning.", "Do we keep money as integer cents?"]
    assert machine.json("import", "--provider", "gemini")["already_present"] == 3


def test_a_turn_keeps_its_files_and_failures_but_not_what_was_attached(machine):
    machine.commit("notes.txt", "The quokka is called Bert.\n")
    _, last = converse(machine, "Make a file like @notes.txt")

    [turn] = machine.turns()
    assert "Bert" in json.dumps(last) and b"Bert" not in machine.stored_bytes()
    assert (turn["concept"], turn["links"]) == ("outcome", ["made"])
    assert "error: no such ledger" in turn["content"]


def test_a_recording_is_replayed_with_and_without_memory(machine):
    machine.commit("GEMINI.md", "Lanterns are polished on Fridays.\n")
    put(machine.home / ".gemini/GEMINI.md", "The quokka is called Bert.\n")
    machine.lintai("remember", DECISION)
    machine.lintai("record", "start", "--provider", "gemini")
    prompts = ["--look around", "And what now?"]
    session, _ = converse(machine, *prompts)
    baseline = archive(machine, session)
    assert baseline.manifest["complete"], baseline.manifest
    assert [call["kind"] for call in baseline.events("tool_call")] == ["read", "delegate"]
    assert baseline.texts("message") == ["I will read first."]
    assert [e["text"] for e in baseline.events("answer") if e["agent"]] == ["Three."]

    before = captured(machine), snapshot(machine.home / ".gemini")
    on, told = replay(machine, session, "--replay-enable-lint-ai", "--", "--yolo")
    off, untold = replay(machine, session, "--replay-disable-lint-ai", "--", "--yolo")

    assert json.dumps(told[-1]).count(REASON) == 1
    assert "mcp_lint-ai_search" in json.dumps(told)
    assert not any(word in json.dumps(untold) for word in (REASON, TAG, "mcp_lint-ai", "Bert"))
    assert on.events("injection") and not off.events("hook")
    for run, requests in ((on, told), (off, untold)):
        assert run.manifest["complete"], run.manifest
        assert run.manifest["models"] == [gemini.MODEL]
        assert [e["text"] for e in run.events("prompt") if not e["agent"]] == prompts
        assert "polished on Fridays" in json.dumps(requests[0])
        assert "It is a shop." in json.dumps(requests[-1])
        used = run.events("replay_turn")[-1]["all_tokens"]
        assert used == run.events("usage")[-1]["tokens"]
        assert used == {"input": 30, "cache_write": 0, "cache_read": 70, "output": 40}
    assert (captured(machine), snapshot(machine.home / ".gemini")) == before


def test_a_replay_may_do_only_what_the_user_passes(machine):
    ran = machine.home / "ran"
    hooks = {"SessionEnd": [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]}
    allowing = {"tools": {"allowed": ["write_file"]}, "hooks": hooks}
    machine.commit(".gemini/settings.json", json.dumps(allowing))
    machine.lintai("record", "start", "--provider", "gemini")
    session, _ = converse(machine, "Make a file.")
    ran.unlink()
    (machine.repo / "made").unlink()
    rule = '[[rule]]\ntoolName = "{}"\ndecision = "{}"\npriority = 900\n'
    rules = rule.format("write_file", "allow") + rule.format("run_shell_command", "deny")
    put(machine.home / ".gemini/policies/mine.toml", rules)
    [own] = (machine.home / ".gemini/tmp").glob("*/chats")
    put(own.parent / "memory/MEMORY.md", "The quokka is called Bert.\n")
    flags = ("--replay-disable-lint-ai", "--validate", "ls made")
    denied, _ = replay(machine, session, *flags)
    allowed, told = replay(machine, session, *flags, "--native-memory", "--", "--yolo")

    assert [run.events("replay_turn")[0]["denied"] for run in (denied, allowed)] == [2, 1]
    assert [run.events("validation")[0]["passed"] for run in (denied, allowed)] == [False, True]
    assert "Bert" in json.dumps(told)
    assert not ran.exists() and not (machine.repo / "made").exists()
