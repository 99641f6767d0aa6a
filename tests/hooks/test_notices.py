"""The line that the user sees when a hook tells the agent something."""

import pytest

from lintai.base import times
from tests.support.hooks import injected, run_hook

AT = "2021-02-03T12:00:00Z"
ANSWER = "Resuming now looks the checkpoint up by its trailer, so a rebased branch finds it."
RULE = "Open pull requests as drafts."


def answer(conversation, event="session-start", **fields):
    return run_hook("claude", event, conversation.payload(**fields), conversation.cwd)


def line(conversation, event="session-start", **fields):
    """There is a line exactly if something is told."""
    said = answer(conversation, event, **fields)
    assert bool(injected(said)) == ("systemMessage" in said)
    return said.get("systemMessage")


def finish(conversation, prompt, text=ANSWER, pulls=()):
    conversation.user(prompt)
    for number, title in pulls:
        url = f"https://github.com/acme/shop/pull/{number}"
        conversation.tool("Bash", {"command": f'gh pr create --title "{title}"'}, url)
    conversation.assistant(text)
    answer(conversation, "stop", last_assistant_message=text)


def today():
    now = times.to_local(times.now())
    return f"{now.day} {now:%b}"


def test_it_names_the_work_its_day_and_its_pr_and_counts_the_rest(talk, cli):
    finish(talk(at=AT), "Look into it.", pulls=[(186, "Fix resume on rebased branches")])
    named = "lintai: recalled 'Fix resume on rebased branches', 3 Feb 2021, PR #186"
    assert line(talk()) == named

    cli("pin", cli.json("remember", "Invoices are numbered without gaps.")["id"])
    cli("remember", "The ledger keeps integer cents.")
    finish(talk(at="2020-01-01T12:00:00Z"), f"From now on, {RULE.lower()}", "I will.")
    assert line(talk()).startswith(f"{named}, and 3 more, with 1 rule")


def test_one_prs_title_is_not_given_anothers_number(talk):
    finish(talk(at=AT), "Go on.", pulls=[(1, "Round invoice totals"), (2, "Bump the linter")])
    assert line(talk()) == "lintai: recalled 'Round invoice totals', 3 Feb 2021"


@pytest.mark.parametrize("prompt", ["yes, do 1", "ok, 1 and 2 and 3", "/commit", "commit and push"])
def test_a_request_that_names_nothing_is_no_title(talk, prompt):
    finish(talk(at=AT), prompt, "All done, and the tests pass.")
    assert line(talk()) == "lintai: recalled work on main, 3 Feb 2021"


def test_nothing_is_shown_when_nothing_is_told(talk):
    assert line(talk()) is None
    finish(talk(at=AT), "Fix resume on rebased branches")
    later = talk()
    assert line(later, "user-prompt-submit", prompt="thanks") is None
    assert "'Fix resume on" in line(later, "user-prompt-submit", prompt="Where did we leave off?")


def test_a_note_on_a_file_is_named_by_its_opening(talk, cli, machine):
    cli("remember", "tax.py is generated.\nChange the template.")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.repo / "tax.py")}}
    assert line(talk(), "post-tool-use", **read) == (
        f"lintai: recalled 'tax.py is generated', {today()}"
    )
    assert line(talk(), "post-tool-use", agent_id="a1", **read).startswith(
        "lintai: recalled for a subagent 'tax.py"
    )


def test_stored_text_cannot_act_on_the_terminal_or_grow_long(talk, cli):
    cli("remember", "\x1b[31mRed\x1b[0m \u202eledger\u200f\u061c\u200b\x07\tcents " + "long " * 99)
    shown = line(talk())
    assert shown.startswith("lintai: recalled 'Red ledger cents long")
    assert shown.isprintable() and len(shown) < 90


def test_the_setting_hides_the_line_but_not_a_new_rule(talk, cli):
    cli("config", "show-recalls", "false")
    cli("remember", "The ledger keeps integer cents.")
    said = answer(talk())
    assert injected(said) and "systemMessage" not in said

    first = talk()
    first.write("From now on, sign every commit.", "I will.")
    assert "Saved the rule" in answer(first, "stop")["systemMessage"]
