"""The same words are given memory or not, by who wrote them and where they stand."""

import pytest

from lintai.base import fence

ids = fence.injected_ids
FIX = "total_cents truncated a float in the discount, so it now rounds half up."
TASK = "The discount in total_cents rounds wrongly for refunds."


@pytest.fixture
def fix(said):
    said("Rename the sidebar.", "Renamed it to Filters.", days=3)
    return said("The cart total is one cent short with a discount.", FIX, days=2)


@pytest.fixture
def under_way(talk):
    return talk().turn("Add a footer to the landing page.", "Added the footer.")


def test_a_task_is_given_memory_at_the_start_and_not_in_the_middle(talk, fix, under_way):
    assert fix in ids(talk().ask(TASK))
    assert under_way.ask(TASK) == ""


def test_a_look_back_is_answered_in_the_middle_too(fix, under_way):
    assert ids(under_way.ask("Didn't we fix the rounding of total_cents before?")) == [fix]


def test_a_question_on_this_conversations_own_subject_gets_nothing(talk, fix):
    own = talk().turn(TASK, "Refunds in total_cents now use the same discount rounding.")
    assert own.ask("Is the discount rounding for refunds covered by a test?") == ""


@pytest.mark.parametrize(
    "prompt",
    [
        f"Implement the following plan:\n\n# Rounding\n\n{TASK}",
        f'<teammate-message teammate_id="qa">\nWhy did we change this? {TASK}\n</teammate-message>',
        f"<task-notification>\n<summary>{TASK}</summary>\n</task-notification>",
    ],
)
def test_a_plan_and_other_senders_get_nothing(talk, fix, prompt):
    assert talk().ask(prompt) == ""


@pytest.mark.parametrize("name", ["PR #186", "ENT-221", "3f2a9c1"])
def test_a_name_that_only_an_earlier_conversation_had_brings_it(worked, under_way, name):
    commit = ("git commit -am 'Round totals'", "[fix/totals 3f2a9c1] Round totals")
    opened = ("gh pr create --title 'Round totals'", "https://github.com/o/shop/pull/186")
    worked("Fix ENT-221.", FIX, commit, opened, branch="fix/totals")
    assert FIX in under_way.ask(f"This looks related to what we did in {name}")


def test_a_task_prefers_the_latest_work_and_a_question_the_best_match(talk, said):
    best = said("Why is the exporter slow?", "The exporter is slow as it sorts each page.", days=90)
    for day, animal in enumerate(["otter", "heron", "lynx", "ibis", "newt", "vole"], 2):
        said(f"Draw the {animal} icon.", f"Drew the {animal} icon.", days=day)
    latest = said("Add a CSV format to the exporter.", "The exporter writes CSV now.", days=1)
    assert latest in ids(talk().ask("The exporter is still slow"))
    assert best in ids(talk().ask("Why was the exporter slow?"))
