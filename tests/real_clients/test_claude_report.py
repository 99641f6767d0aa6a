"""Reports on the real Claude Code. The mock's figures prove the plumbing, and no saving."""

import json
import sys
import uuid

import pytest

from tests.real_clients import claude, isolated, metered
from tests.support.command_line import put
from tests.support.server import eventually, processes_of

pytestmark = pytest.mark.client

TASK = {"description": "Count", "prompt": "Count the callers.", "subagent_type": "general-purpose"}
READ = {"tool": "Read", "input": {"file_path": "README.md"}}
SCRIPT = {
    "Look around.": [
        READ,
        {"tool": "Agent", "input": TASK | {"run_in_background": False}},
        READ,
        {"text": "It is a shop."},
    ],
    "How is money kept?": [{"text": "As **integer cents**."}],
}


@pytest.fixture
def machine(bare):
    yield bare
    eventually(lambda: not processes_of(bare))


def run(machine, *argv, script=SCRIPT):
    return isolated.run(machine, metered.__name__, list(map(str, argv)), script)


def play(machine, *arguments, script):
    machine.env["PYTHONPATH"] = str(isolated.ROOT)
    runner = (sys.executable, "-m", "metrics.run_scenarios", "--output", machine.home / "out")
    done = run(machine, *runner, "--repeat", 1, *arguments, script=script)
    return done, json.loads((machine.home / "out" / arguments[0] / "report.json").read_text())


def test_the_report_counts_the_tokens_that_the_model_served(machine):
    machine.lintai("install")
    machine.lintai("record", "start")
    machine.lintai("remember", "We decided to keep all money as integer cents.")
    session, requests = str(uuid.uuid4()), {"baseline": []}
    for flag, prompt in (("--session-id", "Look around."), ("--resume", "How is money kept?")):
        asked = run(machine, isolated.program("claude"), "-p", prompt, flag, session)
        requests["baseline"] += asked.requests
    for arm in ("off", "on"):
        replay = ("lintai", "replay", session, "--memory", arm, "--validate", "test -f README.md")
        requests[f"memory-{arm}"] = run(machine, *replay).requests
    scenario = put(machine.home / "money.json", {"expected_facts": ["as integer cents"]})

    report = machine.json("report", session[:8], "--scenario", scenario)

    runs = {each["session"]["arm"]: each for each in (report, *report["compared"])}
    assert list(runs) == list(requests) and report["warnings"] == []
    for arm, asked in requests.items():
        parents = [r for r in asked if "Look around." in claude.turns(r)[0][1]]
        figures = runs[arm]["efficiency"]
        assert len(parents) == 5 and len(asked) == 6
        assert figures["parent_tokens"] == metered.served(parents)
        assert figures["all_tokens"] == metered.served(asked)
        assert (figures["tool_calls"], figures["repeated_exploration"]) == (3, 1)
        assert figures["duration_ms"] > figures["first_response_ms"] > 0
        assert runs[arm]["quality"]["status"] == "passed"
    on, off = runs["memory-on"], runs["memory-off"]
    assert on["memory"]["injected"] >= 1 and off["memory"]["injected"] == 0
    assert on["efficiency"]["mcp_startup_ms"] > 0 and off["efficiency"]["mcp_startup_ms"] is None
    assert on["efficiency"]["context_bytes"] > 0 and on["efficiency"]["hook_median_ms"] > 0
    for arm in report["arms"]:
        assert arm["models"] == [requests["baseline"][0]["model"]]
        assert arm["revisions"] == [machine.git("rev-parse", "HEAD")]
        assert arm["clients"] == [f"claude {report['session']['client_version']}"]
    totals = {arm: metered.served(asked)["total"] for arm, asked in requests.items()}
    delta = report["deltas"][0]["figures"]["all_tokens.total"]
    assert delta["change"] == totals["memory-on"] - totals["memory-off"]


def test_a_scenario_tells_the_arms_apart_by_what_memory_gave_the_model(machine):
    # This model knows the answer only if a message quotes the later decision.
    script = {"to 140 seconds": [{"text": "140"}]}
    done, report = play(machine, "superseded-decision", script=script)

    statuses = {run["session"]["arm"]: run["quality"]["status"] for run in report["compared"]}
    assert statuses == {"memory-off": "wrong", "memory-on": "passed"}
    assert "1 of 1 memory-on runs passed, and 0 of 1 memory-off runs" in done.stdout
    assert not (machine.home / ".claude/settings.json").exists()
    assert not list(machine.home.glob(".claude/projects/*/*.jsonl"))


def test_a_scenarios_validator_judges_each_runs_own_edits(machine):
    def edit(old, new):
        change = {"file_path": "sync.py", "old_string": old, "new_string": new}
        read = {"tool": "Read", "input": {"file_path": "sync.py"}}
        return [read, {"tool": "Edit", "input": change}, {"text": "Changed."}]

    # It also edits in the earlier conversation, which must not reach the arm without memory.
    script = {"counted the stock twice": edit("500", "80"), "still has": edit("= 1\n", "= 5\n")}
    client = ("--", "--permission-mode", "acceptEdits")
    done, report = play(machine, "failed-approach", *client, script=script)

    runs = (report, *report["compared"])
    passed = {run["session"]["arm"]: run["quality"]["validator"]["passed"] for run in runs}
    assert passed == {"baseline": True, "memory-off": False, "memory-on": True}
    untold = [r for r in done.requests if "stock twice" not in json.dumps(r["messages"])]
    assert "BATCH_SIZE = 500" in json.dumps(untold[-1])
