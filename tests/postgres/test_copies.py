"""Nodes' copies of one log: nothing is lost, skipped or doubled, whatever the database does."""

import random
from contextlib import closing, suppress

import pytest

from lintai_events.bodies import HookRan, MemoryDisabled, Pinned, Unpinned
from lintai_events.event import Draft, digest, event_id
from lintai_events.log import LogAway, LogBusy, LogError
from lintai_events.postgres import pool
from lintai_events.postgres.postgres_log import PostgresLog
from lintai_events.shared import shared_log
from lintai_events.shared.outbox import owed_erasures
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.postgres import ask, forget, note, notes, rows_of

pytestmark = pytest.mark.postgres


def back_up(cluster, url):
    """Returns what puts the database back to how it is now."""
    ask(cluster, url, "DROP TABLE IF EXISTS old_events, old_bodies")
    for table in ("events", "bodies"):
        ask(cluster, url, f"CREATE TABLE old_{table} AS TABLE lintai.{table}")
    return lambda: ask(
        cluster,
        url,
        """SET session_replication_role = replica; TRUNCATE lintai.events, lintai.bodies;
        INSERT INTO lintai.events TABLE old_events; INSERT INTO lintai.bodies TABLE old_bodies""",
    )


def test_only_memories_their_curation_and_their_erasure_leave_the_node(cluster, database, node):
    own = [Draft(body, event_id()) for body in (HookRan(hook="stop"), MemoryDisabled())]
    ada = node("ada")
    ada.append([*own, note("a"), note("old"), forget("old", by_age=True), forget("b")])
    ada.append([Draft(Pinned(), event_id(), subject=digest("a"))])

    sent = ask(cluster, database, "SELECT type FROM lintai.events ORDER BY position")
    assert sent == [("DocumentAdded",), ("Forgotten",), ("Pinned",)]
    assert (ada.head(), ada.outbox.count_unsent()) == (7, 0)


def test_an_append_whose_answer_is_lost_arrives_once(database, node, line, monkeypatch):
    ada = node("ada", line.url, sends_at_once=False)
    ada.sync()
    ada.append([note("a")])
    send = PostgresLog.send

    def unanswered(log, *arguments, **options):
        line.set("deaf")
        return send(log, *arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(LogAway):
        patch.setattr(pool, "SILENCE_SECONDS", 1.0)
        patch.setattr(PostgresLog, "send", unanswered)
        ada.sync()
    assert ada.outbox.count_unsent() == 1
    assert ada.is_backing_off() and not ada.try_sync()

    line.set("open")
    assert ada.sync() and not ada.is_backing_off()
    assert (notes(PostgresLog(database, "log", "")), notes(ada)) == (["a"], ["a"])


def test_what_is_forgotten_before_it_is_sent_never_leaves(cluster, database, node, line):
    ada = node("ada", line.url)
    line.set("cut")
    ada.append([note("harbour")])
    ada.append([forget("harbour")])
    line.set("open")
    ada.sync()

    assert ask(cluster, database, "SELECT type FROM lintai.events") == [("Forgotten",)]


def test_curation_needs_the_database_and_changes_nothing_without_it(node, line):
    ada = node("ada", line.url)
    line.set("cut")
    with pytest.raises(LogAway):
        ada.append([Draft(Pinned(), event_id(), subject="a")])
    assert ada.head() == 0


def test_without_the_setting_a_memory_stays_private_and_an_erasure_does_not(
    cluster, database, node, tmp_path
):
    ada = node("ada")
    ada.append([note("harbour")])
    with closing(SqliteLog(tmp_path / "ada.db")) as embedded:
        embedded.append([note("river"), forget("harbour")])
        assert owed_erasures(embedded) == ["log"]
        ada.sync()
        assert owed_erasures(embedded) == []

    held = rows_of(cluster, database)
    assert ("harbour" in held, "river" in held, ada.outbox.count_private()) == (False, False, 1)


def test_a_file_that_turns_to_another_log_takes_nothing_along(database, node):
    node("bob").append([note("theirs")])
    node("ada").sync()
    node("ada", sends_at_once=False).append([note("unsent")])
    node("ada", log="other").append([note("new")])

    assert notes(PostgresLog(database, "other", "")) == ["new"]


def test_what_a_restored_backup_lacks_comes_back_and_what_was_erased_goes_again(
    cluster, database, node
):
    ada, bob = node("ada"), node("bob")
    ada.append([note("harbour")])
    restore = back_up(cluster, database)
    ada.append([note("a"), forget("harbour")])
    bob.sync()
    restore()
    node("new").append([note("b"), note("c"), note("d")])  # They take the lost positions.

    assert not bob.is_current()
    for copy in (bob, node("new"), ada):
        copy.sync()
        assert sorted(notes(copy)) == ["a", "b", "c", "d"]
    assert "harbour" not in rows_of(cluster, database)


def test_a_database_that_was_made_anew_is_not_filled_unasked(cluster, database, node):
    ada, api = node("ada"), node("api", log="users", is_strict=True)
    ada.append([note("a")])
    api.append([note("b")])
    ask(cluster, database, "DROP SCHEMA lintai CASCADE")
    ada.try_sync()
    ada.append([note("c")])

    assert (notes(PostgresLog(database, "log", "")), notes(ada)) == (["c"], ["a", "c"])
    for _ in range(2):
        with pytest.raises(LogError, match="Use an empty folder"):
            api.sync()


def test_a_copy_fills_another_database_when_it_is_asked_to(cluster, node):
    node("ada").append([note("a")])
    moved = node("ada", url := cluster.new_database())
    assert [moved.merge(moved.read()) for _ in range(2)] == [1, 0]
    assert (notes(PostgresLog(url, "log", "")), moved.outbox.count_private()) == (["a"], 0)


def test_what_was_erased_does_not_come_back_in_another_database(cluster, node):
    ada, bob, url = node("ada"), node("bob"), cluster.new_database()
    ada.append([note("harbour")])
    bob.sync()
    ada.append([forget("harbour")])
    node("bob", url).merge(bob.read())
    assert "harbour" in rows_of(cluster, url)

    node("ada", url).sync()
    assert "harbour" not in rows_of(cluster, url)


def test_a_log_that_was_left_is_owed_only_the_erasure_of_what_it_has(node, tmp_path):
    node("ada").append([note("shared")])
    with closing(SqliteLog(tmp_path / "ada.db")) as embedded:
        embedded.append([note("private"), forget("private")])
        assert owed_erasures(embedded) == []
        embedded.append([forget("shared")])
        assert owed_erasures(embedded) == ["log"]


def test_a_newer_releases_fields_are_copied_and_sent_again(cluster, database, node, tmp_path):
    node("newer").sync()
    restore = back_up(cluster, database)
    node("newer").append([note("a")])
    text = '{"at":1,"content":"a","stamp":{"tree":"t"},"mood":"calm"}'
    change = f"SET session_replication_role = replica; UPDATE lintai.bodies SET body = '{text}'"
    ask(cluster, database, change)
    node("older").sync()
    with closing(SqliteLog(tmp_path / "older.db")) as copy:
        assert copy.ask("SELECT body FROM bodies") == [(text,)]

    restore()
    node("older").sync()
    assert ask(cluster, database, "SELECT body FROM lintai.bodies") == [(text,)]


def test_a_strict_write_is_refused_only_if_another_node_touched_the_same(node):
    one, two = node("one", is_strict=True), node("two", is_strict=True)
    two.sync()
    one.append([note("a")])
    with pytest.raises(LogBusy):
        two.append([note("b"), Draft(Pinned(), event_id(), subject=digest("a"))])
    with pytest.raises(LogBusy):
        two.append([Draft(Pinned(), note("a").id)])

    assert two.append([note("b")])
    assert notes(two) == ["a", "b"]


def test_a_strict_write_made_with_a_replaced_key_is_refused(node):
    api = node("api", is_strict=True)
    api.sync()
    node("restoring", is_strict=True).merge([], "1" * 32)
    with pytest.raises(LogBusy):
        api.append([note("a")])
    assert api.sync() and api.key == "1" * 32


@pytest.mark.parametrize("seed", range(3))
def test_nodes_agree_in_the_end_through_cuts_and_restored_backups(
    cluster, database, node, line, monkeypatch, seed
):
    monkeypatch.setattr(shared_log, "BATCH", 3)
    chance, alive, written = random.Random(seed), set(), []
    nodes = [node(f"n{n % 3}", line.url, sends_at_once=n % 2 == 0) for n in range(4)]
    nodes[0].sync()
    restore = back_up(cluster, database)
    for step in range(120):
        log, roll = chance.choice(nodes), chance.random()
        if roll < 0.45:
            log.append([note(text := f"note {step}.")])
            alive.add(text)
            written.append(text)
        elif roll < 0.55 and written:
            log.append([forget(text := chance.choice(written))])
            alive.discard(text)
        elif roll < 0.85:
            with suppress(LogAway):
                log.sync(batches=chance.randint(1, 4))
        elif roll < 0.93:
            line.set(chance.choice(["cut", "open", "open"]))
        elif roll < 0.96:
            restore = back_up(cluster, database)
        else:
            restore()
    line.set("open")
    for log in nodes * 2:
        assert log.sync()

    for log in (*nodes, PostgresLog(database, "log", "")):
        assert sorted(notes(log)) == sorted(alive)


def test_all_nodes_meet_curation_in_one_order(node):
    ada, bob = node("ada", sends_at_once=False), node("bob", sends_at_once=False)
    ada.append([note("a")])
    ada.append([Draft(Pinned(), event_id(), subject=digest("a"))])
    bob.append([Draft(Unpinned(), event_id(), subject=digest("a"))])
    ada.sync()

    for log in (ada, bob):
        assert [e.type for e in log.read()] == ["DocumentAdded", "Pinned", "Unpinned"]
