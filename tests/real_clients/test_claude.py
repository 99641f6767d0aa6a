"""What reaches the model when the real Claude Code runs with lintai installed."""

import json
import re
import uuid

import pytest

from lintai.base.fence import CLOSE, OPEN, TAG
from lintai_events.bodies import Stamp
from tests.real_clients import claude
from tests.support.server import eventually, processes_of, runtime_files
from tests.support.stores import captured, opened, recorded_faults, turn_draft

pytestmark = pytest.mark.client

DECISION = "We decided to keep all money as integer cents, because floats broke invoices."
QUESTION = "Do we keep all money as integer cents or as floats?"
REASON = "floats broke invoices"


@pytest.fixture
def machine(bare):
    """Installed. However a test uses it, it must end with no fault, echo or process."""
    bare.lintai("install")
    bare.env |= claude.AS_PERSON
    yield bare
    eventually(lambda: not processes_of(bare))
    assert runtime_files(bare) == []
    assert recorded_faults(bare) == []
    assert TAG.encode() not in bare.captured_bytes()


def blocks(request):
    """The memory blocks in a request's messages."""
    text = "\n".join(text for _, text in claude.turns(request))
    return re.findall(f"{OPEN}.*?{CLOSE}", text, re.DOTALL)


def told(request):
    return "".join(blocks(request))


def injecting_hooks(machine):
    with opened(machine) as store:
        return [event.body.hook for event in store.log.read(types=["HookRan"]) if event.body.shown]


def bury(machine):
    """Adds so many later conversations that a briefing has no room for those before."""
    later = [
        turn_draft(f"Rename widget{n}.", f"s{n}", stamp=Stamp(branch="main")) for n in range(12)
    ]
    with opened(machine) as store:
        store.log.append(later)


def test_a_decision_is_told_to_the_next_conversation_by_its_briefing(machine):
    first = claude.ask(machine, DECISION)
    second = claude.ask(machine, "Good morning.")

    assert told(first.requests[-1]) == ""
    assert REASON in told(second.requests[-1])
    assert injecting_hooks(machine) == ["session-start"]
    assert captured(machine) == [DECISION, "Good morning."]


def test_an_older_turn_is_told_when_a_prompt_asks_for_it(machine):
    script = {"invoices": [{"text": "The invoice totals drifted because floats broke invoices."}]}
    claude.ask(machine, "Why did the totals of the invoices drift?", script=script)
    bury(machine)
    asked = claude.ask(machine, "The totals of the invoices drift again. Why did they drift?")

    briefing, recalled = blocks(asked.requests[-1])
    assert REASON not in briefing
    assert REASON in recalled
    assert injecting_hooks(machine) == ["session-start", "user-prompt-submit"]


def test_the_model_can_search(machine):
    machine.lintai("remember", DECISION)
    # Headless, the first request does not wait long for a server, but this tool does.
    load = {"tool": "ToolSearch", "input": {"query": "select:mcp__lint-ai__search"}}
    search = {"tool": "mcp__lint-ai__search", "input": {"query": "money cents"}}
    asked = claude.ask(machine, "Look it up.", script={"Look it up.": [load, search]})

    parts = [part for message in asked.requests[-1]["messages"] for part in message["content"]]
    *_, result = (p for p in parts if isinstance(p, dict) and p["type"] == "tool_result")
    assert not result.get("is_error"), result
    assert REASON in json.dumps(result["content"])


def test_a_conversation_is_reminded_of_its_own_decision_after_compaction(machine):
    session = str(uuid.uuid4())
    claude.ask(machine, DECISION, "--session-id", session)
    script = {"<summary>": [{"text": "<summary>Some talk took place.</summary>"}]}
    claude.ask(machine, "/compact", "--resume", session, script=script)
    after = claude.ask(machine, "Carry on.", "--resume", session).requests[-1]

    assert "Some talk took place." in json.dumps(after)
    assert json.dumps(after).count(REASON) == told(after).count(REASON) == 1


def test_a_subagent_is_told_what_bears_on_its_task(machine):
    machine.lintai("remember", DECISION)
    bury(machine)
    task = {"description": "Check", "prompt": QUESTION, "subagent_type": "general-purpose"}
    delegate = {"tool": "Agent", "input": task | {"run_in_background": False}}
    asked = claude.ask(machine, "Delegate it.", script={"Delegate it.": [delegate]})

    [own] = [request for request in asked.requests if "Delegate it." not in json.dumps(request)]
    assert REASON in told(own)
    assert "widget" not in told(own)


def test_a_fork_is_not_told_again_what_it_inherited(machine):
    machine.lintai("remember", "Lanterns are polished on Fridays.")
    session = str(uuid.uuid4())
    claude.ask(machine, DECISION, "--session-id", session)
    forked = claude.ask(machine, QUESTION, "--resume", session, "--fork-session")
    again = "Once more: why do we keep all money as integer cents?"
    fork = claude.ask(machine, again, "--resume", json.loads(forked.stdout)["session_id"]).requests[
        -1
    ]

    assert DECISION in json.dumps(fork)
    assert REASON not in told(fork)
    assert told(fork).count("polished on Fridays") == 1
    assert captured(machine) == [DECISION, QUESTION, again]
