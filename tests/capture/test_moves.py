"""A conversation that goes into a worktree, or on to another repository."""

import pytest

from tests.support.conversation import Conversation
from tests.support.hooks import run_hook
from tests.support.requests import stored_requests
from tests.support.rollout import Rollout


@pytest.fixture
def other(machine, cli):
    repo = machine.new_repo("consulting")
    cli("remember", "Invoices go out monthly.", cwd=repo)
    return repo


def stop(chat):
    env = {"CLAUDE_PROJECT_DIR": str(chat.machine.repo)}
    run_hook("claude", "stop", chat.payload(), chat.cwd, env)


def relocate(chat, folder):
    """As `/cd` and EnterWorktree do."""
    chat.path = chat.path.rename(Conversation(chat.machine, folder, chat.session).path)
    chat.cwd = folder
    chat.bookkeeping("relocated", relocatedCwd=str(folder))


def command_only(chat, folder):
    chat.user(f"<command-name>/cd</command-name>\n<command-args>{folder}</command-args>")
    chat.cwd = folder


@pytest.mark.parametrize("move", [relocate, command_only])
def test_each_repository_imports_its_own_turns(machine, talk, cli, other, move):
    chat = talk()
    chat.write("Of the shop", "Done.")
    move(chat, other)
    chat.write("Of the client", "Done.")
    assert "Left out 1 turn" in cli.json("import")["warnings"][0]
    cli("import", cwd=other)
    assert stored_requests(machine) == ["Of the shop"]
    assert stored_requests(machine, cwd=other) == ["Of the client"]


def test_hooks_follow_a_move_and_leave_the_earlier_turns_behind(machine, talk, other):
    chat = talk()
    for folder, request in ((None, "First"), (other, "Of the client"), (machine.repo, "Last")):
        if folder:
            relocate(chat, folder)
        chat.write(request, "Done.")
        stop(chat)
    assert stored_requests(machine) == ["First", "Last"]
    assert stored_requests(machine, cwd=other) == ["Of the client"]


def test_a_shells_cd_is_no_move(machine, talk, cli, other):
    chat = talk()
    chat.write("First", "Done.")
    chat.cwd = other
    chat.write("Second", "Done.")
    stop(chat)
    cli("import", cwd=other)
    assert stored_requests(machine) == ["First", "Second"]
    assert stored_requests(machine, cwd=other) == []


def test_a_codex_conversation_that_is_resumed_elsewhere_is_split(machine, cli, other):
    file = Rollout(machine.home / ".codex/sessions/rollout-a.jsonl", machine.repo)
    for folder, request in ((machine.repo, "Shop"), (other, "Client"), (machine.repo, "Back")):
        file.write("turn_context", cwd=str(folder))
        file.exchange(request)
        payload = {"session_id": file.id, "cwd": str(folder), "transcript_path": str(file.path)}
        run_hook("codex", "stop", payload, folder)
    for folder in (machine.repo, other):
        assert cli.json("import", "--provider", "codex", cwd=folder)["imported"] == 0
    assert stored_requests(machine) == ["Back", "Shop"]
    assert stored_requests(machine, cwd=other) == ["Client"]


@pytest.mark.parametrize("is_live", [False, True])
def test_branch_and_revision_follow_the_agent_into_a_worktree(machine, talk, cli, is_live):
    chat, worktree = talk(), machine.repo / ".claude/worktrees/fix"
    chat.user("Fix the tax.")
    machine.git("worktree", "add", "-qb", "worktree-fix", worktree)
    relocate(chat, worktree)
    revision = machine.commit("tax.py", "RATE = 3\n", cwd=worktree)
    chat.tool("Edit", {"file_path": str(worktree / "tax.py")})
    chat.assistant("Fixed.", gitBranch="worktree-fix")
    stop(chat) if is_live else cli("import")
    shown = cli.json("show", machine.turns()[0]["doc_id"])
    assert (shown["branch"], shown["links"]) == ("worktree-fix", ["tax.py"])
    assert (shown["revision"] or "") == (revision if is_live else "")


def test_a_transcript_is_found_in_a_folder_that_the_user_named(machine, talk, cli):
    chat = talk()
    chat.write("Found", "Done.")
    chat.path.parent.rename(chat.path.parent.with_name("work"))
    assert cli.json("import")["imported"] == 1
