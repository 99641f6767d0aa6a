"""An approved or handed-over plan is a memory of its own."""

import pytest

from lintai.capture.record.request import PLAN_BYTES, title_of
from tests.capture.made_up import token

STEPS = "\n".join(f"{n}. Update part_{n}.py, and adjust its tests to match." for n in range(200))
PLAN = f"# Plan: Stop double charges\n\n{STEPS}\n\nTake an advisory lock.\n\n{STEPS}"
HANDED_OVER = (
    f"Implement the following plan:\n\n{PLAN}\n\n"
    "If you need specific details from before exiting plan mode, read the transcript at: a.jsonl"
)


def plans(machine):
    return [d for d in machine.view("source-documents") if d["concept"] == "plan"]


def approving(chat, plan=PLAN):
    chat.user("Plan how to fix the billing.")
    chat.approve(plan)
    chat.assistant("All steps are done.")
    return chat


def test_an_approved_plan_is_stored_whole_and_found(machine, talk, cli):
    approving(talk()).stop()
    assert [plan["content"] for plan in plans(machine)] == [PLAN]
    assert "Plan: Stop double charges\n" in machine.turns()[0]["content"]
    assert "advisory lock" in cli.found("advisory lock")[0]


def test_a_plan_that_is_approved_and_then_handed_over_is_stored_once(machine, talk, cli):
    approving(talk())
    talk().write(HANDED_OVER, "Done.")
    assert cli.json("import")["plans"] == 1
    assert [plan["content"] for plan in plans(machine)] == [PLAN]


def test_a_rejected_plan_is_not_stored(machine, talk, cli):
    chat = talk()
    chat.user("Plan it.")
    chat.tool("ExitPlanMode", {"plan": PLAN}, "The user doesn't want to proceed.", failed=True)
    assert cli.json("import")["imported"] == 1
    assert not plans(machine)


def test_a_plan_is_erased_with_its_turn_and_does_not_return(machine, talk, cli):
    approving(talk())
    cli("import")
    cli("forget", "--yes", machine.turns()[0]["doc_id"])
    talk().write(HANDED_OVER, "Done.")
    cli("import")
    assert not plans(machine)
    assert b"advisory lock" not in machine.stored_bytes()


def test_a_plan_is_redacted_and_bounded(machine, talk, cli):
    secret = token()
    approving(talk(), f"# Deploy\nSet API_KEY={secret}\n{STEPS * 9}\nThen announce it.")
    cli("import")
    (plan,) = plans(machine)
    assert PLAN_BYTES * 0.9 < len(plan["content"].encode()) <= PLAN_BYTES
    assert plan["content"].endswith("Then announce it.")
    assert secret.encode() not in machine.stored_bytes()


@pytest.mark.parametrize(
    ("plan", "title"),
    [
        ("# Plan: Move the images\n\nFirst copy them.", "Move the images"),
        ("# Plan\n\n## Context\nThe disk is full.", "The disk is full."),
        ("# Plan", "Plan"),
    ],
)
def test_the_title_says_what_the_plan_is_about(plan, title):
    assert title_of(plan) == title
