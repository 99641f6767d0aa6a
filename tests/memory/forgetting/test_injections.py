"""An injected memory may quote another. Forgetting either concerns that one alone."""

import pytest

from lintai.recall.injection.line_checksums import checksums
from lintai_events.bodies import Considered, HookRan
from lintai_events.event import Draft, event_id
from tests.support.stores import holders, opened

OLD = "We decided to use quillon for invoices."
NEW = "We switched invoices from quillon to zanzibar."


@pytest.fixture
def ids(machine, talk):
    machine.lintai("record", "start")
    talk().turn(OLD, "The Lisbon printer stamps quillon on thermal paper.").turn(NEW, "Noted.")
    told = talk().ask("Does the Lisbon printer stamp invoices with the name quillon?")
    assert f"Later in that conversation:\n> Request: {NEW}" in told and "quillon" in told
    assert any("claude-sessions" in str(path) for path in _holding(machine, "Result: The Lisbon"))
    return [
        turn["doc_id"] for turn in sorted(machine.turns(), key=lambda turn: NEW in turn["content"])
    ]


def _holding(machine, text):
    return [path for path in machine.store.rglob("*.jsonl") if text in path.read_text()]


@pytest.mark.parametrize("by", ["id", "text"])
def test_the_quoted_one_leaves_no_trace_and_takes_no_other_along(machine, ids, by):
    old, new = ids
    machine.lintai("forget", "--yes", *([new] if by == "id" else ["--matching", "zanzibar"]))
    assert [turn["doc_id"] for turn in machine.turns()] == [old]
    assert holders(machine.store, "zanzibar") == []


def test_a_text_that_only_our_marks_hold_takes_no_memory(machine, ids):
    machine.lintai("forget", "--yes", "--matching", "Result: The")
    assert {turn["doc_id"] for turn in machine.turns()} == set(ids)
    assert not _holding(machine, "Result: The")


@pytest.mark.parametrize("release", ["this", "0.1.0"])
def test_no_checksum_is_left_that_could_confirm_a_guess(machine, cli, ids, release):
    (old, new), [checksum] = ids, checksums(NEW)
    if release == "0.1.0":
        ran = HookRan(hook="stop", held=(Considered(id=new, reason="weaker", lines=(checksum,)),))
        with opened(machine) as store:
            store.log.append([Draft(ran, event_id(), session="earlier")])
    assert holders(machine.store, str(checksum))

    assert cli.json("forget", new, "--yes")["removed"] == 1
    assert holders(machine.store, str(checksum)) == []
    shown = {each["id"]: each["excerpt"] for each in cli.json("why")["recalls"][-1]["shown"]}
    assert shown[new] == "" and "thermal paper" in shown[old]
