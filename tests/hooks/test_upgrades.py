"""Killed migrations, later formats, and failures that would otherwise go unseen for days."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from lintai.store import error_log
from lintai_events.sqlite.migrations import FORMAT, stored_format
from tests.support.copies import copy_of, notice
from tests.support.processes import OBEYING_MODES, WITHOUT_SPACE
from tests.support.stores import DECISION, fill, sql

# Opens the log, and is killed before a migration's last statement.
KILLED = """
import os, sqlite3, sys
from lintai_events.sqlite.migrations import migrate
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.set_trace_callback(lambda sql: "user_version =" in sql and os.kill(os.getpid(), 9))
migrate(db)
"""


def format_of(path):
    with closing(sqlite3.connect(path)) as db:
        return stored_format(db)


def test_a_log_whose_first_migration_is_killed_is_made_by_the_next_hook(bare):
    bare.store.mkdir()
    assert bare.run(sys.executable, "-c", KILLED, bare.store / "log.db", check=False).returncode
    bare.hook("notification", {})
    assert format_of(bare.store / "log.db") == FORMAT


@pytest.mark.parametrize("state", ["full", "read-only", "newer"])
def test_repeated_failures_show_in_the_status_and_once_in_each_conversation(machine, talk, state):
    fill(machine, 0)
    prefix = {"full": WITHOUT_SPACE, "read-only": OBEYING_MODES, "newer": ()}[state]
    if state == "read-only":
        machine.run("chmod", "-R", "u-w", machine.store)
    if state == "newer":
        sql(machine, f"PRAGMA user_version = {FORMAT + 1}")
    before = copy_of(machine).read_bytes()
    for going in (talk(), talk()):
        going.write(DECISION, "Understood.")
        first, second, third = (notice(going, "stop", prefix) for _ in range(3))
        assert first == third == ""
        assert ("Upgrade lintai" if state == "newer" else "free space") in second
    machine.run("chmod", "-R", "u+w", machine.store)

    assert copy_of(machine).read_bytes() == before
    status = machine.lintai("status", "--json", check=False)
    if state == "newer":
        assert status.returncode == 1 and "Upgrade lintai" in status.stderr
    else:
        assert json.loads(status.stdout)["faults"][-1]["message"] == error_log.UNWRITTEN


def test_a_copy_of_a_newer_release_is_left_untouched(machine):
    fill(machine, 0)
    with closing(sqlite3.connect(copy_of(machine))) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = copy_of(machine).read_bytes()
    (machine.store / "log.db").unlink()

    assert "Upgrade lintai" in machine.lintai("restore", check=False).stderr
    assert copy_of(machine).read_bytes() == before
