"""What the PostgreSQL form adds to the log's contract: order, migrations, timeouts, refusals."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import psycopg
import pytest

from lintai_events.log import LogAway, LogBusy, LogError, LogTooNew
from lintai_events.postgres import pool, schema
from lintai_events.postgres.postgres_log import PostgresLog
from tests.support.postgres import ask, forget, note, notes, rows_of

pytestmark = pytest.mark.postgres

WRITER = """
import sys
from lintai_events.bodies import DocumentAdded
from lintai_events.event import Draft, event_id
from lintai_events.postgres.postgres_log import PostgresLog
log = PostgresLog(sys.argv[1], "log", "0a")
for number in range(150):
    log.append([Draft(DocumentAdded(at=1, content=f"{sys.argv[2]} {number}"), event_id())])
"""


@pytest.fixture
def log(database):
    with closing(PostgresLog(database, "log", "0a")) as made:
        yield made


def test_a_follower_misses_nothing_while_four_processes_append(bare, database, log):
    seen = []
    with ThreadPoolExecutor(4) as threads:
        runs = [threads.submit(bare.run, sys.executable, "-c", WRITER, database, n) for n in "abcd"]
        while not all(run.done() for run in runs) or len(seen) < log.head():
            seen += log.follow(seen[-1].position if seen else 0, 50).events
    assert [run.result().stderr for run in runs] == [""] * 4
    assert [event.position for event in seen] == list(range(1, 601))
    assert len({event.body.content for event in seen}) == 600


def test_an_open_append_holds_back_later_ones_of_its_log_alone(database, log):
    log.append([note("a")])
    with psycopg.connect(database) as slow:
        empty = "SELECT lintai.append(%s, 'log', '0b', 0, 1000, false, '', NULL, '[]')"
        slow.execute(empty, [schema.FORMAT])
        with pytest.raises(LogBusy, match="Try again"):
            log.append([note("b")], wait=0.05)
        assert PostgresLog(database, "other", "0a").append([note("b")], wait=0.05)
        assert notes(log) == ["a"]
    assert log.append([note("b")])


def test_the_servers_defaults_do_not_weaken_a_commit(cluster, database):
    name = database.rpartition("/")[2]
    for setting in ("synchronous_commit = off", "default_transaction_isolation = 'serializable'"):
        cluster.ask(f"ALTER DATABASE {name} SET {setting}")
    with pool.pool_for(database).connection() as db:
        assert db.execute("SHOW synchronous_commit").fetchone() == ("on",)
        assert db.execute("SHOW transaction_isolation").fetchone() == ("read committed",)


def test_nodes_that_start_together_apply_a_new_migration_once(cluster, database, log, monkeypatch):
    log.append([note("a")])
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, "CREATE TABLE lintai.more ()"))
    together = Barrier(6)

    def start(_):
        with psycopg.connect(database, autocommit=True) as db:
            schema.stored_format(db)
            together.wait()
            schema.migrate(db)

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(start, range(6)))
    assert ask(cluster, database, "TABLE lintai.format") == [(schema.FORMAT + 1,)]


def test_a_newer_format_is_refused_by_open_and_by_new_connections(cluster, database, log):
    log.append([note("a")])
    for attempt in (lambda: log.append([note("b")]), lambda: log.follow(0, 1)):
        ask(cluster, database, f"UPDATE lintai.format SET number = {schema.FORMAT}")
        assert notes(log) == ["a"]
        ask(cluster, database, "UPDATE lintai.format SET number = 99")
        with pytest.raises(LogTooNew, match="Upgrade lintai"):
            attempt()
    log.close()
    with pytest.raises(LogTooNew):
        log.head()


def test_a_role_needs_only_a_schema_of_its_own(cluster, database):
    role = f"role_{cluster.password[:4]}{database[-6:]}"
    cluster.ask(f"CREATE ROLE {role} LOGIN PASSWORD '{cluster.password}'")
    log = PostgresLog(database.replace("//lintai:", f"//{role}:"), "log", "0a")
    with pytest.raises(LogAway, match="permission denied"):
        log.head()
    ask(cluster, database, f"CREATE SCHEMA lintai AUTHORIZATION {role}")
    assert log.append([note("a")])


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE lintai.events SET scope = 'x'",
        "DELETE FROM lintai.events",
        "TRUNCATE lintai.events",
        "UPDATE lintai.bodies SET body = '{}'",
    ],
)
def test_triggers_keep_events_immutable(cluster, database, log, change):
    log.append([note("a")])
    with pytest.raises(psycopg.Error, match="immutable"):
        ask(cluster, database, change)


def test_erasure_takes_the_row(cluster, database, log):
    log.append([note("harbour"), note("river"), forget("harbour")])
    held = rows_of(cluster, database)
    assert ("harbour" in held, "river" in held) == (False, True)


@pytest.mark.parametrize(
    ("kind", "provider", "error"),
    [("Foreseen", "", "Upgrade lintai"), ("Pinned", "../out", "damaged")],
)
def test_an_event_that_cannot_be_used_is_refused_not_skipped(
    cluster, database, log, kind, provider, error
):
    log.append([note("a")])
    row = f"2, 2, 0, 1, 1, '{'0' * 32}', '{kind}', '', 'project', '{provider}', '', ''"
    ask(cluster, database, f"INSERT INTO lintai.events VALUES ({row})")
    with pytest.raises(LogError, match=error):
        log.follow(0, 10)


def test_a_database_that_cannot_hold_all_text_is_refused(cluster):
    url = cluster.new_database("ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(LogError, match="UTF8"):
        PostgresLog(url, "log", "0a").head()


def test_a_silent_server_is_given_up_on_whether_connected_or_not(line, monkeypatch):
    log = PostgresLog(line.url, "log", "0a")
    log.append([note("a")])
    line.set("mute")
    with monkeypatch.context() as patch:
        patch.setattr(pool, "SILENCE_SECONDS", 0.2)
        for _ in ("connected", "not"):
            with pytest.raises(LogAway, match="does not answer"):
                log.head()
    line.set("open")
    assert notes(log) == ["a"]


def test_a_long_append_does_not_pass_for_silence(cluster, database, log, monkeypatch):
    log.head()
    ask(
        cluster,
        database,
        """CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN PERFORM pg_sleep(0.001); RETURN new; END $$;
        CREATE TRIGGER slow BEFORE INSERT ON lintai.events FOR EACH ROW EXECUTE FUNCTION slow()""",
    )
    monkeypatch.setattr(pool, "SILENCE_SECONDS", 2.0)
    assert len(log.append([note(str(number)) for number in range(2200)])) == 2200


def test_connections_are_kept_and_one_that_the_server_ended_is_replaced(cluster, database, log):
    others = "FROM pg_stat_activity WHERE application_name = 'lintai' AND datname = current_catalog"
    log.head()
    first = ask(cluster, database, f"SELECT pid {others}")
    PostgresLog(database, "other", "0a").append([note("a")])
    assert len(first) == 1
    assert ask(cluster, database, f"SELECT pid {others}") == first

    ask(cluster, database, f"SELECT pg_terminate_backend(pid, 30000) {others}")
    assert log.append([note("a")])


def test_an_append_is_announced_and_a_poll_stands_behind_that(log):
    with closing(log.changes(poll_seconds=3600)) as changes, ThreadPoolExecutor(1) as threads:
        next(changes)
        waiting = threads.submit(next, changes)
        log.append([note("a")])
        assert waiting.result(60) is None
    with closing(log.changes(poll_seconds=0.01)) as changes:
        assert [next(changes), next(changes)] == [None, None]
