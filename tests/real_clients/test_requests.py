"""Answers, plans, rewinds, worktrees and scripts, as the real clients write them."""

import uuid

import pytest

from tests.real_clients import claude, codex, gemini
from tests.support.command_line import put
from tests.support.requests import stored_requests

pytestmark = pytest.mark.client


def plans(machine):
    documents = machine.view("source-documents")
    return [document["content"] for document in documents if document["concept"] == "plan"]


def test_a_claude_script_that_enters_a_worktree_is_marked_and_stamped_there(bare):
    bare.lintai("install")
    write = {"file_path": str(bare.repo / ".claude/worktrees/fix/tax.py"), "content": "RATE = 3\n"}
    steps = [{"tool": "EnterWorktree", "input": {"name": "fix"}}, {"tool": "Write", "input": write}]
    claude.ask(bare, "Fix the tax.", "--permission-mode", "acceptEdits", script={"tax": steps})

    (turn,) = bare.turns()
    shown = bare.json("show", turn["doc_id"])
    assert turn["content"].startswith("Script's prompt: Fix the tax.\n")
    assert (shown["branch"], shown["links"]) == ("worktree-fix", ["tax.py"])


def test_a_compaction_under_a_named_agent_is_not_stored(bare):
    bare.lintai("install")
    put(bare.repo / ".claude/agents/lead.md", "---\nname: lead\ndescription: Leads.\n---\nLead.\n")
    session, gist = str(uuid.uuid4()), "<summary>The gist of all that was said. </summary>" * 9
    claude.ask(bare, "Hello.", "--agent", "lead", "--session-id", session)
    flags = ("--agent", "lead", "--resume", session)
    done = claude.ask(bare, "/compact", *flags, script={"summary": [{"text": gist}]})

    assert done.requests
    assert stored_requests(bare) == ["Hello."]
    assert b"The gist" not in bare.stored_bytes()


def test_codex_answers_plans_and_turns_that_were_taken_back(bare):
    codex.configure(bare)
    options = [{"label": "Disk", "description": "As now"}, {"label": "S3", "description": "New"}]
    question = {"id": "q", "header": "Store", "question": "Where?", "options": options}
    planning = [
        {"tool": "request_user_input", "input": {"questions": [question]}},
        {"text": "<proposed_plan>\n# Move\nCopy it.\n</proposed_plan>"},
    ]
    steps = ["First", "undo", "Plan it", "Implement the plan.", "Redis", "undo", "Valkey", "undo"]
    codex.talk(bare, *steps, "Files", script={"Plan it": planning})
    bare.lintai("import", "--provider", "codex")

    assert stored_requests(bare, rewound=True) == ["First", "Redis", "Valkey"]
    assert stored_requests(bare, rewound=False) == ["Files", "Implement the plan.", "Plan it"]
    decided = "Agent asked: Where?\n\nUser chose: Disk: As now\n\nRequest: Until March."
    assert sum(decided in turn["content"] for turn in bare.turns()) == 1
    assert plans(bare) == ["# Move\nCopy it."]


def test_geminis_approved_plan_is_stored(bare):
    gemini.sign_in(bare)
    write = {"file_path": "move.md", "content": "# Move\nCopy it."}
    steps = [
        {"tool": "write_file", "input": write},
        {"tool": "exit_plan_mode", "input": {"plan_filename": "move.md"}},
    ]
    gemini.ask(bare, "Plan it", script={"Plan it": steps}, approval="plan")
    bare.lintai("import", "--provider", "gemini")
    assert plans(bare) == ["# Move\nCopy it."]
