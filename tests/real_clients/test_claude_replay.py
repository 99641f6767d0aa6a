"""Recording the real Claude Code, and replaying through it."""

import json
import uuid

import pytest

from lintai.base.fence import TAG
from tests.real_clients import claude, isolated
from tests.support.command_line import put, snapshot
from tests.support.recordings import Archive
from tests.support.server import eventually, processes_of
from tests.support.stores import captured, recorded_faults

pytestmark = pytest.mark.client

DECISION = "We decided to keep all money as integer cents, because floats broke invoices."
REASON = "floats broke invoices"
TASK = {"description": "Count", "prompt": "Count the callers.", "subagent_type": "general-purpose"}
SCRIPT = {
    "--look around": [
        {"tool": "Read", "input": {"file_path": "README.md"}},
        {"tool": "Agent", "input": TASK | {"run_in_background": False}},
        {"text": "It is a shop."},
    ],
    "Make a file.": [{"tool": "Bash", "input": {"command": "touch made"}}],
    "Take a nap.": [{"tool": "Bash", "input": {"command": "touch ~/napping; sleep 90"}}],
    "Look it up.": [
        {"tool": "ToolSearch", "input": {"query": "select:mcp__lint-ai__search"}},
        {"tool": "mcp__lint-ai__search", "input": {"query": "money cents raven"}},
        {"text": "Quoth the raven: money is cents."},
    ],
    "<summary>": [{"text": "<summary>Some talk took place.</summary>"}],
}


@pytest.fixture
def machine(bare):
    bare.lintai("install")
    bare.lintai("record", "start")
    yield bare
    eventually(lambda: not processes_of(bare))
    assert recorded_faults(bare) == []
    bare.lintai("rebuild", "--check")


def record(machine, *prompts):
    session = str(uuid.uuid4())
    for number, prompt in enumerate(prompts):
        flag = "--resume" if number else "--session-id"
        argv = [isolated.program("claude"), "-p", flag, session, "--", prompt]
        isolated.run(machine, claude.__name__, argv, SCRIPT)
    return session


def replay(machine, *argv):
    done = isolated.run(machine, claude.__name__, ["lint-ai", "--json", *argv], SCRIPT)
    return Archive(machine, json.loads(done.stdout)[0]["session_id"]), done.requests


def output_tokens(archive, everyone):
    used = archive.events("usage")
    return sum(event["tokens"]["output"] for event in used if everyone or not event["agent"])


def test_a_recording_is_replayed_with_and_without_memory(machine):
    machine.commit("CLAUDE.md", "Lanterns are polished on Fridays.\n")
    machine.lintai("remember", DECISION)
    prompts = ["--look around", "/compact", "And what now?"]
    session = record(machine, *prompts)
    baseline = Archive(machine, session)
    assert baseline.manifest["complete"], baseline.manifest
    assert (output_tokens(baseline, False), output_tokens(baseline, True)) == (160, 200)
    assert [call["kind"] for call in baseline.events("tool_call")] == ["read", "delegate"]
    assert len(baseline.events("compaction")) == 1

    def world():
        projects = snapshot(machine.home / ".claude/projects")
        return captured(machine), snapshot(baseline.folder), projects

    before = world()
    flags = ("--replay-session", session, "--session-provider", "claude")
    on, told = replay(machine, *flags, "--replay-enable-lint-ai")
    off, untold = replay(machine, *flags, "--replay-disable-lint-ai")

    assert json.dumps(told[0]).count(REASON) == 1
    assert not any(word in json.dumps(untold) for word in (REASON, TAG, "mcp__lint-ai"))
    assert on.events("injection") and not off.events("hook")
    for run, requests in ((on, told), (off, untold)):
        assert run.manifest["complete"], run.manifest
        assert run.manifest["models"] == baseline.manifest["models"]
        assert [e["text"] for e in run.events("prompt") if not e["agent"]] == prompts
        assert "polished on Fridays" in json.dumps(requests[0])
        assert "Some talk took place." in json.dumps(requests[-1])
        turns = run.events("replay_turn")
        assert [turn["all_tokens"]["output"] for turn in turns] == [160, 40, 40]
        assert turns[0]["parent_tokens"]["output"] == 120
        assert output_tokens(run, True) == 200
    assert world() == before


def test_the_client_may_do_only_what_the_user_passes(machine):
    allowing = {"permissions": {"allow": ["Bash"], "defaultMode": "acceptEdits"}}
    machine.commit(".claude/settings.json", json.dumps(allowing))
    settings = machine.home / ".claude/settings.json"
    put(settings, json.loads(settings.read_text()) | allowing)
    session = record(machine, "Make a file.")
    (machine.repo / "made").unlink()
    flags = ("--replay-session", session, "--replay-disable-lint-ai", "--validate", "ls made")
    denied, _ = replay(machine, *flags)
    allowed, _ = replay(machine, *flags, "--", "--allowedTools", "Bash")

    assert [run.events("replay_turn")[0]["denied"] for run in (denied, allowed)] == [1, 0]
    assert [run.events("validation")[0]["passed"] for run in (denied, allowed)] == [False, True]
    assert [run.events("tool_result")[0]["state"] for run in (denied, allowed)] == [
        "refused",
        "done",
    ]
    assert not (machine.repo / "made").exists()


def test_the_replays_server_has_the_past_and_not_the_baselines_answer(machine):
    machine.lintai("remember", DECISION)
    session = record(machine, "Look it up.")
    flags = ("--replay-session", session, "--replay-enable-lint-ai")
    run, requests = replay(machine, *flags, "--", "--allowedTools", "mcp__lint-ai")

    parts = [part for message in requests[-1]["messages"] for part in message["content"]]
    *_, found = (p for p in parts if isinstance(p, dict) and p["type"] == "tool_result")
    assert REASON in json.dumps(found) and "Quoth" not in json.dumps(found)
    assert run.events("tool_call")[-1]["own"]
    result = run.events("tool_result")[-1]
    assert result["text"] is None and result["bytes"] > 0 and result["ms"] >= 0


def test_installed_hooks_stay_silent_even_if_the_users_settings_are_loaded(machine):
    machine.lintai("remember", DECISION)
    session = record(machine, "Good morning.")
    ran = machine.home / "ran"
    settings = json.loads((machine.home / ".claude/settings.json").read_text())
    settings["hooks"]["Stop"].append({"hooks": [{"type": "command", "command": f"touch {ran}"}]})
    put(machine.home / ".claude/settings.json", settings)
    machine.lintai("install", "--everywhere")
    flags = ("--replay-session", session, "--replay-disable-lint-ai", "--validate", "! ls .lint-ai")
    run, requests = replay(machine, *flags, "--", "--setting-sources", "user,project")

    assert ran.exists()
    assert REASON not in json.dumps(requests)
    assert run.events("validation")[0]["passed"]


def test_the_clients_own_memory_is_off_unless_asked_for(machine):
    session = record(machine, "Good morning.")
    [folder] = (machine.home / ".claude/projects").iterdir()
    put(folder / "memory/MEMORY.md", "The quokka is called Bert.\n")
    flags = ("--replay-session", session, "--replay-disable-lint-ai")

    assert "Bert" not in json.dumps(replay(machine, *flags)[1])
    assert "Bert" in json.dumps(replay(machine, *flags, "--native-memory")[1])
    assert list((machine.home / ".claude/projects").iterdir()) == [folder]


def test_a_terminated_replay_ends_the_client_and_its_tools_and_keeps_what_it_did(machine):
    session = record(machine, "Take a nap.")  # Its command is denied.
    script = f"""
        lintai replay {session} --memory on --json -- --allowedTools Bash &
        until [ -e ~/napping ]; do sleep 0.1; done
        kill $!; wait $!; [ $? = 143 ]"""
    done = isolated.run(machine, claude.__name__, ["sh", "-c", script], SCRIPT)

    run = Archive(machine, json.loads(done.stdout)[0]["session_id"])
    assert run.manifest["incomplete"] == ["unfinished-turn", "replay-stopped"]
    assert run.events("replay_turn")[0]["outcome"] == "interrupted"
    assert "sleep 90" in run.events("tool_call")[0]["target"]
    assert len(list((machine.home / ".claude/projects").iterdir())) == 1


def test_an_error_of_the_models_api_is_a_failed_turn(machine):
    session = record(machine, "Good morning.")
    # The scripted model has no such path, and answers 404.
    script = f"""export ANTHROPIC_BASE_URL="$ANTHROPIC_BASE_URL/none?"
        ! lintai replay {session} --memory off --json"""
    done = isolated.run(machine, claude.__name__, ["sh", "-c", script], SCRIPT)

    run = Archive(machine, json.loads(done.stdout)[0]["session_id"])
    assert run.manifest["replay"]["outcome"] == "failed"
    assert run.events("interruption")[0]["error"][:40] in run.events("replay_turn")[0]["error"]
