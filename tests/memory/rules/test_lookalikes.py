"""Texts that share their words, and mean different things."""

import pytest

from tests.support.command_line import put


@pytest.mark.parametrize(
    "pair",
    [("Require node >= 20.", "Require node < 20."), ("Use git branch -d.", "Use git branch -D.")],
)
def test_rules_that_differ_in_a_sign_or_a_flag_are_two(machine, cli, pair):
    for text in pair:
        cli("rules", "add", text)
    assert {rule["text"] for rule in cli.json("rules")} == set(pair)


@pytest.mark.parametrize(
    "page", ["## Never do these\n\n- Indent with tabs.\n", "```\nIndent with tabs.\n```\n"]
)
def test_a_rule_is_told_though_the_instructions_only_mention_it(machine, cli, talk, page):
    cli("rules", "add", "Indent with tabs.")
    put(machine.repo / "CLAUDE.md", page)
    assert "Indent with tabs." in talk().start()


def test_the_opposite_of_what_the_user_said_waits(cli, talk, remember):
    talk().turn("hmm, you should never push to staging, it broke last week", "Understood.")
    assert remember("Always push to staging.", "push to staging")["status"] != "saved"
    assert remember("Never push to staging.", "push to staging")["status"] == "saved"
    (rule,) = cli.json("rules")
    cli("rules", "remove", rule["id"])
    assert remember("Never push to staging.", "push to staging")["status"] != "saved"


def test_a_projects_rule_can_be_made_personal_and_no_agent_removes_it(machine, cli):
    rule = cli.json("rules", "add", "Answer in British English.")
    cli("rules", "accept", rule["id"], "--user")
    (personal,) = cli.json("rules")
    assert personal["scope"] == "user"
    assert "Only the user" in cli.refusal("rules", "remove", personal["id"], CLAUDECODE="1")


def test_an_import_does_not_count_a_rule_as_a_plan(cli, talk, texts):
    past = talk(at="2025-01-01T10:00:00Z")
    past.write("From now on, open pull requests as drafts.", "Understood.")
    report = cli.json("import", past.path)
    assert (report["imported"], report["plans"], len(texts())) == (1, 0, 1)
