"""Writers release the log's lock before the flush, and still nobody sees what a crash can lose."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psycopg
import pytest
from msgspec.structs import replace

from lintai_events.log import LogAway
from lintai_events.postgres import postgres_log
from lintai_events.postgres.postgres_log import PostgresLog
from tests.support.postgres import ask, forget, note, notes
from tests.support.server import eventually

pytestmark = pytest.mark.postgres

READS = {
    "follow": lambda log: log.follow(0, 10),
    "read": lambda log: log.read(),
    "head": lambda log: log.head(),
    "known": lambda log: log.known([note("b").id]),
    "append again": lambda log: log.append([note("b")]),
}


@pytest.fixture
def log(database):
    with closing(PostgresLog(database, "log", "0a", clock=lambda: 7)) as made:
        made.append([note("a")])
        yield made


@contextmanager
def failing_receipts(cluster, database):
    """Ends each append after its first transaction, as if an administrator had cancelled it."""
    refuse = "CREATE TRIGGER fail BEFORE INSERT ON lintai.receipts EXECUTE FUNCTION lintai.refuse()"
    ask(cluster, database, refuse)
    yield
    ask(cluster, database, "DROP TRIGGER fail ON lintai.receipts")


def stored(cluster, database):
    return ask(cluster, database, "SELECT count(*) FROM lintai.events")[0][0]


def test_a_writer_that_waits_for_its_flush_lets_the_next_one_append(cluster, database, log):
    with ThreadPoolExecutor(2) as threads, psycopg.connect(database) as blocker:
        blocker.execute("LOCK lintai.receipts")
        writes = [threads.submit(log.append, [note(text)]) for text in "bc"]
        eventually(lambda: stored(cluster, database) == 3)
        assert not any(write.done() for write in writes)
    assert sorted(write.result()[0].position for write in writes) == [2, 3]


def test_a_follower_neither_gets_nor_waits_for_an_event_that_is_being_flushed(
    cluster, database, log
):
    pause = """CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END $$;
        CREATE TRIGGER pause AFTER INSERT ON lintai.receipts EXECUTE FUNCTION pause()"""
    ask(cluster, database, pause)
    is_paused = "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND objid = 1 AND NOT granted"
    with ThreadPoolExecutor(1) as threads, psycopg.connect(database) as blocker:
        blocker.execute("SELECT pg_advisory_xact_lock(1)")
        threads.submit(log.append, [note("b")])
        eventually(lambda: ask(cluster, database, is_paused))
        assert (stored(cluster, database), len(log.follow(0, 10).events), log.head()) == (2, 1, 1)
    assert notes(log) == ["a", "b"]


@pytest.mark.parametrize("read", READS.values(), ids=READS)
def test_no_call_returns_an_event_that_it_cannot_make_durable(cluster, database, log, read):
    with failing_receipts(cluster, database):
        with pytest.raises(LogAway):
            log.append([note("b")])
        assert stored(cluster, database) == 2
        with pytest.raises(LogAway):
            read(log)


def test_a_read_of_durable_events_writes_nothing(cluster, database, log):
    log.append([note("b"), note("c")])
    with failing_receipts(cluster, database):
        assert len(log.follow(0, 10).events) == 3


def test_a_crash_loses_nothing_that_a_writer_or_a_follower_was_told(cluster, database, log):
    log.append([note("b")])
    cluster.crash()
    cluster.start()
    assert notes(log) == ["a", "b"]

    refuse = """CREATE TRIGGER fail BEFORE INSERT ON lintai.receipts FOR EACH ROW
        WHEN (current_query() LIKE 'CALL%') EXECUTE FUNCTION lintai.refuse()"""
    ask(cluster, database, refuse)
    with pytest.raises(LogAway):
        log.append([note("c")])
    copied = log.follow(2, 10).events
    cluster.crash()
    cluster.start()
    assert [event.body.content for event in copied] == ["c"]
    assert log.read(2) == copied


def test_receipts_do_not_pile_up(cluster, database, log):
    for number in range(100):
        log.append([note(str(number))])
    assert ask(cluster, database, "SELECT count(*) < 70 FROM lintai.receipts") == [(True,)]


def test_one_statement_for_a_batch_gives_the_same_log_as_one_draft_at_a_time(database, monkeypatch):
    def fill(name):
        log = PostgresLog(database, name, "0a", clock=lambda: 7)
        # The ids differ between the logs, because a known id would make the batch not simple.
        a, b, c, d = (note(f"{name} {text} \0 é") for text in "abcd")
        told = log.append([a]) + log.append([b, replace(c, session="s", provider="codex")])
        foreign = replace(told[0], id=d.id, subject=d.subject, body=d.body, node="0b", time=3)
        assert log.merge([foreign]) == 1
        told += log.append([forget(f"{name} e")]) + log.append([note(f"{name} e"), a])
        events = log.read()
        assert told == [*events[:3], events[4]]
        return [replace(e, id="", subject="", project="", body=e.body and 1) for e in events]

    together = fill("together")
    monkeypatch.setattr(postgres_log, "MAX_SIMPLE_DRAFTS", 0)
    assert fill("apart") == together
