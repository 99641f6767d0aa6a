"""A log that is gone or damaged is reported, and `lintai restore` brings it back."""

import shutil
import subprocess

import pytest

from lintai.setup.doctor import client_checks
from lintai_events.shared.outbox import Outbox
from tests.support.copies import copy_of, notice, rows
from tests.support.patched import kill_at
from tests.support.server import ask_listener, eventually
from tests.support.stores import DECISION, QUESTION, captured, fill, holders, opened, turn_draft

LANTERNS = "Lanterns are polished on Fridays."


def contents(cli):
    return sorted(memory["preview"] for memory in cli.json("list")["memories"])


def lose_log(machine):
    (machine.store / "log.db").unlink()


def test_a_deleted_log_comes_back_row_for_row_with_its_switches(machine, cli, talk):
    talk().turn(DECISION, "Understood.")
    cli("record", "start")
    cli("disable", "--provider", "codex")
    before = rows(machine.store / "log.db")
    lose_log(machine)

    assert all("`lintai restore`" in cli.refusal(*c) for c in (["list"], ["remember", LANTERNS]))
    assert cli.json("restore", "--dry-run")["restored"] == len(before[1])
    assert not (machine.store / "log.db").exists()
    assert f"Restored {len(before[1])} events" in machine.lintai("restore").stdout
    assert rows(machine.store / "log.db") == before
    assert cli.json("record", "status")["status_line"] == "Lint-AI:ON | Record:ON"
    assert cli.json("status", "--provider", "codex")["memory_enabled"] is False
    assert "integer cents" in talk().ask(QUESTION)
    assert "the store has all" in cli.refusal("restore")


def test_a_log_that_was_put_back_to_an_earlier_state_gets_the_rest_from_its_copy(bare, cli):
    cli("remember", DECISION)
    cli("remember", "The merger is called zanzibar.")
    earlier = (bare.store / "log.db").read_bytes()
    cli("remember", LANTERNS)
    cli("forget", "--matching", "zanzibar", "--yes")
    (bare.store / "log.db").write_bytes(earlier)
    cli("remember", "Invoices go out monthly.")

    assert contents(cli) == ["Invoices go out monthly.", LANTERNS, DECISION]
    assert rows(copy_of(bare)) == rows(bare.store / "log.db")
    assert not holders(bare.repo, "zanzibar")


def test_a_running_server_goes_on_with_the_restored_log(machine, cli, talk, serve):
    fill(machine, 0)
    serve().listening()
    assert "integer cents" in ask_listener(talk(), "user-prompt-submit", prompt=QUESTION)
    lose_log(machine)
    cli("restore")
    going = talk()
    going.write(LANTERNS, "Noted.")
    ask_listener(going, "stop")

    assert captured(machine) == [DECISION, LANTERNS]
    eventually(lambda: b"Fridays" in copy_of(machine).read_bytes())


@pytest.mark.parametrize("point", ["os.fsync", "os.replace"])
def test_a_killed_restore_loses_nothing(bare, cli, point):
    cli("remember", DECISION)
    (bare.store / "log.db").write_bytes(b"junk" * 2000)
    kill_at(bare, point, "restore")
    cli("restore")
    assert contents(cli) == [DECISION] and not list(bare.store.glob("log.db.new*"))


def test_what_was_owed_to_a_shared_log_is_still_owed(bare, cli):
    cli("install")
    with opened(bare) as store:
        Outbox(store.local_log, "project:shop").append([turn_draft(DECISION)], 5)
    lose_log(bare)
    cli("restore")
    with opened(bare) as store:
        unsent = Outbox(store.local_log, "project:shop").unsent(9, 5)
    assert [event.body.request for event in unsent] == [DECISION]


SPOILERS = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "header": lambda content: b"junk" * 25 + content[100:],
    "body": lambda content: content.replace(b'"request":"We decided', b'"request"?"We decided'),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_a_damaged_log_is_reported_and_kept_and_its_copy_takes_over(
    bare, cli, talk, monkeypatch, kind
):
    monkeypatch.setattr(client_checks, "CHECKS", [])  # They start processes, and take seconds.
    cli("install")
    fill(bare, 60)
    log, sound = bare.store / "log.db", rows(bare.store / "log.db")
    log.write_bytes(spoilt := SPOILERS[kind](log.read_bytes()))
    shutil.rmtree(bare.store / "projections")

    going = talk()
    assert [bool(notice(going)) for _ in range(3)] == [False, True, False]
    for command in ("status", "rebuild"):
        assert "Run `lintai restore`" in cli.refusal(command)
    assert "Run `lintai restore`" in cli.run("doctor", "--json").out
    assert log.read_bytes() == spoilt

    done = cli.run("restore")
    [kept] = bare.store.glob("damaged-log-*/log.db")
    assert str(kept.parent) in done.err and kept.read_bytes() == spoilt
    assert rows(log) == sound and "integer cents" in talk().ask(QUESTION)
    cli("uninstall", "--purge")
    assert not bare.store.exists()


def test_a_damaged_log_without_a_copy_stays_where_it_is(bare, cli):
    cli("remember", DECISION)
    copy_of(bare).unlink()
    (bare.store / "log.db").write_bytes(b"junk" * 2000)
    assert ".recover" in cli.refusal("restore")
    assert (bare.store / "log.db").read_bytes() == b"junk" * 2000


def test_a_damaged_copy_is_named_and_makes_no_log(bare, cli):
    cli("remember", DECISION)
    lose_log(bare)
    copy = copy_of(bare)
    copy.write_bytes(copy.read_bytes()[:9000])
    assert f"{copy} is damaged" in cli.refusal("restore")
    assert not (bare.store / "log.db").exists()


def test_restore_says_what_it_waits_for_while_stdin_stays_open(bare, cli):
    cli("remember", DECISION)
    lose_log(bare)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["lintai", "restore"], cwd=bare.repo, env=bare.env, **pipes) as process:
        assert b"</dev/null" in process.stderr.readline()
        assert b"Restored" in process.communicate()[0]
