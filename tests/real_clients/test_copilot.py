"""What reaches the model, the screen and the store when the real Copilot CLI runs with lintai."""

import json
import uuid

import pytest

from lintai.base.fence import OPEN
from tests.real_clients import claude, copilot
from tests.support.recordings import Archive
from tests.support.server import eventually, processes_of
from tests.support.stores import opened, recorded_faults

pytestmark = pytest.mark.client

DECISION = "We decided to keep all money as integer cents, because floats broke invoices."
REASON = "floats broke invoices"
QUESTION = "Do we keep money as integer cents?"
RULE = "Never push to main."
FAILING = "echo 'error: no such ledger'; exit 3"


def step(tool, **input):
    return {"tool": tool, "input": input}


@pytest.fixture
def machine(bare):
    copilot.trust(bare)
    yield bare
    eventually(lambda: not processes_of(bare))
    assert recorded_faults(bare) == []
    assert OPEN.encode() not in bare.captured_bytes()


def install(machine, *flags):
    machine.lintai("install", "--provider", "copilot", *flags)


def events(machine):
    with opened(machine) as store:
        return list(store.log.read())


def said(asked):
    return json.dumps(asked.requests[-1]["messages"])


def test_a_decision_is_told_once_to_the_next_conversation_and_survives_resuming(machine):
    install(machine)
    first = copilot.talk(machine, DECISION)
    second = copilot.talk(machine, "Good morning.")
    resumed = copilot.ask(machine, QUESTION, "--continue")

    assert OPEN not in said(first)
    assert said(second).count(REASON) == said(resumed).count(REASON) == 1
    assert "lintai: recalled" in second.stdout and "lintai: recalled" not in said(resumed)
    assert sorted(turn["content"].partition("\n")[0] for turn in machine.turns()) == [
        "Request: Good morning.",
        f"Request: {DECISION}",
        f"Script's prompt: {QUESTION}",
    ]
    imported = machine.json("import", "--provider", "copilot")
    assert (imported["already_present"], imported["imported"]) == (3, 0)
    assert machine.lintai("doctor", "--provider", "copilot").returncode == 0


def test_a_turn_keeps_files_failures_answers_and_its_subagent(machine):
    install(machine)
    form = {"properties": {"why": {"type": "string", "title": "Reason"}}}
    script = {
        "Make a file": [
            step("ask_user", message="Why this file?", requestedSchema=form),
            step("create", path=str(machine.repo / "made"), file_text="x"),
            step("bash", command=FAILING, description="Check"),
            step("task", agent_type="explore", name="n", description="d", prompt="Count callers."),
            {"text": "The file is made."},
        ],
        "Count callers.": [{"text": "There are three callers."}],
    }
    copilot.talk(machine, "Make a file.", "=For the audit.", flags=["--allow-all"], script=script)

    turn, delegated = sorted(machine.turns(), key=lambda turn: "three" in turn["content"])
    assert (turn["concept"], turn["links"]) == ("outcome", ["made"])
    assert "Agent asked: Why this file? (Reason)\n\nRequest: For the audit." in turn["content"]
    assert "error: no such ledger" in turn["content"] and "The file is made." in turn["content"]
    assert "Count callers." in delegated["content"] and "three callers" in delegated["content"]
    assert machine.json("import", "--provider", "copilot")["imported"] == 0


def test_a_read_file_a_failed_command_and_a_subagents_task_recall(machine):
    install(machine)
    notes = [
        "README.md is generated.",
        "On the error no such ledger table, run the seeds.",
        DECISION,
    ]
    # Written after the briefing, which would have told them all.
    noting = "; ".join(f"lintai remember '{note}' >/dev/null" for note in notes)
    steps = [
        step("bash", command=noting, description="Note"),
        step("view", path=str(machine.repo / "README.md")),
        step("bash", command=FAILING.replace("ledger", "ledger table"), description="Check"),
        step("task", agent_type="explore", name="n", description="d", prompt=QUESTION),
    ]
    asked = copilot.ask(machine, "Go on.", "--allow-all", script={"Go on.": steps})

    _, read, failed, _ = copilot.results(asked.requests[-1])
    assert notes[0] in read and notes[1] in failed
    assert REASON in json.dumps(asked.requests[-2]) and "Go on." not in json.dumps(
        asked.requests[-2]
    )


def test_rules_are_saved_by_a_quote_and_told_again_after_a_compaction(machine):
    install(machine)
    wish = "By the way, I do not want you to ever push to main"
    script = {wish: [step("lint-ai-remember", rule=RULE, quote=wish)]}
    saved = copilot.talk(machine, wish, flags=["--allow-all"], script=script)
    later = copilot.talk(machine, "Hello.", "/compact", "Go on.", "And on.")

    assert '"status":"saved"' in copilot.results(saved.requests[-1])[0]
    assert "history has been summarized" in said(later)
    assert said(later).count("<lint-ai-rules>") == 1


def test_the_commands_cost_nothing_until_typed_and_why_lists_what_was_told(machine):
    install(machine)
    note = machine.json("remember", DECISION)["id"]
    script = {
        "ARGUMENTS: Use pnpm.": [
            step("lint-ai-remember", rule="Use pnpm.", quote="/lint-ai-remember Use pnpm.")
        ]
    }
    lines = ("Hello.", "/lint-ai-why that", "/lint-ai-remember Use pnpm.")
    asked = copilot.talk(machine, *lines, flags=["--allow-all"], script=script)

    why = json.dumps(asked.requests[1]["messages"][-1])
    assert "lint-ai-why" not in json.dumps(asked.requests[0])
    assert "The user asks what lintai told you" in why and note in why
    assert '"status":"saved"' in copilot.results(asked.requests[-1])[0]
    assert not any("lint-ai-why" in turn["content"] for turn in machine.turns())


def test_a_conversation_is_recorded_and_replayed_only_offline(machine):
    install(machine)
    machine.lintai("remember", DECISION)
    machine.lintai("record", "start", "--provider", "copilot")
    task = step("task", agent_type="explore", name="n", description="d", prompt="Count callers.")
    script = {QUESTION: [step("view", path=str(machine.repo / "README.md")), task]}
    session = str(uuid.uuid4())
    copilot.ask(machine, QUESTION, "--session-id", session, "--allow-all", script=script)

    archive = Archive(machine, session)
    archive.folder = machine.views / "copilot-sessions" / session
    assert archive.manifest["complete"], archive.manifest
    assert [call["kind"] for call in archive.events("tool_call")] == ["read", "delegate"]
    assert len(archive.events("answer")) == 2 and archive.events("injection")
    replay = ("replay", session, "--provider", "copilot")
    refused = machine.lintai(*replay, "--memory", "on", check=False)
    assert refused.returncode and "Copilot CLI cannot be replayed" in refused.stderr
    machine.lintai(*replay, "--offline")


def test_numbers_of_any_size_do_not_make_a_result_come_twice(machine):
    install(machine)
    value = [0.00001, 1e-7, 1e22, 1.0, "é\u2028", {"2": None, "1": 0}]
    steps = [step("lint-ai-memory-scratchpad_write", key="k", value=value)]
    steps += [step("lint-ai-memory-scratchpad_read", key="k")]
    asked = copilot.ask(machine, "Note it.", "--allow-all-tools", script={"Note it.": steps})

    assert json.loads(copilot.results(asked.requests[-1])[1])["value"] == value


def test_looking_up_needs_no_permission_and_each_result_comes_once(machine):
    install(machine)
    machine.lintai("remember", DECISION)
    machine.commit("docs/money.md", "# Money\n\nInvoices are in “cents”.\n")
    query = {"query": "money cents"}
    steps = [step("lint-ai-search", **query), step("lint-ai-memory-recall", **query)]
    steps += [step("lint-ai-info"), step("lint-ai-list_memories")]
    asked = copilot.ask(machine, "Look it up.", script={"Look it up.": steps})

    search, recall, info, listed = map(json.loads, copilot.results(asked.requests[-1]))
    assert search["results"] and info["branch"] == "main" and listed["memories"]
    assert recall["hits"][0]["content"] == DECISION


@pytest.mark.parametrize("places", [[[]], [["--project"]], [[], ["--project"]]], ids=str)
def test_with_claude_codes_project_files_nothing_is_done_twice_or_in_its_name(machine, places):
    machine.lintai("install", "--project")
    for flags in places:
        install(machine, *flags)
    machine.lintai("remember", DECISION)
    before = len(events(machine))
    steps = [step("lint-ai-memory-ingest", source="notes", content="Lanterns burn.")]
    script = {QUESTION: [*steps, step("create", path=str(machine.repo / "made"), file_text="x")]}
    asked = copilot.ask(machine, QUESTION, "--allow-all-tools", script=script)

    new = events(machine)[before:]
    assert said(asked).count(REASON) == 1
    assert {event.provider for event in new} == {"copilot"}
    assert [event.type for event in new].count("DocumentAdded") == len(machine.turns()) == 1
    hooks = [event.body.hook for event in new if event.type == "HookRan"]
    assert hooks == ["user-prompt-submit", "stop", "session-end"]


def test_without_its_own_hooks_nothing_is_logged_as_shown(machine):
    machine.lintai("install", "--project")
    machine.lintai("remember", DECISION)
    before = events(machine)
    asked = copilot.ask(machine, QUESTION)

    [transcript] = machine.home.glob(".copilot/session-state/*/events.jsonl")
    assert '"hookType":"userPromptSubmitted"' in transcript.read_text()
    assert REASON not in said(asked) and events(machine) == before


def test_claude_code_in_another_clients_terminal_keeps_its_memory(machine):
    machine.lintai("install")
    machine.lintai("remember", DECISION)
    machine.env |= {"COPILOT_CLI": "1", "COPILOT_PROJECT_DIR": str(machine.repo)}
    machine.env |= {"CURSOR_VERSION": "3.0", "CURSOR_AGENT": "1"}

    assert REASON in json.dumps(claude.ask(machine, QUESTION).requests)
    assert len(machine.turns()) == 1
