"""Logs of earlier and later formats, and failures that would otherwise go unseen for days."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from lintai.store import error_log
from lintai_events.sqlite.migrations import FORMAT, MIGRATIONS, stored_format
from tests.support.copies import copy_of, notice, rows
from tests.support.stores import (
    DECISION,
    OBEYING_MODES,
    QUESTION,
    WITHOUT_SPACE,
    captured,
    fill,
    sql,
)

# Opens the log, and is killed before a migration's last statement.
KILLED = """
import os, sqlite3, sys
from lintai_events.sqlite.migrations import migrate
db = sqlite3.connect(sys.argv[1], isolation_level=None)
db.set_trace_callback(lambda sql: "user_version =" in sql and os.kill(os.getpid(), 9))
migrate(db)
"""


def put_back(path, format):
    """Makes the log one that the release of that format would have written."""
    later = path.rename(path.with_name("later"))
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        for statement in (statement for step in MIGRATIONS[:format] for statement in step):
            db.execute(statement)
        db.execute(f"PRAGMA user_version = {format}")
        db.execute("ATTACH ? AS later", (str(later),))
        for table in ("meta", "events", "bodies"):
            db.execute(f"REPLACE INTO {table} SELECT * FROM later.{table}")
    later.unlink()


def format_of(path):
    with closing(sqlite3.connect(path)) as db:
        return stored_format(db)


@pytest.mark.parametrize("format", range(1, FORMAT))
def test_each_earlier_format_reaches_this_one_although_a_migration_is_killed(machine, talk, format):
    fill(machine, 0)
    log, copy = machine.store / "log.db", copy_of(machine)
    for path in (log, copy):
        put_back(path, format)
        assert machine.run(sys.executable, "-c", KILLED, path, check=False).returncode == -9
        assert format_of(path) == format

    assert "integer cents" in talk().ask(QUESTION)
    talk().turn("Polish the lantern.", "Polished.")
    assert captured(machine) == [DECISION, "Polish the lantern."]
    assert (format_of(log), format_of(copy), rows(copy)) == (FORMAT, FORMAT, rows(log))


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
