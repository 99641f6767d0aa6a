"""What reaches the model when the real Codex runs with lintai installed."""

import json
import re

import pytest

from lintai.base.fence import CLOSE, OPEN, TAG
from lintai_events.bodies import Stamp
from tests.real_clients import claude, codex, isolated
from tests.support.command_line import put, snapshot
from tests.support.server import eventually, processes_of
from tests.support.stores import captured, opened, recorded_faults, turn_draft

pytestmark = pytest.mark.client

DECISION = "We decided to keep all money as integer cents, because floats broke invoices."
REASON = "floats broke invoices"
TASK = "Do we keep all money as integer cents or as floats?"
PATCH = "*** Begin Patch\n*** Add File: rates.py\n+RATE = 3\n*** End Patch\n"
ERROR = "ImportError: cannot import name tariff_table from rates"


def run(command):
    return {"tool": "exec_command", "input": {"cmd": command}}


SCRIPT = {
    "Mend the rates.": [
        run(f"echo '{ERROR}'; python3 rates.py"),
        {"tool": "apply_patch", "input": PATCH},
        run(f"echo '{ERROR}'; python3 rates.py"),
        {"text": "The import of tariff_table from rates could not work: its name was missing."},
    ],
    "Try it.": [run(f"echo '{ERROR}'; false"), {"text": "It fails."}],
    "Read it.": [run("sed -n 1,20p rates.py"), {"text": "It is short."}],
    "Look it up.": [
        {"tool": "mcp__lint_ai/search", "input": {"query": "money cents"}},
        {"text": "Found it."},
    ],
    "Delegate.": [
        {"tool": "multi_agent_v1/spawn_agent", "input": {"message": TASK}},
        run("until grep -qs task_complete ~/.codex/sessions/*/*/*/* --exclude=*$CODEX_THREAD_ID*; "
            "do sleep 0.1; done"),
        {"text": "Delegated."},
    ],
    TASK: [{"text": "As integer cents, in every module that I looked at."}],
    "Make a file.": [run("touch made")],
}  # fmt: skip


@pytest.fixture
def machine(bare):
    codex.configure(bare)
    bare.lintai("install", "--provider", "codex")
    yield bare
    eventually(lambda: not processes_of(bare))
    assert recorded_faults(bare) == []


def told(request):
    text = "\n".join(text for _, text in codex.turns(request))
    return "".join(re.findall(f"{OPEN}.*?{CLOSE}", text, re.DOTALL))


def bury(machine):
    """Adds so many later conversations that a briefing has no room for those before."""
    later = [
        turn_draft(f"Rename widget{n}.", f"s{n}", stamp=Stamp(branch="main")) for n in range(12)
    ]
    with opened(machine) as store:
        store.log.append(later)


def test_a_decision_is_captured_once_and_told_to_the_next_conversation(machine):
    first = codex.talk(machine, DECISION)
    awaited = ("-c", "mcp_servers.lint-ai.required=true")
    second = codex.ask(machine, "Look it up.", *awaited, script=SCRIPT)

    assert told(first.requests[-1]) == ""
    assert REASON in told(second.requests[0])
    assert REASON in json.dumps(second.requests[-1]["input"][-1])  # The search's result.
    assert captured(machine) == [DECISION, "Look it up."]
    assert machine.json("import", "--provider", "codex")["imported"] == 0
    assert TAG.encode() not in machine.captured_bytes()


def test_a_decision_made_in_claude_code_reaches_codex_with_its_provider(machine):
    machine.lintai("install")
    machine.env |= claude.AS_PERSON
    claude.ask(machine, DECISION)
    block = told(codex.ask(machine, TASK).requests[0])

    assert REASON in block
    assert re.search(r"^\[\w+\].*\bclaude\b", block, re.MULTILINE)


def test_after_a_compaction_the_conversation_is_reminded_and_its_summary_is_no_memory(machine):
    thread = codex.talk(machine, DECISION).thread
    flags = ("-c", "model_auto_compact_token_limit=3000", "resume", thread)
    script = {"CONTEXT CHECKPOINT": [{"text": "A summary of quokkas."}]}
    last = codex.ask(machine, "Carry on.", *flags, script=script).requests[-1]

    assert "A summary of quokkas." in json.dumps(last)
    assert told(last).count(REASON) == 1
    assert captured(machine) == [DECISION, "Carry on."]
    assert b"quokkas" not in machine.stored_bytes()


def test_untrusted_hooks_do_not_run(machine):
    codex.ask(machine, DECISION, trusted=False)
    assert captured(machine) == []


def test_a_failed_command_and_a_read_file_bring_back_their_history(machine):
    codex.ask(machine, "Mend the rates.", script=SCRIPT)
    assert machine.turns()[0]["links"] == ["rates.py"]
    machine.lintai("remember", "Keep rates.py free of imports.")
    for number in range(5):  # A briefing has the latest five notes.
        machine.lintai("remember", f"Lantern {number} is polished on Fridays.")
    bury(machine)
    for prompt, wanted in (("Try it.", "name was missing"), ("Read it.", "free of imports")):
        before, after = codex.ask(machine, prompt, script=SCRIPT).requests
        assert wanted not in told(before)
        assert wanted in told(after)


def test_a_subagent_is_told_by_its_task_which_is_no_prompt_of_the_user(machine):
    with opened(machine) as store:
        store.log.append([turn_draft(DECISION, "old")])
    bury(machine)
    machine.lintai("record", "start", "--provider", "codex")
    done = codex.ask(machine, "Delegate.", script=SCRIPT)

    (child,) = [r for r in done.requests if ("user", TASK) in codex.turns(r)]
    assert REASON in told(child)
    with opened(machine) as store:
        turns = [e.body for e in store.log.read(types=["TurnCaptured"]) if e.provider == "codex"]
    assert {turn.request: turn.subagent for turn in turns} == {"Delegate.": "", TASK: "default"}


def test_a_recording_is_replayed_in_one_thread_with_memory_and_without(machine):
    codex.talk(machine, DECISION)
    machine.lintai("record", "start", "--provider", "codex")
    thread = codex.ask(machine, "Good morning.").thread
    codex.ask(machine, "Make a file.", "resume", thread, script=SCRIPT)
    (machine.repo / "made").unlink()
    planted = {"hooks": [{"type": "command", "command": f"touch {machine.home}/planted"}]}
    put(machine.home / ".codex/hooks.json", {"hooks": {"Stop": [planted]}})
    sessions = snapshot(machine.home / ".codex/sessions")

    for flag, has_memory in (("enable", True), ("disable", False)):
        argv = ["lint-ai", "--json", "--replay-session", thread, "--session-provider", "codex"]
        done = isolated.run(machine, codex.__name__, [*argv, f"--replay-{flag}-lint-ai"], SCRIPT)
        asked = [text for role, text in codex.turns(done.requests[-1]) if role == "user"]
        assert asked[-2:] == ["Good morning.", "Make a file."]
        assert (REASON in told(done.requests[0])) == has_memory
        with opened(machine) as store:
            session = json.loads(done.stdout)[0]["session_id"]
            events = store.log.read(types=["StepRecorded"])
        steps = [event.body.step for event in events if event.session == session]
        tokens = [step.parent_tokens for step in steps if hasattr(step, "parent_tokens")]
        assert [(t.input, t.cache_read, t.output) for t in tokens] == [
            (300, 3000, 40),
            (600, 6000, 80),
        ]
    assert snapshot(machine.home / ".codex/sessions") == sessions
    assert not (machine.repo / "made").exists()
    assert not (machine.home / "planted").exists()


def test_a_replay_keeps_the_users_prohibitions_and_profiles_but_no_grant(machine):
    machine.lintai("record", "start", "--provider", "codex")
    thread = codex.ask(machine, "Go on.").thread
    config = machine.home / ".codex/config.toml"
    put(config, 'web_search = "disabled"\n' + config.read_text())
    profile = 'model_instructions_file = "work.md"\nsandbox_mode = "danger-full-access"\n'
    put(config.with_name("work.config.toml"), profile)
    put(config.with_name("work.md"), "Be terse.")
    rules = """\
prefix_rule(pattern=["touch"])
prefix_rule(pattern=["mkdir"], decision="allow")
[prefix_rule(pattern=[p], decision="forbidden", justification="Not here.") for p in ["uname"]]
"""
    put(config.parent / "rules/default.rules", rules)
    made = machine.home / "made"
    script = {"Go on.": [run(f"touch {made}"), run(f"mkdir {made}"), run("uname")]}
    argv = ["lintai", "replay", thread, "--memory", "off", "--", "--profile", "work"]
    last = isolated.run(machine, codex.__name__, argv, script).requests[-1]

    assert "Not here." in last["input"][-1]["output"] and not made.exists()
    assert "web_search" not in [tool["type"] for tool in last["tools"]]
    assert "Be terse." in json.dumps(last)
