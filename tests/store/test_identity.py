"""Settings and consent belong to a store, wherever its folder goes and whatever takes its path."""

import secrets
import shutil

import pytest

from lintai.base.project import find_project
from lintai.store.project_store import Store
from tests.support.conversation import Conversation
from tests.support.stores import DECISION, QUESTION, holders

URL = "postgresql://team@db.invalid/memory"


def values(cli, *keys, **options):
    found = cli.json("config", **options)
    return [found[key]["value"] for key in keys]


@pytest.mark.parametrize("is_set_first", [False, True])
def test_a_project_that_takes_anothers_path_keeps_its_own_settings(bare, cli, is_set_first):
    steps = [("config", "retention", "7d"), ("remember", "Lanterns burn oil.")]
    for step in steps if is_set_first else reversed(steps):
        cli(*step)
    other = bare.new_repo("v2")
    cli("remember", DECISION, cwd=other)
    cli("config", "redact-patterns", "ACME", cwd=other)
    first = bare.repo.rename(bare.home / "v1")
    other.rename(bare.repo)

    assert values(cli, "retention", "redact-patterns") == ["off", ["ACME"]]
    cli("config", "scope", "mine")
    assert values(cli, "retention", "scope", "redact-patterns") == ["off", "mine", ["ACME"]]
    assert values(cli, "retention", "scope", cwd=first) == ["7d", "project"]


def test_a_new_repository_at_an_old_path_inherits_only_what_stores_less(bare, cli):
    cli("install")
    for setting in (("retention", "7d"), ("redact-patterns", "ACME"), ("storage", URL)):
        cli("config", *setting)
    first = bare.repo.rename(bare.home / "first")
    bare.new_repo("shop")
    keys = "retention", "storage", "redact-patterns"

    assert values(cli, *keys) == ["off", "embedded", ["ACME"]]
    cli("install")
    cli("config", "scope", "mine")
    assert values(cli, *keys) == ["off", "embedded", ["ACME"]]
    assert values(cli, *keys, "scope", cwd=first) == ["7d", URL, ["ACME"], "project"]


@pytest.mark.parametrize("top", ["", "Documents"])
def test_a_note_in_a_folder_outside_git_is_no_consent_for_the_folders_below(bare, cli, top):
    (below := bare.home / top / "taxes").mkdir(parents=True)
    cli("remember", DECISION, cwd=below.parent)
    chat = Conversation(bare, cwd=below).turn("My landlord is called Okonkwo.", "Noted.")

    assert chat.ask(QUESTION) == "" and not holders(below.parent / ".lint-ai", "Okonkwo")
    assert cli.found(QUESTION, cwd=below.parent)

    cli("import", cwd=below.parent)
    below.rmdir()
    cli("import", cwd=below.parent)
    assert not holders(below.parent / ".lint-ai", "Okonkwo")


def test_only_install_takes_in_the_folders_below(bare, cli):
    (below := bare.home / "Documents/taxes").mkdir(parents=True)
    (below.parent / ".lint-ai").mkdir()
    cli("remember", DECISION, cwd=below.parent)
    Conversation(bare, cwd=below).turn("My landlord is called Okonkwo.", "Noted.")
    assert not cli.found("Okonkwo", cwd=below.parent)

    cli("install", cwd=below.parent)
    cli("import", cwd=below.parent)
    assert cli.found("Okonkwo", cwd=below)


@pytest.mark.parametrize("provider", ["claude", "codex", "gemini"])
def test_an_install_that_left_no_mark_in_the_store_is_known_by_its_files(bare, cli, provider):
    (below := bare.home / "notes/deep").mkdir(parents=True)
    cli("install", "--provider", provider, cwd=below.parent)
    cli("remember", DECISION, cwd=below.parent)
    (below.parent / ".lint-ai/with-subfolders").unlink()
    assert cli.found(QUESTION, cwd=below)


def test_a_home_that_is_a_repository_imports_nothing_from_below(bare, cli):
    bare.git("init", "-q", cwd=bare.home)
    (below := bare.home / "taxes").mkdir()
    Conversation(bare, cwd=below).turn("My landlord is called Okonkwo.", "Noted.")
    cli("remember", DECISION, cwd=bare.home)
    cli("import", cwd=bare.home)
    assert not cli.found("Okonkwo", cwd=bare.home)


@pytest.mark.parametrize("scope", ["project", "mine"])
@pytest.mark.parametrize("is_set_in_copy", [False, True])
def test_a_setting_never_passes_between_a_folder_and_its_copy(bare, cli, scope, is_set_in_copy):
    cli("remember", DECISION)
    if scope != "project":
        cli("config", "scope", scope)
    copy = shutil.copytree(bare.repo, bare.home / "scratch")
    changed, other = (copy, bare.repo) if is_set_in_copy else (bare.repo, copy)
    cli("config", "retention", "1s", cwd=changed)
    assert values(cli, "retention", "scope", cwd=other) == ["off", scope]

    moved = shutil.copytree(changed, bare.home / "moved")  # As a move to another disk does.
    shutil.rmtree(changed)
    assert values(cli, "retention", "scope", cwd=moved) == ["1s", scope]
    assert values(cli, "retention", "scope", cwd=other) == ["off", scope]
    other = other.rename(changed)
    assert values(cli, "retention", "scope", cwd=other) == ["off", scope]
    cli("config", "graph", "true", cwd=other)
    assert values(cli, "retention", "scope", "graph", cwd=other) == ["off", scope, True]
    assert values(cli, "retention", "graph", cwd=moved) == ["1s", False]


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://team:{}@127.0.0.1:1/memory?sslmode=require",
        "postgresql://team@127.0.0.1:1/memory?password={}&sslmode=require",
    ],
)
def test_a_replaced_password_is_kept_nowhere_and_a_copy_keeps_its_database(bare, cli, form):
    def url_of_copy():
        return Store(find_project(copy), env={}).storage.url

    old, new = secrets.token_hex(8), secrets.token_hex(8)
    cli("enable")
    cli("config", "storage", form.format(old))
    copy = shutil.copytree(bare.repo, bare.home / "copy")
    cli("config", "graph", "true")
    assert url_of_copy() == form.format(old)

    cli("config", "storage", form.format(new))
    assert url_of_copy() == form.format(new)
    assert not holders(bare.home, old)

    cli("config", "storage", "embedded")
    assert url_of_copy() == "postgresql://team@127.0.0.1:1/memory?sslmode=require"
    assert not holders(bare.home, new)


def test_settings_stay_with_a_store_that_moves_under_the_git_directory(bare, cli):
    (folder := bare.home / "notes").mkdir()
    cli("remember", DECISION, cwd=folder)
    cli("config", "scope", "mine", cwd=folder)
    bare.git("init", "-q", cwd=folder)
    assert values(cli, "scope", cwd=folder) == ["mine"]


def test_a_store_that_was_left_in_the_home_folder_serves_no_other(bare, cli):
    (bare.home / ".lint-ai").mkdir()
    (below := bare.home / "taxes").mkdir()
    cli("remember", DECISION, cwd=bare.home)
    assert cli.found(QUESTION, cwd=below) == []


def test_below_a_home_that_is_a_repository_each_folder_is_a_project_of_its_own(bare, cli):
    bare.git("init", "-q", cwd=bare.home)
    for name in ("notes/deep", "taxes"):
        (bare.home / name).mkdir(parents=True)
    cli("install", cwd=bare.home / "notes")
    cli("remember", DECISION, cwd=bare.home / "notes")

    assert cli.found(QUESTION, cwd=bare.home / "notes/deep")
    assert Conversation(bare, cwd=bare.home / "taxes").ask(QUESTION) == ""
    assert not (bare.home / ".git/lintai").exists()


def test_a_store_is_still_found_after_git_init_in_the_folder_above(bare, cli):
    (folder := bare.home / "work/notes").mkdir(parents=True)
    cli("remember", DECISION, cwd=folder)
    bare.git("init", "-q", cwd=folder.parent)
    assert cli.found(QUESTION, cwd=folder) and not cli.found(QUESTION, cwd=folder.parent)

    bare.git("add", "--force", ".", cwd=folder)
    assert "tracked by git" in cli.refusal("list", cwd=folder)


def test_a_server_follows_its_project_and_not_the_one_that_takes_its_path(bare, cli, serve):
    cli("remember", DECISION)
    server = serve().shake_hands()
    moved = bare.repo.rename(bare.home / "moved")
    bare.new_repo("shop")
    cli("remember", "Lanterns burn oil.")

    assert server.call("memory.recall", query=QUESTION)["hits"]
    server.call("memory.record_decision", decision="Invoices go out monthly.", rationale="So.")
    assert holders(moved, "Invoices") and not holders(bare.repo, "Invoices")
