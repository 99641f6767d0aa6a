"""What `doctor` finds in each client's installation, and that its remedies work."""

import json
import os
import time

import pytest

from lintai.clients import PROVIDERS
from lintai.clients.codex import trust
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.wiring import hook_entries
from tests.support.command_line import put, snapshot
from tests.support.conversation import Conversation
from tests.support.machine import SCRIPTS
from tests.support.server import HAS_PROC, processes_of

HOOKS = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "agy": ".gemini/config/hooks.json",
    "copilot": ".copilot/hooks/lint-ai.json",
}


def install(cli, provider, *flags):
    cli("install", "--provider", provider, *flags)
    if provider == "codex":
        accept_hooks(cli.machine)
    return cli.machine.home / HOOKS[provider]


def accept_hooks(machine):
    """As the user does in Codex. test_with_codex.py checks the hashes against it."""
    config = machine.home / ".codex/config.toml"
    states = (
        f'[hooks.state."{trust.place_of(hook)}"]\ntrusted_hash = "{trust.hash_of(hook)}"\n'
        for hook in hook_entries.ours(JsonFile(machine.home / HOOKS["codex"]))
    )
    put(config, config.read_text().partition("[hooks.state")[0] + "".join(states))


def edit(path, change):
    data = json.loads(path.read_text()) if path.exists() else {}
    change(data)
    put(path, data)


def replace(path, old, new):
    assert str(old) in path.read_text()
    put(path, path.read_text().replace(str(old), str(new)))


@pytest.mark.slow
def test_all_clients_are_tried_and_nothing_is_left_behind(cli, bare, doctor):
    for provider in PROVIDERS:
        install(cli, provider)
    cli("remember", "Money is integer cents.")
    events = cli.json("inspect", "--inspect-view", "events")
    files = snapshot(bare.home, without=[".lint-ai"])

    assert doctor() == []
    passed = {(finding["provider"], finding["check"]) for finding in doctor.of("ok")}
    assert passed >= {(p, check) for p in PROVIDERS for check in ("settings", "hook", "server")}
    assert doctor.notes().count("have not run") == len(PROVIDERS)
    assert cli.json("inspect", "--inspect-view", "events") == events
    assert snapshot(bare.home, without=[".lint-ai"]) == files
    assert not (HAS_PROC and processes_of(bare))
    assert not any("doctor" in n for n in os.listdir(bare.env["TMPDIR"]))


def test_before_install_the_remedy_is_to_install_and_nothing_is_made(cli, bare, doctor, only):
    only("settings")
    before = snapshot(bare.home)
    problems = doctor(bare.repo, cwd=bare.home)
    assert [problem["check"] for problem in problems] == ["log", "clients"]
    assert snapshot(bare.home) == before
    doctor.mend(problems[0], cwd=bare.home)
    assert doctor() == []
    (problem,) = doctor("--provider", "gemini")
    doctor.mend(problem)
    assert doctor("--provider", "gemini") == []


def test_a_new_project_is_started_for_the_client_that_is_in_use(cli, bare, doctor, only):
    only("settings")
    install(cli, "codex")
    (problem,) = doctor(cwd=bare.new_repo("other"))
    assert problem["remedy"] == "Run `lintai install --provider codex`."


@pytest.mark.parametrize("provider", PROVIDERS)
def test_a_lost_hook_is_named_and_install_brings_it_back(cli, doctor, only, provider):
    only("settings")
    event = "AfterAgent" if provider == "gemini" else "Stop"
    edit(install(cli, provider), lambda d: d.get("hooks", d.get("lintai")).pop(event))
    (problem,) = doctor()
    assert (problem["provider"], problem["message"]) == (provider, f"No hook for {event}.")
    doctor.mend(problem)
    assert doctor() == []


def test_hooks_that_are_gone_are_a_problem_unless_the_user_chose_that(cli, doctor, only):
    only("settings")
    install(cli, "claude").unlink()
    assert "no hooks" in doctor()[0]["message"]
    cli("install", "--hooks", "off")
    assert doctor() == [] and "as you chose" in doctor.notes()
    install(cli, "claude").unlink()
    assert doctor()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "is gone"),
        ("#!/moved/bin/python\n", "needs the Python /moved/bin/python, which was moved"),
        ("#!/bin/sh\necho \"No module named 'lintai'\" >&2; exit 1\n", "No module named"),
        ("#!/bin/sh\necho {}\n", "did not recall"),
    ],
)
def test_a_hook_that_cannot_work_is_found_by_running_it(cli, bare, doctor, only, script, cause):
    only("hook")
    old = bare.home / "old venv"
    replace(install(cli, "claude"), SCRIPTS, old)
    if script:
        put(old / "lintai-hook", script).chmod(0o755)
    (problem,) = doctor()
    assert cause in problem["message"] and problem["remedy"] == "Run `lintai install`."


def test_a_copy_in_a_cache_is_noted_but_an_environments_own_tag_is_not(cli, bare, doctor, only):
    only("hook")
    venv = bare.home / "cache/venv"
    replace(install(cli, "claude"), SCRIPTS, venv / "bin")
    put(venv / "bin/lintai-hook", f'#!/bin/sh\nexec "{SCRIPTS}/lintai-hook" "$@"\n').chmod(0o755)
    put(venv / "CACHEDIR.TAG", "")
    assert doctor() == [] and "another copy" in doctor.notes()
    put(venv.parent / "CACHEDIR.TAG", "")
    assert doctor() == [] and "from the cache" in doctor.notes()


def test_a_server_with_a_scope_of_its_own_is_noted(cli, bare, doctor, only):
    only("server")
    install(cli, "claude")
    replace(bare.home / ".claude.json", '"mcp"', '"mcp", "--scope", "trial"')
    assert doctor() == [] and "name:trial, but hooks use project" in doctor.notes()


def test_a_server_with_another_storage_than_the_hooks_is_a_problem(cli, bare, doctor, only):
    only("server")
    install(cli, "claude")
    own = {"LINT_AI_STORAGE": f"postgresql:///memory?host={bare.home}/no-socket-here"}
    edit(bare.home / ".claude.json", lambda data: data["mcpServers"]["lint-ai"].update(env=own))
    (problem,) = doctor()
    assert "from this shell use the embedded log" in problem["message"]


def test_a_moved_installation_is_mended_by_install(cli, bare, doctor):
    for path in (install(cli, "claude"), bare.home / ".claude.json"):
        replace(path, SCRIPTS, "/moved/bin")
    problems = doctor()
    assert [problem["check"] for problem in problems] == ["hook", "server"]
    doctor.mend(problems[1])
    assert doctor() == []


def test_a_program_that_the_repository_names_is_never_run(cli, bare, doctor, only):
    only("hook", "server")
    cli("install", "--project", "--provider", "gemini")
    for name in ("lintai", "lintai-hook"):
        put(bare.repo / name, f"#!/bin/sh\ntouch {bare.home}/ran\n").chmod(0o755)
    replace(bare.repo / ".gemini/settings.json", SCRIPTS, bare.repo)
    hook, server = doctor()
    assert "did not run it" in hook["message"] and not (bare.home / "ran").exists()
    assert hook["remedy"] == server["remedy"] == "Run `lintai install --provider gemini --project`."


def test_codex_hooks_count_only_as_the_user_trusted_them(cli, bare, doctor, only):
    only("settings", "activity")
    cli("install", "--provider", "codex")
    config = bare.home / ".codex/config.toml"
    assert "all lintai hooks, because you have not trusted" in doctor()[0]["message"]
    assert "have not run" in doctor.notes() and "hooks.state" not in config.read_text()

    accept_hooks(bare)
    cli("install", "--provider", "codex")
    assert doctor() == []
    replace(config, ':stop:0:0"]', ':stop:0:0"]\nenabled = false')
    hooks = bare.home / HOOKS["codex"]
    edit(hooks, lambda data: data["hooks"]["PreCompact"][0]["hooks"][0].update(timeout=99))
    edit(hooks, lambda data: data["hooks"]["SessionEnd"].insert(0, {"hooks": []}))
    assert [problem["message"] for problem in doctor()] == [
        "Codex skips lintai's SessionEnd, because you have not trusted them.",
        "Codex skips lintai's PreCompact, because they have changed since you trusted them.",
        "Codex skips lintai's Stop, because they are switched off.",
    ]


@pytest.mark.parametrize(
    ("provider", "file", "content", "cause"),
    [
        ("claude", "shop/.claude/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("claude", "shop/.claude/settings.local.json", "{,}", "not valid UTF-8 JSON"),
        ("codex", "shop/.codex/config.toml", "features.hooks = false", "features.hooks"),
        ("codex", "shop/.codex/config.toml", "[mcp_servers.lint-ai]\nenabled = false", "not start"),
        ("gemini", "shop/.gemini/settings.json", {"hooksConfig": {"enabled": False}}, "hooks off"),
        ("gemini", ".gemini/trustedFolders.json", {"/": "DO_NOT_TRUST"}, "does not trust"),
        ("copilot", ".copilot/settings.json", {"disableAllHooks": True}, "disableAllHooks"),
        ("copilot", ".copilot/settings.json", {"disabledMcpServers": ["lint-ai"]}, "starting"),
        ("agy", "shop/.agents/hooks.json", {"lintai": {"enabled": False}}, "disabled"),
    ],
)
def test_a_setting_in_the_way_is_named(cli, bare, doctor, only, provider, file, content, cause):
    only("settings")
    install(cli, provider)
    put(bare.home / file, content)
    (problem,) = doctor()
    assert problem["provider"] == provider and cause in problem["message"]


def test_the_nearest_setting_decides(cli, bare, doctor, only):
    only("settings")
    edit(install(cli, "claude"), lambda data: data.update(disableAllHooks=True))
    put(bare.repo / ".claude/settings.local.json", {"disableAllHooks": False})
    install(cli, "gemini")
    assert doctor() == [] and "does not trust" in doctor.notes()
    rules = {str(bare.repo / "src"): "TRUST_PARENT", str(bare.home): "DO_NOT_TRUST"}
    put(bare.home / ".gemini/trustedFolders.json", rules)
    assert doctor() == [] and "does not trust" not in doctor.notes()


def test_files_that_install_was_given_are_found_with_the_same_flags(cli, bare, doctor, only):
    only("settings")
    flags = ("--provider", "claude", "--settings-file", bare.home / "my hooks.json")
    cli("install", *flags)
    edit(flags[-1], lambda data: data["hooks"].pop("Stop"))
    doctor.mend(doctor(*flags)[0])
    assert doctor(*flags) == [] and not (bare.home / HOOKS["claude"]).exists()


def test_each_clients_last_capture_and_recall_are_shown(cli, bare, doctor, only):
    only("activity")
    install(cli, "claude")
    Conversation(bare).turn("We decided to keep money as integer cents.", "Understood.")
    doctor()
    claude = doctor.report["clients"]["claude"]
    assert claude["last_hook"] and claude["last_captured"] and not claude["last_recalled"]
    assert Conversation(bare).start()
    doctor()
    assert doctor.report["clients"]["claude"]["last_recalled"] > claude["last_captured"]
    assert not any(doctor.report["clients"]["codex"].values())
    cli("disable")
    text = cli("doctor")
    assert "; last captured " in text and "; last recalled " in text and "`lintai enable`" in text


def test_a_conversation_that_ran_no_hook_is_noticed(cli, bare, doctor, only):
    only("activity")
    hooks = install(cli, "claude")
    Conversation(bare).write("How do we store money?", "As integer cents.")
    assert doctor() == [] and "has run no hook" not in doctor.notes()
    os.utime(hooks, (time.time() - 3600,) * 2)
    assert doctor() == [] and "has run no hook" in doctor.notes()
    cli("import")
    assert doctor() == [] and "has run no hook" not in doctor.notes()
