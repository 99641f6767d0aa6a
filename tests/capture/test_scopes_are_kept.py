"""Reading a transcript again never carries a turn into another scope."""

import pytest

from tests.support.recordings import Talk

BY_BRANCH = {"LINT_AI_SCOPE": "branch"}
TRIAL = {"LINT_AI_SCOPE": "trial"}


def requests(cli, env):
    return sorted(memory["preview"].split()[1] for memory in cli.json("list", **env)["memories"])


def turn(chat, request, env, **fields):
    chat.user(request, **fields)
    chat.assistant("Done.")
    chat.hook("stop", env, last_assistant_message="Done.")


def test_a_turn_stays_on_the_branch_where_it_was_captured(machine, cli):
    chat = Talk(machine)
    machine.git("switch", "-qc", "feat")  # In the middle of the turn, whose prompt says `main`.
    turn(chat, "gifts", BY_BRANCH)
    machine.git("switch", "-q", "main")
    turn(chat, "readme", BY_BRANCH)

    assert cli.json("import", **BY_BRANCH)["imported"] == 0
    assert requests(cli, BY_BRANCH) == ["readme"]
    machine.git("switch", "-q", "feat")
    assert requests(cli, BY_BRANCH) == ["gifts"]


@pytest.mark.parametrize("route", ["import", "resume"])
def test_a_past_turn_goes_to_the_branch_that_its_transcript_names(machine, cli, route):
    chat = Talk(machine)
    for request, branch in (("gifts", "feat"), ("readme", "main"), ("detached", "HEAD")):
        chat.user(request, gitBranch=branch)
        chat.assistant("Done.")
    if route == "import":
        assert "Imported 1 turn into the scopes of" in cli.run("import", **BY_BRANCH).err
    else:
        chat.hook("session-start", BY_BRANCH, source="resume")

    assert requests(cli, BY_BRANCH) == ["detached", "readme"]
    machine.git("switch", "-qc", "feat")
    assert requests(cli, BY_BRANCH) == ["gifts"]


def test_a_named_scopes_turn_is_not_taken_out_of_it(machine, cli):
    chat = Talk(machine)
    turn(chat, "experiment", TRIAL)
    turn(chat, "readme", {})
    turn(chat, "more", TRIAL)

    assert cli.json("import")["imported"] == 0
    assert (requests(cli, {}), requests(cli, TRIAL)) == (["readme"], ["experiment", "more"])


def test_an_import_fills_the_branches_after_the_setting_has_changed(machine, cli):
    turn(Talk(machine), "readme", {})

    assert cli.json("import", **BY_BRANCH)["imported"] == 1
