"""Settings, and the scopes that they choose."""

import shutil
import tomllib

import pytest

from tests.support.command_line import put
from tests.support.processes import OBEYING_MODES


@pytest.fixture
def file(bare):
    return bare.home / ".config/lintai/config.toml"


def scope(cli, **options):
    return tuple(cli.json("config", "scope", **options)["scope"].values())


def test_each_value_names_its_source(cli):
    assert scope(cli) == ("project", "default")
    cli("config", "scope", "mine", "--user")
    assert scope(cli) == ("mine", "user")
    cli("config", "scope", "branch")
    assert scope(cli) == ("branch", "project")
    assert scope(cli, LINT_AI_SCOPE="x") == ("x", "LINT_AI_SCOPE")
    assert "overrides" in cli.run("config", "scope", "y", LINT_AI_SCOPE="x").err
    cli("config", "scope", "--unset")
    assert scope(cli) == ("mine", "user")
    assert cli.json("config", LINT_AI_HOOK_TIMEOUT_MS="5")["hook-timeout-ms"]["value"] == 100


@pytest.mark.parametrize(
    "text",
    [
        '# Mine.\nscope = "a"  # Why.\n\n[projects."/other"]\n# Theirs.\nscope = "b"\n',
        '# Mine.\r\nscope = "a"\r\n',
        'scope = "a"\reverywhere = false\r',
        '# Mine.\nprojects = { "/other" = { scope = "b" } }',
        'projects."/other".scope = "b" # Mine.',
    ],
)
def test_comments_and_other_settings_are_kept(cli, file, text):
    put(file, text)
    cli("config", "redact-patterns", r"ACME-\d+", "it's")
    cli("config", "everywhere", "true")
    written = file.read_bytes().decode()
    assert all(row.partition("#")[2] in written for row in text.split("\n"))
    assert written.count("\r") in (0, written.count("\n"))
    other = tomllib.loads(text.replace("\r", "\n")).get("projects", {}).get("/other")
    assert tomllib.loads(written)["projects"].get("/other") == other
    found = cli.json("config")
    assert found["redact-patterns"] == {"value": [r"ACME-\d+", "it's"], "source": "project"}
    assert found["everywhere"] == {"value": True, "source": "user"}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("scop", "x"), "no setting 'scop'"),
        (("scope", "a", "b"), "one value"),
        (("scope", ""), "printable"),
        (("everywhere", "maybe"), "`true` or `false`"),
        (("redact-patterns", "("), "regular expression"),
        (("exclude-paths", "\udcff"), "not a valid value for exclude-paths"),
        (("hook-timeout-ms", "5"), "LINT_AI_HOOK_TIMEOUT_MS"),
        (("--unset",), "name"),
        (("scope", "x", "--unset"), "no value"),
    ],
)
def test_a_bad_value_is_refused_and_not_written(cli, file, words, cause):
    assert cause in cli.refusal("config", *words)
    assert not file.exists()


@pytest.mark.parametrize("text", ["scope = ", "scpoe = 'a'", "scope = 5"])
@pytest.mark.parametrize("command", ["config", "install", "status"])
def test_a_broken_file_is_named(cli, file, text, command):
    put(file, text)
    assert str(file) in cli.refusal(command)


def test_a_path_with_a_backslash_and_quotes_round_trips(cli, bare):
    odd = bare.new_repo("""C:\\Jo O'Neil "é".x""")
    cli("config", "scope", "odd", cwd=odd)
    assert scope(cli, cwd=odd) == ("odd", "project") and scope(cli) == ("project", "default")


def test_a_path_that_toml_cannot_hold_is_refused(cli, bare):
    (odd := bare.home / "a\x01b").mkdir()
    assert "--user" in cli.refusal("config", "scope", "odd", cwd=odd)


@pytest.mark.parametrize("written", ["~/shop", "{home}/shop/", "{home}/link"])
def test_a_table_is_found_however_its_path_was_typed(cli, bare, file, written):
    cli("enable")
    (bare.home / "link").symlink_to(bare.repo)
    put(file, f'[projects."{written.format(home=bare.home)}"]\nscope = "mine"\n')
    assert scope(cli) == ("mine", "project")
    assert scope(cli, cwd=bare.new_repo("other")) == ("project", "default")
    cli("config", "retention", "1y")
    [table] = tomllib.loads(file.read_text())["projects"].values()
    assert table.pop("store") and table == {"scope": "mine", "retention": "1y"}


@pytest.mark.parametrize("barrier", ["file", "folder", "link"])
def test_settings_that_cannot_be_read_do_not_pass_for_none(machine, file, barrier):
    put(file, 'redact-patterns = ["ACME"]')
    if barrier == "link":
        file.unlink()
        file.symlink_to("moved.toml")
    else:
        (file if barrier == "file" else file.parent).chmod(0)
    done = machine.run(*OBEYING_MODES, "lintai", "remember", "ACME is a secret.", check=False)
    file.parent.chmod(0o700)
    assert done.returncode == 1 and str(file.parent) in done.stderr and "TOML" not in done.stderr
    assert b"ACME" not in machine.stored_bytes()


def test_settings_follow_a_moved_folder(cli, bare):
    cli("enable")
    cli("config", "scope", "mine")
    moved = bare.repo.rename(bare.home / "moved")
    assert scope(cli, cwd=moved) == ("mine", "project")
    cli("config", "scope", "--unset", cwd=moved)
    assert scope(cli, cwd=moved) == ("project", "default")


def test_a_copied_folder_starts_with_the_originals_settings_and_never_edits_them(cli, bare):
    cli("enable")
    cli("config", "scope", "mine")
    cli("config", "redact-patterns", "ACME")
    copy = shutil.copytree(bare.repo, bare.home / "copy")
    cli("config", "scope", "other", cwd=copy)
    assert scope(cli) == ("mine", "project") and scope(cli, cwd=copy) == ("other", "project")
    assert cli.json("config", cwd=copy)["redact-patterns"]["value"] == ["ACME"]


def test_no_read_crosses_a_scope(cli):
    scopes = ("project", "branch", "team", "name:project")
    ids = {s: cli.json("remember", f"Cents in {s}", LINT_AI_SCOPE=s)["id"] for s in scopes}
    for name, id in ids.items():
        env = {"LINT_AI_SCOPE": name}
        assert cli.found("cents", **env) == [f"Cents in {name}"]
        assert [m["id"] for m in cli.json("list", **env)["memories"]] == [id]
        assert cli.json("status", **env)["memories"] == 1
        for view in ("events", "source-documents", "records"):
            shown = cli("inspect", "--inspect-view", view, **env)
            assert {s for s in scopes if f"Cents in {s}" in shown} == {name}
        for other in set(ids.values()) - {id}:
            assert "not found" in cli.refusal("show", other, **env)


def test_project_memory_crosses_branches_and_branch_memory_does_not(cli, bare):
    cli("remember", "Cents for all.")
    cli("remember", "Cents on main.", LINT_AI_SCOPE="branch")
    bare.git("switch", "-qc", "feature")
    assert cli.found("cents") == cli.found("cents", LINT_AI_SCOPE="Project") == ["Cents for all."]
    assert cli.found("cents", LINT_AI_SCOPE="branch") == []
    bare.git("switch", "-q", "main")
    assert cli.found("cents", LINT_AI_SCOPE="branch") == ["Cents on main."]


def test_ssh_and_https_remotes_give_one_branch_scope(cli, bare):
    def scope_with(url):
        bare.git("config", "remote.origin.url", url)
        return cli.json("status", LINT_AI_SCOPE="branch")["scope"]

    same = [
        "git@example.com:acme/shop.git",
        "ssh://git@example.com:22/acme/shop",
        "https://dev@Example.com/acme/shop.git/",
    ]
    (only,) = set(map(scope_with, same))
    assert only != scope_with("git@example.com:acme/other.git")


def test_everywhere_stays_until_the_last_client_is_uninstalled(cli, bare):
    cli("install", "--everywhere")
    cli("install", "--provider", "codex")
    put(bare.home / ".gemini/settings.json", "{broken")
    cli("uninstall", "--all", "--provider", "codex")
    assert cli.json("config")["everywhere"]["value"] is True
    cli("uninstall", "--all")
    assert cli.json("config")["everywhere"]["value"] is False
