"""A store that release 0.1.0 made in `.lint-ai/` moves under the git directory by itself."""

import shutil

import pytest

from lintai.base.locate import holds_log
from tests.support.conversation import Conversation
from tests.support.copies import copy_of, rows
from tests.support.machine import Machine
from tests.support.patched import kill_at
from tests.support.processes import OBEYING_MODES
from tests.support.released import Released, is_acknowledged, needs_release
from tests.support.stores import DECISION, QUESTION, holders

pytestmark = needs_release
LANTERNS = "Lanterns are polished on Fridays."


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return Released(tmp_path_factory.mktemp("released"))


@pytest.fixture(scope="module")
def made(tmp_path_factory, released):
    """A project with a recorded turn, a note, a forgotten note and a switch."""
    machine = Machine(root := tmp_path_factory.mktemp("made"), root)
    machine.env |= released.env(machine)
    machine.lintai("enable")
    Conversation(machine).turn(DECISION, "Understood.")
    for note in (LANTERNS, "The merger is called zanzibar."):
        machine.lintai("remember", note)
    machine.lintai("forget", "--matching", "zanzibar", "--yes")
    machine.lintai("disable", "--provider", "codex")
    assert holders(machine.views, "integer cents")
    return machine.repo


@pytest.fixture
def old(bare, made):
    shutil.rmtree(bare.repo)
    shutil.copytree(made, bare.repo)
    return bare


def assert_moved(machine, before):
    assert rows(machine.store / "log.db") == before
    assert not holds_log(str(machine.views)) and not holders(machine.views, "integer cents")
    assert sorted(path.name for path in machine.store.glob("*.db*") if path.stat().st_size) == [
        "copy.db",
        "log.db",
    ]


def test_it_moves_row_for_row_and_install_brings_its_files_back(old, cli):
    before = rows(old.views / "log.db")
    assert cli.found(QUESTION)
    assert_moved(old, before)
    assert rows(copy_of(old)) == before
    assert cli.json("record", "status")["status_line"] == "Lint-AI:ON | Record:ON"
    assert cli.json("status", "--provider", "codex")["memory_enabled"] is False

    cli("install")
    assert {"events.jsonl"} < set(holders(old.views, "integer cents"))
    assert cli.json("rebuild", "--check")["differences"] == []
    assert cli.json("forget", "--matching", "lanterns", "--yes")["left_in_files"] == []


def test_a_hook_moves_it_and_answers(old):
    assert "integer cents" in Conversation(old).ask(QUESTION)
    assert not holds_log(str(old.views))


@pytest.mark.parametrize(
    ("point", "call"),
    [
        ("os.fsync", 1),  # The new log is a draft.
        ("lintai.store.log_files.delete", 2),  # It is in place, and the old one is not sealed.
        ("lintai.store.relocation._clear", 1),
        ("lintai_projections.files.file_views.remove_all", 1),
        ("os.replace", 2),  # The empty log is a draft.
        ("lintai.store.relocation.merge", 1),
        ("lintai.store.relocation.delete", 7),
        ("lintai_events.sqlite.copying.extend", 1),
    ],
)
def test_a_move_that_is_killed_is_finished_by_the_next_command(old, cli, point, call):
    before = rows(old.views / "log.db")
    kill_at(old, point, "list", call=call)
    assert cli.json("status")["memories"] >= 2
    assert_moved(old, before)


def test_an_old_server_loses_no_write_and_answers_no_hook(old, cli, released):
    server = released.server(old)
    try:
        assert is_acknowledged(server, "Invoices go out monthly.")
        point = "lintai.store.log_files.delete"
        kill_at(old, point, "list", call=2)
        assert is_acknowledged(server, "Refunds take a week.")

        Conversation(old).turn("Coupons expire in May.", "Noted.")
        assert not is_acknowledged(server, "Too late.")
        recall = {"name": "memory.recall", "arguments": {"query": "invoices"}}
        assert "Upgrade lintai" in server.request("tools/call", recall)["content"][0]["text"]

        old.git("clean", "-xdf")  # Now it starts a new log, which is merged too.
        assert is_acknowledged(server, "Gadgets are blue.")
    finally:
        server.discard()
    assert all(cli.found(word) for word in ("invoices", "refunds", "coupons", "gadgets", "cents"))


def test_an_old_log_that_comes_back_from_a_stash_undoes_no_forget(old, cli):
    old.git("stash", "--all")
    cli("forget", "--matching", "lanterns", "--yes")
    old.git("stash", "pop")

    assert not any("Fridays" in found for found in cli.found("lanterns")) and cli.found(QUESTION)
    assert not holders(old.repo, "Fridays")


@pytest.mark.parametrize("harm", ["cleaned", "damaged"])
def test_the_old_copy_stands_in_for_a_log_that_is_gone(old, cli, harm):
    before = rows(old.views / "log.db")
    if harm == "cleaned":
        old.git("clean", "-xdf")
    else:
        (old.views / "log.db").write_bytes(b"junk" * 2000)
    assert cli.found(QUESTION) and rows(old.store / "log.db") == before
    assert ("damaged log" in cli.run("doctor").out) == (harm == "damaged")


def test_a_damaged_log_without_a_copy_stays_where_it_is(old, cli):
    shutil.rmtree(old.store)
    (old.views / "log.db").write_bytes(b"junk" * 2000)
    assert ".recover" in cli.refusal("list")
    assert (old.views / "log.db").read_bytes() == b"junk" * 2000


def test_it_is_read_in_place_while_the_git_directory_is_read_only(old):
    old.run("chmod", "-R", "u-w", ".git")
    assert "integer cents" in old.run(*OBEYING_MODES, "lintai", "search", "cents").stdout
    assert holds_log(str(old.views))


def test_a_purge_deletes_a_store_that_has_not_moved_yet(old, cli):
    cli("uninstall", "--purge")
    assert not old.store.exists() and not old.views.exists()


def test_what_a_move_leaves_behind_is_not_taken_for_a_stray_copy(old, cli):
    answer = cli.json("forget", "--matching", "Lanterns", "--yes")
    assert (answer["removed"], answer["left_in_files"]) == (1, [])
