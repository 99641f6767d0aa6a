"""What was forgotten, or said while memory was off, stays out of the project's next store."""

import shutil

import pytest

from tests.support.conversation import Conversation
from tests.support.stores import DECISION, captured, files_in, holders, opened

SECRET, PRIVATE = "The merger is called zanzibar.", "My landlord is called Okonkwo."


def reclone(machine, _cli):
    machine.git("clone", "-q", "--bare", machine.repo, origin := machine.home / "origin.git")
    shutil.rmtree(machine.repo)
    machine.git("clone", "-q", origin, machine.repo, cwd=machine.home)
    shutil.rmtree(origin)


def purge(_machine, cli):
    cli("uninstall", "--purge")


@pytest.fixture
def chat(bare, cli):
    """One turn is kept, one is forgotten, and no hook sees the one with memory off."""
    cli("install")
    chat = Conversation(bare)
    chat.write(DECISION, "Understood.")
    chat.write(SECRET, "Noted.")
    cli("import")
    cli("forget", "--matching", "zanzibar", "--yes")
    cli("disable")
    chat.write(PRIVATE, "Noted.")
    return chat


@pytest.mark.parametrize("is_on_again", [False, True])
@pytest.mark.parametrize("lose", [reclone, purge])
def test_both_stay_out_of_each_later_store(bare, cli, chat, lose, is_on_again):
    if is_on_again:
        cli("enable")
    kept = [DECISION]
    for number in range(2):
        lose(bare, cli)
        cli("install")
        kept.append(f"Polish lantern {number}.")
        chat.write(kept[-1], "Polished.")
        cli("import")

        assert captured(bare) == kept
        assert cli.json("record", "status")["status_line"] == "Lint-AI:ON | Record:OFF"


def test_a_new_store_that_has_only_these_still_takes_over_an_exports_key(bare, cli, chat):
    with opened(bare) as store:
        key = store.log.key
    cli("export", "-o", export := bare.home / "export.jsonl")
    purge(bare, cli)
    cli("install")
    cli("restore", export)
    with opened(bare) as store:
        assert store.log.key == key


def test_the_notes_hold_no_text_and_no_path(bare, chat):
    notes = bare.home / ".local/state/lintai/kept-out"
    assert files_in(notes)
    assert not any(holders(notes, text) for text in ("zanzibar", "Okonkwo", "shop"))


def test_a_clone_of_the_same_remote_in_another_folder_keeps_them_out_too(bare, cli):
    other = bare.new_repo("other")
    for repo in (bare.repo, other):
        bare.git("remote", "add", "origin", "git@example.com:acme/shop.git", cwd=repo)
    id = cli.json("remember", SECRET)["id"]
    cli("export", "-o", export := bare.home / "export.jsonl")
    cli("forget", id, "--yes")

    cli("restore", export, cwd=other)
    assert not holders(other, "zanzibar")


def test_they_follow_a_folder_that_moved(bare, cli, chat):
    cli("enable")
    bare.repo = bare.repo.rename(bare.home / "moved")
    cli("remember", "Lanterns are polished on Fridays.")
    reclone(bare, cli)
    cli("import", chat.path)
    assert not holders(bare.repo, "zanzibar") and not holders(bare.repo, "Okonkwo")
    assert captured(bare) == [DECISION]


def test_a_row_that_was_cut_short_costs_no_other(bare, cli, chat):
    for path in (bare.home / ".local/state/lintai/kept-out").iterdir():
        path.write_bytes(path.read_bytes() + b'\n{"type":"Off","prov')
    cli("enable")
    purge(bare, cli)
    cli("import")
    assert captured(bare) == [DECISION]
