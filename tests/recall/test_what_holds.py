import re

import pytest

from lintai.base import fence, times
from lintai.base.errors import LintaiError
from tests.support.waiting import next_millisecond

ids = fence.injected_ids
OLD, NEW = "The payments timeout is 30 s.", "Bumped the payments timeout to a minute."
ASKED = "What is the payments timeout?"


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        (
            "We use SSH for the submodule.",
            "The deploy cannot clone the submodule, so I switched it to HTTPS.",
            "Do we use SSH for the submodule?",
        ),
        ("We use Jest for tests.", "Tests run on Vitest these days.", "Do we use Jest for tests?"),
        (OLD, NEW, ASKED),
        ("Never push to main.", "Pushing to main is fine now.", "Can we push to main?"),
        (
            "The flaky checkout test is caused by a race in the cart fixture.",
            "Turns out the flakiness was a timezone bug.",
            "Why is the checkout test flaky?",
        ),
        (
            "Maria owns the billing service.",
            "Priya has taken over the billing service.",
            "Who owns the billing service?",
        ),
    ],
)
def test_the_later_statement_comes_first_and_both_are_dated(talk, said, found, old, new, query):
    newer, older = said(new, days=2), said(old, days=9)  # Stored in the other order.
    assert found(query) == [newer, older]
    told = talk().ask(query)
    assert ids(told) == [newer, older]
    for id, days in ((newer, 2), (older, 9)):
        assert f"[{id}] {times.day(times.now() - days * 86_400_000)}" in told


@pytest.mark.parametrize(
    "later",
    [NEW, OLD, "What if the payments timeout were 60 s?", "Stripe's payments timeout is 80 s."],
)
def test_no_memory_is_called_outdated_on_a_guess(machine, talk, said, later):
    old = said(OLD, days=9)
    said(f"By the way: {later}")
    told = talk().ask(ASKED)
    assert old in ids(told)
    assert not re.search("(?i)outdated|changed by|decided", told)
    assert machine.json("show", old)["changed_by"] == []


def test_the_change_is_given_even_where_only_one_result_fits(said, found):
    said("Background jobs run on Celery.", days=9)
    new = said("We ditched Celery, so jobs go to Dramatiq.")
    assert found("What runs background jobs?", 1) == [new]


def test_a_change_within_a_conversation_goes_inside_its_one_item(talk):
    talk().turn(OLD, "Understood.").turn(NEW, "Done.")
    told = talk().ask("Is the payments timeout 30 s?")
    assert len(ids(told)) == 1
    assert told.index(OLD) < told.index("Later in that conversation") < told.index(NEW)


def test_a_superseded_memory_shows_only_in_the_history(machine, talk, said, found):
    old, new = said("Deploys need the blue checklist.", days=9), said("Just ship it.", days=1)
    assert machine.json("supersede", old[:6], new[:6])["superseded_by"] == new
    assert found("blue checklist") == [new]
    assert ids(talk().ask("Do deploys need the blue checklist?")) == [new]
    history = machine.search("blue checklist", "--history")
    assert [result["id"] for result in history if "id" in result][:2] == [new, old]
    with pytest.raises(LintaiError, match="itself"):
        machine.memory().supersede(new, new)


def test_a_pin_keeps_its_place_before_a_later_statement(machine, talk, said, found):
    old, new = said(OLD, days=9), said(NEW)
    machine.lintai("pin", old)
    assert found(ASKED) == [old, new]
    assert "pinned" in talk().ask(ASKED)
    assert old in ids(talk().start())
    machine.lintai("unpin", old)
    assert found(ASKED) == [new, old]


def test_as_of_shows_what_was_thought_true_then(machine, said):
    old = said(OLD, days=9)
    then = times.now()
    next_millisecond()
    said(NEW)
    (result,) = machine.memory().search(ASKED, 5, as_of=then)
    assert (result.document.id, result.successor) == (old, None)


def test_a_file_is_said_to_have_changed_by_its_content_alone(machine, talk):
    machine.commit("money.py", "CENTS = 100\n")
    earlier = talk()
    earlier.user("Where does round_cents live?")
    earlier.tool("Edit", {"file_path": str(machine.repo / "money.py")})
    earlier.assistant("round_cents is in the money module.")
    earlier.stop("round_cents is in the money module.")

    def told():
        return talk().ask("Where does round_cents live?")

    machine.git("commit", "--amend", "-qm", "Squashed")
    assert "(diverged)" in told() and " since: " not in told()
    machine.commit("money.py", "CENTS = 1000\n")
    assert "changed since: money.py" in told()
    machine.git("rm", "-q", "money.py")
    assert "gone since: money.py" in told()


def test_many_alike_memories_cost_a_search_few_reads(machine):
    memory = machine.memory()
    for number in range(60):
        memory.remember(f"Note {number} on the harbour and its {number} boats.")
    statements = []
    memory.read(lambda read_model, _: read_model.db.set_trace_callback(statements.append), None)
    assert len(memory.search("harbour", 10)) == 10
    assert len(statements) < 3000
