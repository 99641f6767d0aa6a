"""`status` says ON only where a hook would run."""

import plistlib

import pytest

from lintai.clients.wiring import managed_settings
from tests.support.command_line import put

ONLY_MANAGED = {"allowManagedHooksOnly": True}
MACOS = "Library/Application Support"
MANAGED = [
    ("claude", "etc/claude-code/managed-settings.json", ONLY_MANAGED),
    ("claude", "etc/claude-code/managed-settings.d/a.json", {"disableAllHooks": True}),
    ("claude", f"{MACOS}/ClaudeCode/managed-settings.json", ONLY_MANAGED),
    (
        "claude",
        "Library/Managed Preferences/com.anthropic.claudecode.plist",
        plistlib.dumps(ONLY_MANAGED),
    ),
    ("codex", "etc/codex/requirements.toml", "allow_managed_hooks_only = true"),
    ("codex", "etc/codex/managed_config.toml", "features.hooks = false"),
    ("gemini", "etc/gemini-cli/settings.json", {"hooksConfig": {"enabled": False}}),
]


@pytest.mark.parametrize(("provider", "name", "content"), MANAGED)
def test_a_managed_setting_is_named(cli, tmp_path, monkeypatch, provider, name, content):
    monkeypatch.setattr(managed_settings, "ROOT", tmp_path)
    monkeypatch.setattr(managed_settings, "IS_MACOS", name.startswith("Library"))
    cli("install", "--provider", provider)
    path = put(tmp_path / name, content)
    said = cli("status", "--provider", provider)
    assert said.startswith("Lint-AI:OFF") and str(path) in said


def test_a_client_without_hooks_or_without_trust_is_off(cli):
    cli("install")
    assert cli.json("status")["hooks_run"]
    assert cli("statusline", "--provider", "codex") == "Lint-AI:OFF | Record:OFF\n"
    cli("install", "--provider", "codex")
    found = cli.json("status", "--provider", "codex")
    assert found["memory_enabled"] and found["status_line"] == "Lint-AI:OFF | Record:OFF"
    assert "not trusted" in found["hook_problems"][0]


@pytest.mark.parametrize("provider", ["copilot", "gemini"])
def test_a_projects_hooks_are_off_until_the_client_trusts_the_folder(bare, cli, provider):
    cli("install", "--provider", provider, "--project")
    found = cli.json("status", "--provider", provider)
    assert found["status_line"].startswith("Lint-AI:OFF")
    assert "does not trust this folder" in found["hook_problems"][0]

    put(bare.home / ".copilot/config.json", {"trustedFolders": [str(bare.repo)]})
    put(bare.home / ".gemini/trustedFolders.json", {str(bare.repo): "TRUST_FOLDER"})
    assert cli.json("status", "--provider", provider)["status_line"].startswith("Lint-AI:ON")
