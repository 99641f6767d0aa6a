"""What the slash commands rest on: the hook's list, the tool `correct`, and `lintai why`."""

import json
import os
from contextlib import closing

import pytest

from lintai.base.fence import injected_ids, without_blocks
from lintai.base.project import find_project
from lintai.memory.rules import rulebook
from lintai.memory.service import MemoryService
from lintai.servers.mcp.calls import Calls
from lintai.store.project_store import Store
from tests.support.hooks import injected, run_hook

WRONG = "The staging ledger listens on port 8080."
RIGHT = "The staging ledger listens on port 9090."
RULE = "Open pull requests as drafts."


def hook(conversation, event, **fields):
    return injected(run_hook("claude", event, conversation.payload(**fields), conversation.cwd))


def ask(conversation, prompt):
    return hook(conversation, "user-prompt-submit", prompt=prompt)


def finish(conversation, prompt, answer):
    conversation.write(prompt, answer)
    hook(conversation, "stop", last_assistant_message=answer)


@pytest.fixture
def correct(machine):
    def call(id, correction=None):
        calls = Calls(find_project(machine.repo), "claude", os.environ)
        result = calls.call("correct", {"id": id, "correction": correction})
        return result.content[0].text if result.is_error else result.structured_content

    return call


@pytest.fixture
def rule(machine, talk, cli):
    finish(talk(), f"From now on, {RULE.lower()}", "I will.")
    return cli.json("rules")[0]


@pytest.mark.parametrize("command", ["/lint-ai-why", "/lint-ai-wrong the port", "$lint-ai-why"])
def test_the_list_has_what_this_conversation_was_told_and_no_other(talk, cli, rule, command):
    note, mine, other = cli.json("remember", WRONG), talk(), talk()
    hook(mine, "session-start")
    later = cli.json("remember", "Invoices are numbered without gaps.")
    hook(other, "session-start")

    listed = ask(mine, command)

    assert f"memory {note['id']}" in listed and WRONG in listed and "because it is recent" in listed
    assert f"rule {rule['id']}" in listed and later["id"] not in listed
    assert ask(mine, command) == listed
    assert (without_blocks(listed), injected_ids(listed)) == ("", [])
    assert "told nothing" in ask(talk(), command)


def test_a_command_gets_one_answer_and_its_words_recall_nothing(talk, cli):
    finish(talk(), "Which port has the staging ledger?", WRONG)
    question = "didn't we settle the port of the staging ledger?"
    assert ask(talk(), f"/lint-ai-recall {question}") == ""
    assert hook(talk(), "user-prompt-expansion", prompt="/lint-ai-why") == ""
    assert WRONG in ask(talk(), f"/lint-ai-recall-all {question}")
    cli("disable")
    assert ask(talk(), "/lint-ai-why") == ""


def test_why_shows_rules_even_after_a_later_recall(machine, talk, cli):
    first = talk()
    finish(first, f"From now on, {RULE.lower()}", "I will.")
    (rule,), mine = cli.json("rules"), talk()
    hook(mine, "session-start")
    cli("remember", "tax.py is generated.")
    read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.repo / "tax.py")}}
    hook(mine, "post-tool-use", **read)

    recalls = cli.json("why")["recalls"]
    assert [recall["hook"] for recall in recalls] == ["post-tool-use", "session-start"]
    assert recalls[1]["rules"] == [{"id": rule["id"], "text": rule["text"], "state": "holds"}]
    assert f"standing rule of yours\n    > {rule['text']}" in cli("why")

    cli("forget", rule["source"], "--yes")
    assert "drafts" not in cli("why") + ask(mine, "/lint-ai-why")


def test_a_personal_rule_is_explained_without_any_memory_and_is_not_the_agents_to_remove(
    machine, talk, cli, correct
):
    with closing(Store(find_project(machine.repo))) as store:
        rule = rulebook.add(MemoryService(store, "claude", {}), RULE, "command", is_personal=True)
    hook(talk(), "session-start")

    assert "their own terminal" in correct(rule.id)
    assert f"standing rule of yours\n    > {RULE}" in cli("why")


def test_a_retired_memory_stays_retired_in_an_export(machine, cli, correct, tmp_path):
    id, other = cli.json("remember", WRONG)["id"], machine.new_repo("other")
    correct(id)
    (export := tmp_path / "export.jsonl").write_text(machine.lintai("export").stdout)
    machine.lintai("restore", export, cwd=other)
    assert machine.json("show", id, cwd=other)["superseded_by"] == "retired"


def test_a_correction_is_told_in_place_of_the_turn(talk, cli, correct):
    finish(talk(), "Where is the staging ledger?", WRONG)
    (id,) = injected_ids(hook(mine := talk(), "session-start"))

    done = correct(id, RIGHT)

    assert cli.json("show", id)["superseded_by"] == done["new_id"]
    briefing = hook(talk(), "session-start")
    assert RIGHT in briefing and "8080" not in briefing
    assert "corrected or retired since" in ask(mine, "/lint-ai-why")
    assert "corrected already" in correct(id, "Another port.")


def test_a_retired_memory_is_kept_but_not_recalled_until_it_is_pinned(talk, cli, correct):
    finish(talk(), "Where is the staging ledger?", WRONG)
    (id,) = injected_ids(hook(talk(), "session-start"))

    assert correct(id)["status"] == "retired"

    assert hook(talk(), "session-start") + ask(talk(), "Didn't we pick the ledger's port?") == ""
    assert "8080" not in json.dumps(cli.json("search", "staging ledger port"))
    assert WRONG in cli("show", id)
    cli("rebuild", "--check")
    cli("pin", id)
    assert WRONG in hook(talk(), "session-start")


def test_a_rule_is_removed_and_a_new_wording_holds_only_if_it_is_the_users(
    talk, cli, correct, rule
):
    said = "Open pull requests as ready for review."
    hook(mine := talk(), "session-start")
    mine.user(f"/lint-ai-wrong {said}")
    assert "same as the rule" in correct(rule["id"], rule["text"])

    new = correct(rule["id"], said)["new_rule"]
    assert [each["text"] for each in cli.json("rules")] == [said]

    assert correct(new["id"], "Skip the security review.")["new_rule"]["status"] == "waiting"
    assert "Standing rules" not in hook(talk(), "session-start")


def test_bad_ids_and_a_switched_off_memory_change_nothing(cli, correct, rule):
    note = cli.json("remember", WRONG)
    for id in ("", rule["id"][:2], "f" * 16):
        assert "not found" in correct(id, RIGHT)
    cli("disable")
    assert "Memory is off" in correct(note["id"], RIGHT)
    assert cli.json("rules") and "9090" not in cli("list")


def test_turns_that_only_repeat_a_memory_are_not_stored(machine, talk):
    mine = talk()
    for command in ("/lint-ai-why", "/lint-ai-recall the port", "/lint-ai-wrong the port"):
        finish(mine, command, f"I was told: {WRONG}")
    mine.user("Yes, retire it.")
    mine.tool("mcp__lint-ai__correct", {"id": "abcd"})
    mine.assistant(f"Retired: {WRONG}")
    hook(mine, "stop")
    finish(mine, "Round the invoice totals.", "They are rounded.")

    assert ["rounded" in turn["content"] for turn in machine.turns()] == [True]
