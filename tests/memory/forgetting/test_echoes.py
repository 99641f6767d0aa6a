"""Forgetting by id names the memories that repeat the text."""

import pytest

from tests.support.recordings import Talk
from tests.support.stores import holders

WORD = "Quokkadelta"


@pytest.fixture
def original(machine):
    Talk(machine).turn("Which test runner does the vendor folder use?", "It uses Pytest.")
    Talk(machine).turn(f"the pen test vendor is {WORD}, and we run Pytest", "Noted.")
    Talk(machine).turn("Who audits our security?", f"{WORD} does.")
    Talk(machine).turn("Add a pen tool to the editor.", "Added it, with a test in Pytest.")
    return next(turn["doc_id"] for turn in machine.turns() if "Noted" in turn["content"])


def test_the_preview_shows_them_and_the_result_says_how_to_erase_them(machine, cli, original):
    assert f"{WORD} does." in cli("forget", original).partition("would stay")[2]
    said = cli("forget", original, "--yes")

    assert WORD not in said and "1 other item" in said
    cli(*said.partition("See: lintai ")[2].splitlines()[0].split(), "--yes")
    assert not holders(machine.store, WORD) and len(machine.turns()) == 2


def test_a_line_is_found_again_in_a_question_and_its_answer(machine, cli):
    note = cli.json("remember", "the spare key lies under the flowerpot")["id"]
    Talk(machine).turn("Where does the spare key lie?", "Under the flowerpot.")
    Talk(machine).turn("Draw a flowerpot.", "Done.")

    (repeat,) = cli.json("forget", note)["repeated_in"]
    assert "Under the flowerpot." in repeat["preview"]
    assert cli.json("forget", note, "--yes")["repeated_in"] == [repeat | {"preview": None}]


def test_a_copy_in_another_scope_is_mentioned(machine, cli, original):
    cli("import", LINT_AI_SCOPE="trial")

    assert "also in 1 item of other scopes" in cli("forget", original)
    assert cli.json("forget", original, "--all-scopes", "--yes")["removed"] == 2
