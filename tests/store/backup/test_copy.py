"""The log's copy keeps up, forgets, and is nobody else's."""

import pytest

from lintai.base.project import find_project
from lintai.memory.forgetting import is_pending
from lintai.store import log_copy as module
from lintai.store.project_store import Store
from lintai_events.log import LogUnwritable
from lintai_projections.lock import locked
from tests.support.copies import copy_of, rows
from tests.support.patched import kill_at
from tests.support.processes import OBEYING_MODES
from tests.support.server import ask_listener, eventually
from tests.support.stores import (
    DECISION,
    QUESTION,
    fill,
    holders,
    opened,
    recorded_faults,
    turn_draft,
)

SECRET = "The merger is called zanzibar."


def is_same(machine):
    return rows(copy_of(machine)) == rows(machine.store / "log.db")


def test_every_command_leaves_the_copy_equal_to_the_log(bare, cli):
    id = cli.json("remember", SECRET)["id"]
    for command in (["pin", id], ["disable"], ["record", "start"], ["forget", id, "--yes"]):
        cli(*command)
        assert is_same(bare), command


def test_a_cold_hook_copies_after_a_capture_and_leaves_it_alone_at_a_prompt(machine, talk):
    going = talk().turn(DECISION, "Understood.")
    assert is_same(machine)
    before = copy_of(machine).read_bytes()
    going.start()
    assert "integer cents" in talk().ask(QUESTION)
    assert copy_of(machine).read_bytes() == before


def test_a_server_copies_between_hooks_and_answers_while_the_copy_is_locked(machine, talk, serve):
    fill(machine, 0)
    serve().listening()
    going = talk()
    going.write(SECRET, "Noted.")
    with locked(machine.store / "lock", 10) as held:
        assert held
        ask_listener(going, "stop")
        assert "integer cents" in ask_listener(talk(), "user-prompt-submit", prompt=QUESTION)
        assert "copy.db" not in holders(machine.store, "zanzibar")
    ask_listener(going, "session-end")
    eventually(lambda: "copy.db" in holders(machine.store, "zanzibar"))
    assert recorded_faults(machine) == []


def test_a_long_log_is_copied_in_slices_with_what_was_erased_between_them(bare, cli, monkeypatch):
    id = cli.json("remember", SECRET)["id"]
    fill(bare, 30)
    copy_of(bare).unlink()
    monkeypatch.setattr(module, "BATCH", 7)
    with opened(bare) as store:
        assert not store.copy.follow(store.local_log, deadline=0)
    assert len(rows(copy_of(bare))[1]) == 7 and "copy.db" in holders(bare.store, "zanzibar")
    cli("forget", id, "--yes")
    assert is_same(bare) and not holders(bare.store, "zanzibar")


@pytest.mark.parametrize(
    ("point", "call"),
    [
        ("lintai_events.sqlite.copying.extend", 1),
        ("lintai_events.sqlite.body_erasure.erase", 2),
        ("lintai.store.log_copy.Copy.erase", 1),
        ("lintai_events.sqlite.sqlite_log.SqliteLog.compact", 2),
    ],
)
def test_a_forget_that_is_killed_on_its_way_to_the_copy_is_finished(bare, cli, point, call):
    cli("remember", SECRET)
    fill(bare, 60)
    kill_at(bare, point, "forget", "--matching", "zanzibar", "--yes", call=call)
    assert cli.json("status")["purge_pending"] is False
    assert not holders(bare.repo, "zanzibar") and is_same(bare)


@pytest.mark.parametrize("name", [".lint-ai", ".git/lintai"])
def test_a_purge_reaches_the_copy_of_a_store_that_is_named_as_an_index(bare, cli, name):
    cli("install")
    cli("remember", SECRET)
    cli("forget", "--index", name, "--all-scopes", "--matching", "zanzibar", "--yes")
    assert not holders(bare.repo, "zanzibar")


def test_a_copy_that_cannot_be_written_stops_no_write_but_keeps_a_purge_due(bare, cli):
    cli("remember", SECRET)
    bare.run("chmod", "-R", "a-w", copy_of(bare))

    def lintai(*arguments):
        return bare.run(*OBEYING_MODES, "lintai", *arguments, check=False)

    assert lintai("remember", DECISION).returncode == 0
    assert "behind" in lintai("status").stdout
    refused = lintai("forget", "--matching", "zanzibar", "--yes")
    assert refused.returncode == 1 and "the copy in" in refused.stderr
    with opened(bare) as store:
        assert is_pending(store)
    bare.run("chmod", "-R", "u+w", bare.store)
    cli("status")
    assert not holders(bare.repo, "zanzibar") and is_same(bare)


@pytest.mark.parametrize("content", [b"", b"junk" * 2000])
def test_a_damaged_copy_is_made_again(bare, cli, content):
    cli("remember", SECRET)
    copy_of(bare).write_bytes(content)
    cli("remember", DECISION)
    assert is_same(bare) and cli.json("status")["backup"]["lost"] == []


def test_a_purge_deletes_the_copy(bare, cli):
    cli("remember", SECRET)
    assert f"{bare.store} stays" in cli("uninstall")
    cli("uninstall", "--purge")
    assert not bare.store.exists() and not holders(bare.repo, "zanzibar")


def test_a_process_that_outlives_a_purge_is_refused_its_write(bare, cli):
    cli("remember", SECRET)
    with opened(bare) as store:
        log = store.log
        cli("uninstall", "--purge")
        with pytest.raises(LogUnwritable):
            log.append([turn_draft(DECISION)])
    assert not bare.store.exists()


def test_the_copy_is_private_whatever_the_umask(bare):
    bare.run("sh", "-c", "umask 0 && lintai remember Lanterns.")
    assert [p.stat().st_mode & 0o777 for p in (bare.store, copy_of(bare))] == [0o700, 0o600]


def test_worktrees_share_one_copy(bare, cli):
    bare.git("worktree", "add", "-q", bare.home / "other")
    cli("remember", DECISION, cwd=bare.home / "other")
    assert is_same(bare)


def test_a_replay_makes_no_copy(bare):
    store = Store(find_project(bare.repo), {"LINT_AI_REPLAY": str(bare.repo)})
    store.create()
    store.log.append([turn_draft(DECISION)])
    store.close()
    assert not copy_of(bare).exists()


def test_a_link_in_place_of_the_copy_is_not_written(bare, cli):
    cli("remember", SECRET)
    copy_of(bare).symlink_to(target := copy_of(bare).rename(bare.home / "elsewhere"))
    before = target.read_bytes()

    cli("remember", DECISION)
    assert "symbolic link" in cli.json("status")["backup"]["error"]
    cli("uninstall", "--purge")
    assert target.read_bytes() == before
