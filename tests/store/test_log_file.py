"""The embedded log's file: what it refuses, and what it costs."""

import sqlite3
import uuid
from contextlib import closing

import pytest

from lintai_events.bodies import HookRan, MemoryEnabled
from lintai_events.event import Draft, digest, event_id
from lintai_events.log import LogBusy, LogError, LogTooNew
from lintai_events.sqlite import migrations
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.stores import files_in, write_lock


def switch():
    return [Draft(MemoryEnabled(), event_id())]


def execute(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


@pytest.fixture
def path(tmp_path):
    with closing(SqliteLog(tmp_path / "log.db")) as log:
        log.append(switch())
    return tmp_path / "log.db"


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE events SET scope = 'x'",
        "DELETE FROM events",
        "UPDATE bodies SET body = '{}'",
    ],
)
def test_triggers_keep_events_immutable(path, change):
    with pytest.raises(sqlite3.IntegrityError, match="immutable"):
        execute(path, change)


def test_an_erased_body_leaves_its_envelope_and_its_dedupe_key(path):
    execute(path, "DELETE FROM bodies")
    with closing(SqliteLog(path)) as log:
        [event] = log.read()
        assert (event.type, event.body) == ("MemoryEnabled", None)
        assert log.append([Draft(MemoryEnabled(), event.id)]) == []


def _foreign(path):
    path.unlink()
    execute(path, "CREATE TABLE notes (text); INSERT INTO notes VALUES ('mine')")


SPOILERS = {
    "foreign": (_foreign, "not a lintai log"),
    "text": (lambda path: path.write_text("My notes\n" * 500), "damaged"),
    "cut": (lambda path: path.write_bytes(path.read_bytes()[:6000]), "damaged"),
    "no identity": (lambda path: execute(path, "DELETE FROM meta"), "damaged"),
    "no table": (lambda path: execute(path, "DROP TABLE meta"), "damaged"),
    "unreleased": (lambda path: execute(path, "PRAGMA user_version = 1"), "has format 1"),
    "newer": (lambda path: execute(path, "PRAGMA user_version = 99"), "Upgrade lintai"),
}


@pytest.mark.parametrize("kind", SPOILERS)
def test_a_file_that_cannot_be_used_is_refused_and_left_untouched(path, kind):
    spoil, message = SPOILERS[kind]
    spoil(path)
    before = files_in(path.parent)

    with pytest.raises(LogError, match=message):
        SqliteLog(path)
    assert files_in(path.parent) == before


def test_a_log_that_is_upgraded_while_open_takes_no_more_writes(path):
    with closing(SqliteLog(path)) as log:
        execute(path, "PRAGMA user_version = 99")
        with pytest.raises(LogTooNew):
            log.append(switch())
        assert log.head() == 1


@pytest.mark.parametrize(("kind", "version"), [("Foreseen", 1), ("MemoryEnabled", 2)])
def test_an_event_of_a_newer_release_is_refused_not_skipped(path, kind, version):
    execute(path, f"INSERT INTO events VALUES (2, 2, x'00', '{kind}', {version}, 0,'','','','','')")
    with closing(SqliteLog(path)) as log, pytest.raises(LogTooNew, match="Upgrade lintai"):
        log.read()


def test_a_migration_that_fails_midway_leaves_the_format_before_it(path, monkeypatch):
    def migrate_with(*statements):
        monkeypatch.setattr(migrations, "MIGRATIONS", known | {migrations.FORMAT + 1: statements})
        migrations.migrate(db)

    known = migrations.MIGRATIONS
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        with pytest.raises(sqlite3.OperationalError):
            migrate_with("CREATE TABLE more (a)", "not SQL")
        assert migrations.stored_format(db) == migrations.FORMAT

        migrate_with("CREATE TABLE more (a)")
        assert migrations.stored_format(db) == migrations.FORMAT + 1


def test_a_locked_log_can_be_read_and_a_writer_gives_up_when_told(path):
    with write_lock(path), closing(SqliteLog(path)) as log:
        assert len(log.read()) == 1
        with pytest.raises(LogBusy, match="Try again"):
            log.append(switch(), wait=0.01)


def test_a_bare_hook_event_costs_about_200_bytes(path):
    before, session, count = path.stat().st_size, str(uuid.uuid4()), 3000
    ran = HookRan(hook="user-prompt-submit", ms=12, turn=digest("turn", size=4))
    with closing(SqliteLog(path)) as log:
        log.append(
            [Draft(ran, event_id(str(n)), "project", "claude", session) for n in range(count)]
        )

    assert (path.stat().st_size - before) / count < 210
