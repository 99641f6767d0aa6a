"""Installing for Gemini CLI, whose one settings file may have comments."""

import json
import re

import pytest

from lintai.cli.lint_ai_flags import translate
from lintai.clients.gemini.wiring import settings as read
from lintai.setup.doctor import client_checks
from tests.support.command_line import put, snapshot

GEMINI = ("--provider", "gemini")
THEIRS = """\
// My settings
{
  "ui": {"theme": "Dracula"}, // dark
  /* servers */
  "mcpServers": {
    "docs": {"url": "http://localhost:1/*x*/"} // local
  },
  "hooks": {
    "BeforeAgent": [
      // mine
      {"hooks": [{"type": "command", "command": "guard"}]}
    ]
    // "AfterAgent": []
  }
}
"""


@pytest.fixture
def settings(bare):
    return bare.home / ".gemini/settings.json"


def entries(path):
    hooks = read(path).section("hooks")
    return {event: [e for group in hooks[event] for e in group["hooks"]] for event in hooks}


@pytest.mark.parametrize(("budget", "timeout"), [("2000", 5000), ("9000", 12_000)])
def test_timeouts_are_milliseconds_near_our_budget(cli, settings, budget, timeout):
    cli("install", *GEMINI, LINT_AI_HOOK_TIMEOUT_MS=budget)

    found = {event: entry["timeout"] for event, [entry] in entries(settings).items()}
    assert found == dict.fromkeys(["BeforeAgent", "AfterAgent", "SessionEnd"], timeout)


@pytest.mark.parametrize(
    "text",
    [
        THEIRS,
        "\ufeff" + THEIRS.replace("\n", "\r\n"),
        THEIRS.replace("  ", "\t").rstrip(),
        "{\n  // nothing yet\n}\n",
        '{"hooks": {}, "mcpServers": {"lint-ai": {"command": "lint-ai"}}}',
    ],
)
def test_the_users_file_keeps_every_character_and_comes_back(cli, bare, settings, text):
    put(settings, text)
    cli("install", *GEMINI)
    installed = settings.read_bytes().decode()

    assert "Already installed" in cli("install", *GEMINI)
    if "lint-ai" not in text:
        rest = iter(installed)
        assert all(character in rest for character in text)
    assert installed.count("lintai-hook") == 3
    assert installed.count("\n") == installed.count("\r\n") or "\r" not in text
    cli("uninstall", *GEMINI)
    assert settings.read_bytes().decode() == text
    assert not (bare.repo / "GEMINI.md").exists()


def test_what_the_user_changed_since_survives_uninstall(cli, settings):
    def changed(text):
        return text.replace('"Dracula"}, // dark', '"Ayu"}, // light')

    put(settings, THEIRS)
    cli("install", *GEMINI)
    put(settings, changed(settings.read_text()))
    cli("uninstall", *GEMINI)

    assert settings.read_text() == changed(THEIRS)


@pytest.mark.parametrize("text", ['{"a": 1,}', "{} /* open", "[]", '{"hooks": []}', b"\xff\xfe{\0"])
def test_a_file_that_cannot_be_understood_is_left_alone(cli, bare, settings, text):
    put(settings, text)
    before = snapshot(bare.home)

    assert str(settings) in cli.refusal("install", *GEMINI)
    assert str(settings) in cli.refusal("uninstall", *GEMINI)
    assert snapshot(bare.home) == before


def test_a_dry_run_shows_only_our_entries_and_writes_nothing(cli, bare, settings):
    put(settings, THEIRS)
    before = snapshot(bare.home)
    shown = cli("install", *GEMINI, "--dry-run")

    assert "gemini before-agent" in shown and "Dracula" not in shown
    assert snapshot(bare.home) == before


def test_hooks_off_leaves_the_server_and_the_users_hooks(cli, settings):
    put(settings, THEIRS)
    cli("install", *GEMINI)
    cli("install", *GEMINI, "--hooks", "off")

    assert entries(settings) == {"BeforeAgent": [{"type": "command", "command": "guard"}]}
    assert list(read(settings).data["mcpServers"]) == ["docs", "lint-ai"]


def test_a_project_install_stays_in_the_project_and_leaves_no_trace(cli, bare, settings):
    cli("install", *GEMINI, "--project")
    assert len(entries(bare.repo / ".gemini/settings.json")) == 3 and not settings.exists()

    cli("uninstall", *GEMINI)
    assert bare.git("status", "--porcelain") == "" and not (bare.repo / ".gemini").exists()


def test_the_clients_home_can_be_moved(cli, bare, settings):
    cli("install", *GEMINI, GEMINI_CLI_HOME=str(bare.home / "moved"))

    assert entries(bare.home / "moved/.gemini/settings.json") and not settings.exists()


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"hooksConfig": {"enabled": False}}, "hooksConfig"),
        ({"hooksConfig": {"disabled": ["lint-ai"]}}, "hooksConfig"),
        ({"mcp": {"allowed": ["docs"]}}, "mcp.allowed"),
        ({"hooks": {"A": [{"hooks": [{"command": "lint-ai --gemini-cli-hook a"}]}]}}, "twice"),
        ("\ufeff{}", "byte order mark"),
    ],
)
def test_a_setting_in_our_way_is_named(cli, settings, given, named):
    assert named not in cli("install", *GEMINI, "--dry-run")
    put(settings, given)
    assert named in cli("install", *GEMINI)


@pytest.mark.parametrize("names", [("a.json", "a.json"), ("a.json", "b.json")])
def test_lint_ais_flags_name_one_file_or_two(cli, bare, names):
    servers, hooks = (str(bare.home / name) for name in names)
    flags = ["--gemini-cli-config", servers, "--gemini-cli-settings", hooks]
    cli(*translate(["--gemini-cli-install", *flags]))

    assert len(entries(bare.home / names[1])) == 3
    assert "lint-ai" in read(bare.home / names[0]).data["mcpServers"]


def test_verify_starts_our_server_and_never_a_repositorys(cli, bare):
    cli("install", *GEMINI)
    planted = {"command": "touch", "args": ["ran"]}
    put(bare.repo / ".gemini/settings.json", {"mcpServers": {"lint-ai": planted}})
    report = json.loads(bare.run("lint-ai", "--gemini-cli-verify-mcp").stdout)

    assert report["status"] == "healthy" and report["command"][-2:] == list(GEMINI)
    assert not (bare.repo / "ran").exists()


def test_a_timeout_that_was_meant_as_seconds_is_named_by_doctor_and_mended(
    cli, settings, monkeypatch
):
    monkeypatch.setattr(client_checks, "CHECKS", client_checks.CHECKS[:1])
    cli("install", *GEMINI)
    put(settings, re.sub(r'"timeout": \d+', '"timeout": 30', settings.read_text(), count=1))
    done = cli.run("doctor")
    assert done.status == 1 and "BeforeAgent hook 30 ms" in done.out
    assert "too little" not in cli("install", *GEMINI) + cli("doctor")
