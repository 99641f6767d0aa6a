"""`uninstall` ends memory in one project, and leaves the client only with the last."""

import json
import shutil

import pytest

from tests.support.command_line import put

PROMPT = "Why does total_cents in shop/cart.py round half up?"
NOTE = "We decided that total_cents in shop/cart.py rounds half up, because floats broke invoices."


def told(bare, repo, event="user-prompt-submit"):
    payload = {"session_id": event, "cwd": str(repo), "prompt": PROMPT, "source": "startup"}
    return bare.hook(event, payload, cwd=repo)


@pytest.fixture
def other(cli, bare):
    repo = bare.new_repo("blog")
    cli("install", cwd=repo)
    cli("install")
    return repo


def test_it_is_local_until_the_last_project(cli, bare, other, settings):
    for repo in (bare.repo, other):
        cli("remember", NOTE, cwd=repo)
    cli("record", "start")
    assert f"1 other project uses it: {other}" in cli("uninstall")
    assert not told(bare, bare.repo) and "half up" in told(bare, other)
    answer = {"session_id": "s", "prompt_id": "p", "last_assistant_message": "Use a zeppelin."}
    bare.hook("stop", answer | {"cwd": str(bare.repo)})
    assert b"zeppelin" not in bare.stored_bytes() and cli.found("cents")
    assert cli("status").startswith("Lint-AI:OFF | Record:OFF")
    assert "no other project uses it" in cli("uninstall", cwd=other) and not settings.exists()
    cli("install")
    assert "half up" in told(bare, bare.repo, "session-start") and not told(bare, other)


def test_entries_older_than_the_list_stay_until_all(cli, bare, other, settings):
    shutil.rmtree(bare.home / ".local/state/lintai/projects")
    cli("install")
    assert "before lintai kept a list" in cli("uninstall") and settings.exists()
    assert "for all projects" in cli("uninstall", "--all") and not settings.exists()


def test_a_moved_project_keeps_the_hooks_and_is_found_again(cli, bare, other, settings):
    moved = other.rename(other.with_name("moved"))
    assert "may have been moved" in cli("uninstall")
    told(bare, moved, "session-start")
    assert f"1 other project uses it: {moved}." in cli("uninstall")
    cli("uninstall", cwd=moved)
    assert not settings.exists()


def test_a_project_with_its_own_hooks_does_not_need_the_clients(cli, bare, settings):
    cli("install", "--project", cwd=bare.new_repo("blog"))
    cli("install")
    cli("uninstall")
    assert not settings.exists()


def test_everywhere_stays_but_not_here_even_after_a_purge(cli, settings):
    cli("install", "--everywhere")
    assert "--everywhere" in cli("uninstall", "--purge")
    assert settings.exists() and not cli.json("status")["memory_enabled"]


def test_other_worktrees_lose_our_files_too(cli, bare):
    bare.git("worktree", "add", "-q", tree := bare.home / "tree")
    cli("install", "--provider", "codex", cwd=tree)
    assert (tree / "AGENTS.md").exists()
    cli("uninstall", "--provider", "codex")
    assert not (tree / "AGENTS.md").exists()


def test_guidance_that_another_client_or_profile_reads_stays(cli, bare, skill):
    agents = put(bare.repo / "AGENTS.md", "# Rules\n")
    (bare.repo / "GEMINI.md").symlink_to("AGENTS.md")
    work = {"CLAUDE_CONFIG_DIR": str(bare.home / ".claude-work")}
    cli("install", "--provider", "codex", "--provider", "gemini", "--provider", "claude")
    cli("install", **work)
    cli("uninstall", "--provider", "codex")
    cli("uninstall", **work)
    assert "lintai:begin" in agents.read_text() and skill.exists()
    assert cli("status").startswith("Lint-AI:ON")
    assert cli("status", **work).startswith("Lint-AI:OFF")
    cli("uninstall", "--provider", "gemini", "--provider", "claude")
    assert agents.read_text() == "# Rules\n" and not skill.exists()


def test_only_what_was_granted_is_taken_back(cli, settings):
    theirs = {"permissions": {"allow": ["mcp__lint-ai__search"], "deny": ["mcp__lint-ai__info"]}}
    before = put(settings, theirs).read_bytes()
    cli("install", "--allow-tools")
    allowed = json.loads(settings.read_text())["permissions"]["allow"]
    assert "mcp__lint-ai__get_memory" in allowed and "mcp__lint-ai__info" not in allowed
    cli("install")
    cli("uninstall")
    assert settings.read_bytes() == before


def test_enable_consents_for_one_client_and_install_for_the_next(cli):
    cli("enable")
    assert not cli.json("status", "--provider", "codex")["memory_enabled"]
    cli("install", "--provider", "codex")
    assert cli.json("status", "--provider", "codex")["memory_enabled"]
