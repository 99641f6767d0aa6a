"""`uninstall` gives back what was there."""

import json

import pytest

from tests.support.command_line import put, snapshot

LAYOUTS = {
    "empty file": "",
    "empty object": "{ }\n",
    "empty sections": '{"hooks": {"Stop": [ ]}, "mcpServers": {}, "statusLine": null}',
    "minified": '{"a":1.50,"mcpServers":{"db":{}},"hooks":{"Stop":[{"hooks":[]}]}}',
    "windows": '\ufeff{\r\n\t"name": "Jos\\u00e9 é \\ud83d"\r\n}\r\n',
    "by hand": '\n{ "a" : [1,\n      2],\n\n  "b":{"c":  1e3} }\n\n',
}


def users_files(bare):
    return snapshot(bare.home, times=False, without=[".local", ".config"])


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_each_layout_comes_back_byte_for_byte(cli, bare, settings, servers, text):
    put(settings, text)
    put(servers, text)
    before = users_files(bare)
    cli("install")
    assert "statusline" in json.loads(settings.read_bytes())["statusLine"]["command"]
    cli("uninstall", "--purge")
    assert users_files(bare) == before


def test_a_windows_file_keeps_its_mark_line_ends_and_tabs(cli, settings):
    put(settings, LAYOUTS["windows"])
    cli("install")
    written = settings.read_bytes().decode()
    assert written.startswith(LAYOUTS["windows"].removesuffix("\r\n}\r\n") + ',\r\n\t"hooks"')
    assert "\n" not in written.replace("\r\n", "")


@pytest.mark.parametrize("flags", [(), ("--project",), ("--everywhere",)])
def test_files_and_folders_that_it_made_are_removed(cli, bare, settings, flags):
    settings.parent.mkdir()
    before = users_files(bare)
    cli("install", *flags)
    cli("uninstall", "--all", "--purge")
    assert users_files(bare) == before
    assert not (bare.home / ".config/lintai/config.toml").exists()


def test_what_the_user_changed_since_stays(cli, settings):
    put(settings, {"model": "opus", "hooks": {}})
    cli("install")
    put(settings, json.dumps(json.loads(settings.read_text()) | {"env": {}}, indent=4))
    cli("uninstall")
    assert settings.read_text() == json.dumps({"model": "opus", "hooks": {}, "env": {}}, indent=4)


def test_a_hook_that_the_user_has_deleted_does_not_return(cli, settings):
    put(settings, {"hooks": {"Stop": [{"hooks": [{"command": "other-tool"}]}]}})
    cli("install")
    changed = json.loads(settings.read_text())
    del changed["hooks"]["Stop"][0]
    put(settings, changed)
    cli("uninstall")
    assert json.loads(settings.read_text()) == {}


def test_another_programs_server_of_our_name_gets_its_place_back(cli, servers):
    theirs = {"lint-ai": {"command": "/opt/lint-ai", "args": ["--claude-code-serve"]}}
    put(servers, {"mcpServers": theirs})
    assert "another `lint-ai` server" in cli("install")
    put(servers, json.loads(servers.read_text()) | {"numStartups": 3})
    cli("uninstall")
    assert json.loads(servers.read_text()) == {"mcpServers": theirs, "numStartups": 3}
    assert "no lintai entries" in cli("uninstall")


def test_memory_stays_unless_purged_and_other_programs_files_stay_even_then(cli, bare):
    cli("install")
    cli("remember", "Money is kept as integer cents.")
    theirs = put(bare.views / "claude-memory/index.bin", "theirs")
    assert "--purge" in cli("uninstall")
    assert "Would delete" in cli("uninstall", "--purge", "--dry-run")
    assert cli.found("cents")
    cli("uninstall", "--purge")
    assert b"integer cents" not in bare.stored_bytes() and theirs.exists()


def test_a_project_uninstall_leaves_the_users_own_installation(cli, bare, settings):
    cli("install")
    cli("install", "--project")
    before = settings.read_bytes()
    cli("uninstall", "--project")
    assert settings.read_bytes() == before and not (bare.repo / ".mcp.json").exists()


def test_the_clients_that_still_have_lintai_are_named(cli):
    cli("install")
    cli("install", "--provider", "codex")
    assert "`lintai uninstall --provider codex`" in cli("uninstall")
    assert "still has" not in cli("uninstall", "--provider", "codex")
