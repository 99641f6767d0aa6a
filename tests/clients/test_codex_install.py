"""What `install` and `uninstall` do to Codex's files."""

import json
import tomllib

import pytest

from lintai.cli.lint_ai_flags import translate
from lintai.clients.codex import trust
from lintai.clients.config_files.json_file import JsonFile
from lintai.clients.wiring import hook_entries
from tests.support.command_line import put, snapshot
from tests.support.machine import SCRIPTS

CODEX = ("--provider", "codex")
THEIRS = """\
# My settings
model   = 'gpt-5.5'  # the good one
notes = '''
[mcp_servers.lint-ai]
'''

[mcp_servers.docs]
command = "docs"
env = { B = "2", A = "1" }

[[hooks.Stop]]
matcher = "a"

[tui]
status_line = [
  "model",  # first
]

[[hooks.Stop]]
matcher = "b"
"""
LAYOUTS = {
    "plain": THEIRS,
    "windows": "\ufeff" + THEIRS.replace("\n", "\r\n"),
    "unended": THEIRS.rstrip(),
    "spaced": THEIRS + "\n\n",
    "empty": "",
    "inline": 'mcp_servers = { docs = { command = "docs" } } # all\nmodel = "m"\n',
    "dotted": 'mcp_servers.docs.command = "docs"\n',
    "parent": '[mcp_servers]\ndocs = { command = "docs" }\n',
}
OLD = 'command = "/old/lintai", args = ["mcp", "--provider", "codex", "--scope", "branch"]'


@pytest.fixture
def config(bare):
    return bare.home / ".codex/config.toml"


@pytest.fixture
def hooks(bare):
    return bare.home / ".codex/hooks.json"


def load(path):
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def test_it_writes_the_server_the_hooks_in_seconds_and_a_block(bare, cli, config, hooks):
    cli(*translate(["--codex-install"]), LINT_AI_HOOK_TIMEOUT_MS="")
    server = load(config)["mcp_servers"]["lint-ai"]
    assert [server["command"], *server["args"]] == [str(SCRIPTS / "lintai"), "mcp", *CODEX]
    assert {"LINT_AI_SCOPE", "XDG_CONFIG_HOME"} <= set(server["env_vars"])
    found = {e: g["hooks"][0] for e, (g,) in json.loads(hooks.read_text())["hooks"].items()}
    assert found["Stop"]["command"] == f"'{SCRIPTS}/lintai-hook' codex stop || true"
    assert found.pop("SessionEnd")["timeout"] == 3
    assert {entry["timeout"] for entry in found.values()} == {5}
    assert "`lint-ai` MCP server" in (bare.repo / "AGENTS.md").read_text()
    assert json.loads(cli(*translate(["--codex-verify-mcp"])))["status"] == "healthy"
    assert cli(*translate(["--codex-statusline"])) == "Lint-AI:OFF | Record:OFF\n"  # Untrusted.


def test_it_names_the_trust_step_and_neither_writes_nor_voids_the_record(bare, cli):
    home = bare.home / "elsewhere"
    assert "Hooks need review" in cli("install", *CODEX, CODEX_HOME=str(home))
    assert load(home / "config.toml").keys() == {"mcp_servers"}
    assert not (bare.home / ".codex").exists()

    record = '\n[hooks.state."hooks.json:stop:0:0"]\ntrusted_hash = "sha256:1"\n'
    put(home / "config.toml", (home / "config.toml").read_text() + record)
    before = snapshot(home)
    assert "nothing changed" in cli("install", *CODEX, CODEX_HOME=str(home))
    assert snapshot(home) == before
    cli("uninstall", *CODEX, CODEX_HOME=str(home))
    assert (home / "config.toml").read_text() == record


@pytest.mark.parametrize("flags", [(), ("--project",)])
def test_the_trust_step_is_named_again_only_if_an_entry_changes(bare, cli, config, hooks, flags):
    cli("install", *CODEX, *flags)
    written = hook_entries.ours(JsonFile(bare.repo / ".codex/hooks.json" if flags else hooks))
    record = '[hooks.state."{}"]\ntrusted_hash = "{}"\n'
    put(config, "".join(record.format(trust.place_of(h), trust.hash_of(h)) for h in written))

    assert "need review" not in cli("install", *CODEX, *flags)
    assert "need review" in cli("install", *CODEX, *flags, LINT_AI_HOOK_TIMEOUT_MS="30000")


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_users_config_comes_back_byte_for_byte(cli, config, layout, edited):
    before = put(config, LAYOUTS[layout]).read_bytes()
    theirs = load(config)
    cli("install", *CODEX)
    now = load(config)
    assert now["mcp_servers"].pop("lint-ai")["args"] == ["mcp", *CODEX]
    assert now == {"mcp_servers": {}} | theirs
    assert layout == "inline" or config.read_bytes().startswith(before)
    assert layout != "windows" or b"\n" not in config.read_bytes().replace(b"\r\n", b"")
    if edited:  # So that the backup is of no use.
        put(config, config.read_bytes().replace(b"docs", b"wiki"))
        before = before.replace(b"docs", b"wiki")
    cli("uninstall", *CODEX)
    assert config.read_bytes() == before


@pytest.mark.parametrize(
    "text",
    [
        f"[mcp_servers]\nlint-ai = {{ {OLD} }}\n",
        f'mcp_servers = {{ "lint-ai" = {{ {OLD} }} }}\n',
        f"mcp_servers.lint-ai = {{ {OLD} }}\n",
        "[mcp_servers]\nlint-ai.command = '/old/lintai'\nlint-ai.args = ['mcp', 'branch']\n",
    ],
)
def test_our_entry_is_renewed_in_whatever_form_it_was_rewritten(cli, config, text):
    put(config, text)
    cli("install", *CODEX)
    (server,) = load(config)["mcp_servers"].values()
    assert (server["command"], server["args"][-1]) == (str(SCRIPTS / "lintai"), "branch")
    assert config.read_text().count("\n") == text.count("\n")
    cli("uninstall", "--all", *CODEX)
    assert not config.exists() or not load(config).get("mcp_servers")


def test_an_upgrade_passes_on_new_settings_beside_the_users_own(cli, config):
    put(config, f'[mcp_servers]\nlint-ai = {{ {OLD}, env_vars = ["MINE", "LINT_AI_SCOPE"] }}\n')
    cli("install", *CODEX)
    named = load(config)["mcp_servers"]["lint-ai"]["env_vars"]
    assert named[:2] == ["MINE", "LINT_AI_SCOPE"]
    assert sorted(named) == sorted({*named, "LINT_AI_STORAGE"})


def test_what_follows_our_table_survives_an_upgrade_and_an_uninstall(cli, config):
    cli("install", *CODEX)
    after = '# About docs\n[mcp_servers.docs]\ncommand = "docs"\n\n# The end\n'
    own = '\n[mcp_servers.lint-ai.env]\nLINT_AI_SCOPE = "branch"\n'
    put(config, config.read_text().replace(str(SCRIPTS), "/old") + after + own)
    cli("install", *CODEX)
    assert config.read_text().endswith(after + own) and "/old" not in config.read_text()
    cli("uninstall", *CODEX)
    assert config.read_text() == after


def test_a_displaced_server_is_put_back_and_its_key_is_not_shown(cli, config):
    key = "sk-" + "proj-" + "aB3dE6gH9j" * 5
    text = f'[mcp_servers.lint-ai]\ncommand = "lint-ai"\nenv.API_KEY = "{key}"\n\n[tui]\na = 1\n'
    put(config, text)
    assert key not in cli("install", *CODEX, "--dry-run")
    assert "Replaced another" in cli("install", *CODEX)
    cli("uninstall", *CODEX)
    assert config.read_text() == text

    cli("install", *CODEX)
    put(config, config.read_text().replace("a = 1", "a = 2"))
    cli("uninstall", *CODEX)
    assert load(config) == tomllib.loads(text.replace("a = 1", "a = 2"))


@pytest.mark.parametrize("text", ["model = \n", "mcp_servers = 3\n", THEIRS.encode("utf-16")])
def test_a_config_that_cannot_be_read_stops_everything(bare, cli, config, text):
    put(config, text)
    before = snapshot(bare.home)
    assert str(config) in cli.refusal("install", *CODEX)
    assert snapshot(bare.home) == before


@pytest.mark.parametrize("flags", [(), ("--project",)])
def test_a_dry_run_writes_nothing_and_an_uninstall_leaves_nothing(bare, cli, flags):
    before = snapshot(bare.repo, times=False)
    assert "+[mcp_servers.lint-ai]" in cli("install", *CODEX, *flags, "--dry-run")
    assert snapshot(bare.repo, times=False) == before
    cli("install", *CODEX, *flags)
    assert (bare.home / ".codex").exists() != bool(flags)
    cli("uninstall", *CODEX, "--purge")
    assert snapshot(bare.repo, times=False) == before
    assert snapshot(bare.home / ".codex") == {}


def test_foreign_hooks_keep_their_places_and_a_move_is_announced(cli, hooks):
    theirs = {"hooks": [{"type": "command", "command": "other"}]}
    put(hooks, {"hooks": {"Stop": [theirs]}})
    assert "trust them again" not in cli("install", *CODEX)
    found = json.loads(hooks.read_text())
    assert found["hooks"]["Stop"][0] == theirs
    found["hooks"]["Stop"].append(theirs)
    put(hooks, found)
    assert "trust them again" in cli("uninstall", *CODEX)
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [theirs, theirs]}}


def test_whatever_keeps_codex_from_using_us_is_named(bare, cli, config, hooks):
    put(config, "features.hooks = false\n")
    put(hooks, {"hooks": {"Stop": [{"hooks": [{"type": "http", "url": "x"}]}]}})
    put(bare.repo / "AGENTS.override.md", "Mine.\n")
    said = cli("install", *CODEX)
    assert all(word in said for word in ("features.hooks", "`http` hook", "AGENTS.override.md"))


@pytest.mark.parametrize(
    "text", [b"", b"# Rules\n", b"Rules", b"A\r", b"A\r\nB\n", b"\xef\xbb\xbfA\r\n", b"caf\xe9\n\n"]
)
def test_the_instructions_file_gets_one_block_and_comes_back_whole(bare, cli, text):
    agents = put(bare.repo / "AGENTS.md", text)
    cli("install", *CODEX)
    cli("install", *CODEX)
    assert agents.read_bytes().startswith(text)
    assert agents.read_bytes().count(b"## Project memory") == 1
    cli("uninstall", *CODEX)
    assert agents.read_bytes() == text


def test_a_block_that_the_user_has_changed_is_kept_unless_forced(bare, cli):
    cli("install", *CODEX)
    agents = bare.repo / "AGENTS.md"
    ours = agents.read_text()
    put(agents, mine := ours.replace("## Project memory", "## Mine") + "More.\n")
    assert "Kept lintai's block" in cli("install", *CODEX)
    assert "Kept lintai's block" in cli("uninstall", *CODEX)
    assert agents.read_text() == mine
    cli(*translate(["--codex-install", "--codex-force-skill"]))
    assert agents.read_text() == ours + "More.\n"


@pytest.mark.parametrize("where", [".codex/config.toml", "shop/.codex/config.toml"])
def test_no_instructions_file_is_made_that_would_hide_the_users_fallback(bare, cli, where):
    put(bare.home / where, 'project_doc_fallback_filenames = ["TEAM.md", "CLAUDE.md"]\n')
    theirs = put(bare.repo / "CLAUDE.md", "Never push.\n")
    assert "stop reading CLAUDE.md" in cli("install", *CODEX)
    assert not (bare.repo / "AGENTS.md").exists() and theirs.read_text() == "Never push.\n"
    theirs.unlink()
    cli("install", *CODEX)
    assert (bare.repo / "AGENTS.md").exists()


def test_a_path_with_a_backslash_a_quote_and_an_accent_comes_back_and_runs(
    bare, cli, config, hooks, monkeypatch
):
    (folder := bare.home / "Jo O'Neil é\\Users\\new").mkdir()
    for name in ("lintai", "lintai-hook"):
        (folder / name).symlink_to(SCRIPTS / name)
    with monkeypatch.context() as moved:
        moved.setattr("sysconfig.get_path", lambda _name: str(folder))
        cli("install", *CODEX)
        assert "nothing changed" in cli("install", *CODEX)
    cli("remember", "Money is kept as integer cents.")

    assert load(config)["mcp_servers"]["lint-ai"]["command"] == str(folder / "lintai")
    command = json.loads(hooks.read_text())["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    payload = json.dumps({"session_id": "s", "cwd": str(bare.repo), "source": "startup"})
    assert "Neil é" in command
    assert "integer cents" in bare.run("sh", "-c", command, stdin=payload).stdout
