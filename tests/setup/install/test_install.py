"""What `install` writes, and what it leaves alone."""

import json
import os
import stat
import sys
from pathlib import Path

import pytest

from lintai.clients.claude import wiring
from tests.support.command_line import put, snapshot
from tests.support.conversation import Conversation
from tests.support.machine import SCRIPTS, store_of

REQUIRED = {
    "SessionStart",
    "UserPromptSubmit",
    "UserPromptExpansion",
    "SubagentStart",
    "SubagentStop",
    "PreCompact",
    "Stop",
    "SessionEnd",
}


def load(path):
    return json.loads(path.read_bytes())


def entries(path, event):
    return [entry for group in load(path)["hooks"][event] for entry in group["hooks"]]


def test_it_writes_server_hooks_status_line_and_skill_and_lists_them(cli, settings, servers, skill):
    said = cli("install")
    server = {"type": "stdio", "command": str(SCRIPTS / "lintai"), "args": ["mcp"]}
    assert load(servers) == {"mcpServers": {"lint-ai": server}}
    assert load(settings).keys() == {"hooks", "statusLine"}
    assert load(settings)["hooks"].keys() >= REQUIRED
    (stop,) = entries(settings, "Stop")
    assert stop["command"] == f"'{SCRIPTS}/lintai-hook' claude stop || true"
    assert "mcp__lint-ai__search" in skill.read_text()
    assert all(f"Wrote {path}" in said for path in (settings, servers, skill))
    assert stat.S_IMODE(servers.stat().st_mode) == 0o600
    assert cli("status").startswith("Lint-AI:ON | Record:OFF")


@pytest.mark.parametrize(("budget", "seconds"), [("", 5), ("9500", 13), ("999999", 33)])
def test_every_timeout_is_in_seconds_and_just_above_the_budget(cli, settings, budget, seconds):
    cli("install", LINT_AI_HOOK_TIMEOUT_MS=budget)
    timeouts = {e["timeout"] for event in load(settings)["hooks"] for e in entries(settings, event)}
    assert timeouts == {seconds}


def test_foreign_hooks_on_every_event_survive_and_ours_appear_once(cli, settings):
    theirs = {"type": "command", "command": "other-tool hook"}
    events = [*sorted(REQUIRED), "Notification"]
    seeded = {"hooks": {event: [{"matcher": "*", "hooks": [theirs]}] for event in events}}
    put(settings, seeded)
    cli("install")
    cli("install")
    for event in events:
        first, *ours = entries(settings, event)
        assert first == theirs and len(ours) == (event in REQUIRED)
    cli("uninstall")
    assert load(settings) == seeded


def test_only_our_own_entries_differ(cli, settings, servers):
    mine = {"autoMemoryEnabled": True, "permissions": {"allow": []}, "env": {"A": "é"}}
    put(settings, mine)
    put(servers, {"mcpServers": {"db": {"command": "db"}}, "projects": {"/x": {}}})
    cli("install")
    assert {k: v for k, v in load(settings).items() if k not in ("hooks", "statusLine")} == mine
    after = load(servers)
    del after["mcpServers"]["lint-ai"]
    assert after == {"mcpServers": {"db": {"command": "db"}}, "projects": {"/x": {}}}


def test_repeating_it_touches_no_file(cli, bare, settings):
    put(settings, {"model": "opus"})
    cli("install")
    before = snapshot(bare.home, without=["log.db-wal", "log.db-shm", "log.db"])
    assert "nothing changed" in cli("install")
    assert snapshot(bare.home, without=["log.db-wal", "log.db-shm", "log.db"]) == before


@pytest.mark.parametrize("layout", [{"indent": 2}, {"separators": (",", ":")}])
def test_a_dry_run_shows_just_our_entries_and_writes_nothing(cli, bare, settings, servers, layout):
    put(servers, json.dumps({"mcpServers": {"db": {"env": {"P": "their-value"}}}}, **layout))
    put(
        settings,
        json.dumps({"hooks": {"Stop": [{"hooks": ["their-hook"]}]}, "x": "their"}, **layout),
    )
    before = snapshot(bare.home)
    diff = cli("install", "--dry-run")
    assert snapshot(bare.home) == before
    assert "their" not in diff
    cli("install")
    shown = diff.split(f"+++ {settings}\n")[1].splitlines()
    added = json.loads("".join(row[1:] for row in shown if row.startswith(("+", " "))))
    written = load(settings)
    del written["x"], written["hooks"]["Stop"][0]
    assert added == written
    assert "their" not in cli("uninstall", "--dry-run")


def test_claude_config_dir_moves_both_files(cli, bare, settings, servers):
    moved = bare.home / "elsewhere"
    cli("install", CLAUDE_CONFIG_DIR=str(moved))
    assert "lint-ai" in load(moved / ".claude.json")["mcpServers"]
    assert entries(moved / "settings.json", "Stop")
    assert not settings.parent.exists() and not servers.exists()


def test_the_users_status_line_stays(cli, settings):
    line = {"type": "command", "command": "lintai statusline | my-bar"}
    put(settings, {"statusLine": line})
    assert "Your status line stays" in cli("install")
    assert load(settings)["statusLine"] == line
    cli("uninstall")
    assert load(settings) == {"statusLine": line}


@pytest.mark.parametrize("where", [".claude/settings.json", "shop/.claude/settings.json"])
def test_a_project_install_hides_no_status_line(cli, bare, where):
    put(bare.home / where, {"statusLine": {"type": "command", "command": "my-bar"}})
    cli("install", "--project")
    assert "statusLine" not in load(bare.repo / ".claude/settings.local.json")


def test_an_older_skill_of_ours_is_upgraded(cli, skill, monkeypatch):
    with monkeypatch.context() as older:
        older.setitem(wiring.SKILLS, "lint-ai-memory", "An older text.\n")
        cli("install")
    skill.write_bytes(skill.read_bytes().replace(b"\n", b"\r\n"))
    cli("install")
    assert skill.read_text().startswith(wiring.SKILLS["lint-ai-memory"])


@pytest.mark.parametrize("line_end", [b"\r\n", b"  \n", b"\n\n"])
def test_white_space_is_no_change_to_the_skill(cli, skill, line_end):
    cli("install")
    skill.write_bytes(skill.read_bytes().replace(b"\n", line_end).rstrip())
    assert "nothing changed" in cli("install")
    cli("uninstall")
    assert not skill.exists()


def test_a_changed_skill_stops_the_install_unless_forced(cli, bare, skill, settings, servers):
    cli("install")
    mine = skill.read_text().replace("# Project memory", "# My rules")
    skill.write_text(mine)
    assert f"Kept {skill}" in cli("uninstall", "--purge")
    before = snapshot(bare.home)
    assert "--force-skill" in cli.refusal("install")
    assert snapshot(bare.home) == before and not settings.exists() and not servers.exists()
    backup = cli("install", "--force-skill").split("backup: ")[1].splitlines()[0]
    assert "My rules" not in skill.read_text() and Path(backup).read_text() == mine


def test_modes_and_links_are_kept_and_the_backup_is_private(cli, bare, settings):
    real = put(bare.home / "dotfiles/claude.json", '{"model": "opus"}')
    real.chmod(0o640)
    settings.parent.mkdir()
    settings.symlink_to(real)
    backup = Path(cli("install").split("backup: ")[1].splitlines()[0])
    assert settings.is_symlink() and "hooks" in load(real)
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert backup.read_text() == '{"model": "opus"}'
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert os.listdir(real.parent) == [real.name]


@pytest.mark.parametrize(
    "content",
    [
        '{"a": 1,}',
        "// mine\n{}",
        "[]",
        '{"hooks": []}',
        '{"hooks": {"Stop": {}}}',
        "{}".encode("utf-16"),
    ],
)
def test_an_unusable_file_is_named_and_nothing_is_written(cli, bare, settings, content):
    put(settings, content)
    before = snapshot(bare.home)
    assert str(settings) in cli.refusal("install")
    assert snapshot(bare.home) == before


def test_a_read_only_file_stops_it_before_any_write(cli, bare, settings):
    put(settings, {}).chmod(0o444)
    before = snapshot(bare.home)
    assert "read-only" in cli.refusal("install")
    assert snapshot(bare.home) == before


def test_a_new_file_is_no_more_open_than_the_umask_allows(bare, settings, skill):
    bare.run("sh", "-c", "umask 027 && lintai install")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (settings, skill)] == [0o640] * 2


@pytest.mark.mounts
def test_a_file_that_is_mounted_into_a_container_is_written_in_place(bare, servers):
    outside, mounted = put(bare.home / "host.json", {"theme": "dark"}), put(servers, "")
    before = outside.read_bytes()
    inside = ("unshare", "--map-root-user", "--mount", "sh", "-c")
    script = 'mount --bind "$1" "$2" && lintai "$0"'
    bare.run(*inside, script, "install", outside, mounted)
    assert "lint-ai" in load(outside)["mcpServers"]
    bare.run(*inside, script, "uninstall", outside, mounted)
    assert outside.read_bytes() == before


def test_hooks_off_leaves_the_server_and_removes_earlier_hooks(cli, settings, servers):
    cli("install")
    cli("install", "--hooks", "off")
    assert "hooks" not in load(settings) and "lint-ai" in load(servers)["mcpServers"]


def test_a_project_install_writes_only_the_projects_files(cli, bare):
    before = snapshot(bare.home, without=[".local", "shop"])
    assert ".gitignore" in cli("install", "--project")
    assert snapshot(bare.home, without=[".local", "shop"]) == before
    assert load(bare.repo / ".mcp.json")["mcpServers"]["lint-ai"]["command"] == "lintai"
    assert entries(bare.repo / ".claude/settings.local.json", "Stop")
    assert "--project" in cli.refusal("install", "--project", "--everywhere")


def test_everywhere_captures_in_any_repository_until_uninstalled(cli, bare):
    plain = bare.home / "notes"
    plain.mkdir()
    cli("install", "--everywhere", cwd=plain)
    assert os.listdir(plain) == []
    assert (bare.home / ".claude/skills/lint-ai-memory/SKILL.md").exists()
    Conversation(bare).turn("Which queue do we use?", "RabbitMQ, for its routing.")
    assert cli.found("RabbitMQ")
    cli("uninstall", "--all", cwd=plain)
    later = bare.new_repo("later")
    Conversation(bare, cwd=later).turn("Which queue do we use?", "Kafka, for its log.")
    assert not store_of(later).exists()


def test_a_moved_installation_is_renewed_in_place_with_the_users_additions(cli, settings, servers):
    theirs = {"type": "command", "command": "other-tool"}
    old = "LINT_AI_SCOPE='a b' '/old place/lintai-hook' claude stop || true"
    ours = {"type": "command", "command": old, "timeout": 90, "statusMessage": "Saving"}
    line = {"type": "command", "command": "/old/lintai statusline", "padding": 1}
    put(settings, {"hooks": {"Stop": [{"hooks": [ours, theirs]}]}, "statusLine": line})
    server = {"command": "/old/lintai", "args": ["mcp", "--scope", "branch"], "env": {"A": "1"}}
    put(servers, {"mcpServers": {"lint-ai": server}})
    cli("install")
    renewed = ours | {"command": old.replace("/old place", str(SCRIPTS))}
    assert entries(settings, "Stop") == [renewed, theirs]
    assert load(settings)["statusLine"] == line | {"command": f"'{SCRIPTS}/lintai' statusline"}
    assert load(servers)["mcpServers"]["lint-ai"] == server | {"command": str(SCRIPTS / "lintai")}


def test_it_counts_this_projects_past_conversations_only(cli, bare):
    worktree = bare.home / "feature"
    bare.git("worktree", "add", "-q", worktree)
    (bare.repo / "web").mkdir()
    own = [bare.repo, bare.repo / "web", bare.repo / "deleted", worktree, worktree / "deleted"]
    others = [bare.new_repo("shop-2"), bare.home / "shop-gone", bare.new_repo("shop/vendor")]
    for folder in (*own, *others, bare.repo / "vendor/deleted"):
        Conversation(bare, cwd=folder).write(f"What is in {folder.name}?", "The cart code.")
    assert "5 past conversations can be imported" in cli("install")
    assert cli.json("import")["imported"] == 5


def test_from_a_subdirectory_it_installs_at_the_root(cli, bare, skill):
    (inner := bare.repo / "web/src").mkdir(parents=True)
    cli("install", cwd=inner)
    assert skill.exists() and bare.store.exists() and os.listdir(inner) == []


def test_the_home_folder_is_no_project(cli, bare):
    before = snapshot(bare.home)
    assert "--everywhere" in cli.refusal("install", cwd=bare.home)
    assert snapshot(bare.home) == before


def test_a_copy_in_a_cache_warns_that_it_will_not_last(cli, tmp_path, monkeypatch):
    assert cli.run("install").err == ""
    put(tmp_path / "cache/CACHEDIR.TAG", "")
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "cache/archive/env"))
    assert "uv tool install" in cli.run("install").err


def test_a_link_that_came_with_the_repository_is_not_written_through(cli, bare, skill):
    skill.parent.mkdir(parents=True)
    skill.symlink_to(outside := bare.home / "outside")
    bare.git("add", ".claude")
    assert "leads out of it" in cli.refusal("install")
    assert not outside.exists()
    bare.git("rm", "-rq", "--cached", ".claude")
    cli("install")
    assert outside.exists()


def test_the_written_commands_run_from_a_path_with_a_space_a_quote_and_an_accent(
    cli, bare, settings, monkeypatch
):
    (folder := bare.home / "Jo O'Neil é/bin").mkdir(parents=True)
    for name in ("lintai", "lintai-hook"):
        (folder / name).symlink_to(SCRIPTS / name)
    with monkeypatch.context() as moved:
        moved.setattr("sysconfig.get_path", lambda _name: str(folder))
        cli("install")
        assert "nothing changed" in cli("install")
    cli("remember", "Money is kept as integer cents.")
    command = entries(settings, "SessionStart")[0]["command"]
    assert "Neil é" in command
    payload = json.dumps(Conversation(bare).payload(source="startup"))
    assert "integer cents" in bare.run("sh", "-c", command, stdin=payload).stdout
    line = bare.run("sh", "-c", load(settings)["statusLine"]["command"]).stdout
    assert line == "Lint-AI:ON | Record:OFF\n"
    (folder / "lintai-hook").unlink()
    assert bare.run("sh", "-c", command, check=False).returncode == 0
