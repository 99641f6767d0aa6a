"""The Rules page, checked against `lintai rules` and against what a new conversation is told."""

import re

import pytest

from tests.servers.ui.visitor import HOSTILE, keep
from tests.support.command_line import CommandLine
from tests.support.recordings import Talk
from tests.support.stores import holders

SAID = "Don't squash the Zanzibar migrations before a release."
REWORDED = "Keep every migration."


def rules(machine):
    return [(rule["text"], rule["scope"]) for rule in CommandLine(machine).json("rules")]


def action(shown, verb):
    return re.search(rf"/(rules/\w+/{verb})", shown.main)[1]


@pytest.fixture
def said(machine):
    return [
        keep(machine, f"Tidy the {name} schema. {SAID}", session=name, days_ago=days_ago)
        for days_ago, name in enumerate(["ledger", "invoice"])
    ]


def test_a_suggestion_names_its_conversations_and_looking_writes_nothing(machine, ui, said):
    head = ui.site.store.log.head()
    shown = ui.get("rules")
    assert ui.site.store.log.head() == head
    assert shown.titles == [each["text"] for each in CommandLine(machine).json("rules", "suggest")]
    first = shown.main.split('class="rule"')[1]
    assert shown.titles[0] == SAID and "Said in 2 conversations" in first
    assert re.findall(r"#turn-(\w+)", first) == said and "Tidy the invoice schema." in first


@pytest.mark.parametrize(
    ("form", "rule"),
    [
        ({}, (SAID, "project")),
        ({"text": REWORDED}, (REWORDED, "project")),
        ({"text": REWORDED, "personal": 1}, (REWORDED, "user")),
    ],
)
def test_an_accepted_suggestion_is_a_rule_until_it_is_removed(machine, ui, said, form, rule):
    shown = ui.post(action(ui.get("rules"), "accept"), **form)
    assert rules(machine) == [rule] and f"> {rule[0]}\n" in Talk(machine).start()
    assert shown.titles[0] == rule[0] and SAID not in shown.titles[1:]
    assert shown.all('class="pill pinned">(.*?)<') == ["Personal"] * (rule[1] == "user")
    shown = ui.post(action(shown, "remove"))
    assert rules(machine) == [] and f"Removed the rule: {rule[0]}" in shown.text
    assert SAID not in shown.titles


def test_a_dismissed_suggestion_is_gone_from_the_command_too(machine, ui, said):
    dismiss = action(ui.get("rules"), "remove")
    assert SAID not in ui.post(dismiss).titles
    assert SAID not in CommandLine(machine)("rules", "suggest") and rules(machine) == []
    assert "was not found" in ui.post(dismiss, 400).text


def test_a_rule_can_be_added_and_made_personal_and_stays_text(machine, ui):
    shown = ui.post("rules/add", text=HOSTILE)
    assert shown.titles == [HOSTILE] and not re.search("<script|<img", shown.main)
    ui.post(action(shown, "accept"), personal=1)
    assert rules(machine) == [(HOSTILE, "user")]


def test_a_refused_wording_comes_back_and_stays_personal(machine, ui, said):
    shown = ui.post(action(ui.get("rules"), "accept"), 400, text="word " * 900, personal=1)
    assert "Shorten or split" in shown.text and shown.field("personal") == "1"
    assert rules(machine) == []


def test_suggestions_follow_new_turns_and_never_show_forgotten_ones(machine, ui, said):
    ui.get("rules")
    later = "Never push to the staging branch."
    keep(machine, later)
    assert later not in ui.get("rules", page=1).titles and later in ui.get("rules").titles
    machine.json("forget", "--matching", "Zanzibar", "--yes")
    assert "Zanzibar" not in ui.get("rules", page=1).html
    assert holders(machine.store, "Zanzibar") == []


def test_a_large_history_is_read_again_only_on_request(machine, ui, said, monkeypatch):
    monkeypatch.setattr("lintai.servers.ui.pages.rules.QUICK_SENTENCES", 1)
    assert "Include the newest turns" not in ui.get("rules").text
    keep(machine, later := "Never push to the staging branch.")
    shown = ui.get("rules")
    assert later not in shown.titles and "rules?fresh=1" in shown.main
    assert later in ui.get("rules", fresh=1).titles


def test_a_page_that_an_agent_started_accepts_nothing(machine, ui, said, monkeypatch):
    with monkeypatch.context() as agent:
        agent.setenv("CLAUDECODE", "1")
        shown = ui.get("rules")
        assert "An agent started this page" in shown.text
        assert "Only the user" in ui.post(action(shown, "accept"), 400).text
        assert "Waiting for you" in ui.post("rules/add", text=REWORDED).text
    assert rules(machine) == []
    assert f"{REWORDED} an agent's words, not yours" in ui.get("rules").text
