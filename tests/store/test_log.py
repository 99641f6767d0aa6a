"""What every form of the log promises."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from threading import Barrier

import pytest
from msgspec.structs import replace

from lintai_events.bodies import DocumentAdded, HookRan, MemoryDisabled, Superseded, TurnCaptured
from lintai_events.erasure import Forgotten, RecordingsErased
from lintai_events.event import Draft, event_id, format_lsn, tombstone
from lintai_events.postgres.postgres_log import PostgresLog
from lintai_events.recorded import CompactionStep, StepRecorded
from lintai_events.shared.shared_log import SharedLog, Storage
from lintai_events.sqlite.sqlite_log import SqliteLog, wall_clock

IN_A_DATABASE = [pytest.param(form, marks=pytest.mark.postgres) for form in ("postgres", "shared")]


@pytest.fixture(params=["sqlite", *IN_A_DATABASE])
def connect(request, tmp_path):
    """Gives connections to one log, or by its name to another."""
    url = request.param != "sqlite" and request.getfixturevalue("database")

    def open_log(clock, name):
        if request.param == "postgres":
            return PostgresLog(url, name, "0a0b0c0d", clock)
        local = SqliteLog(tmp_path / f"{name}.db", clock)
        return SharedLog(local, Storage(url, name)) if url else local

    with ExitStack() as stack:
        yield lambda clock=wall_clock, name="log": stack.enter_context(
            closing(open_log(clock, name))
        )


def note(text):
    return Draft(DocumentAdded(at=1, content=text), event_id(text))


def texts(events):
    return [event.body.content for event in events]


def test_a_new_log_is_empty(connect):
    assert (connect().head(), connect().read()) == (0, [])


def test_another_connection_reads_back_exactly_what_was_appended(connect):
    body = TurnCaptured(at=5, request="Почему? 為什麼\0 '; --", paths=("a b.py",), finished=False)
    writer = connect(lambda: 1234)
    [event] = writer.append([Draft(body, event_id("k"), "name:x", "claude", "session", "doc")])

    assert connect().read() == [event]
    assert (event.position, event.time, event.node, event.body) == (1, 1234, writer.node, body)
    origin = event.scope, event.provider, event.session, event.subject
    assert origin == ("name:x", "claude", "session", "doc")


def test_a_repeated_write_changes_nothing_and_leaves_no_gap(connect):
    log = connect()
    log.append([note("a")])
    same_key = Draft(DocumentAdded(at=2, content="other"), event_id("a"))

    assert texts(connect().append([same_key, note("b"), note("b"), note("c")])) == ["b", "c"]
    assert texts(log.read()) == ["a", "b", "c"]
    assert [event.position for event in log.read()] == [1, 2, 3]
    assert log.known([event_id("b"), event_id("z")]) == {event_id("b")}


def test_a_batch_that_fails_midway_stores_nothing(connect):
    log = connect()
    with pytest.raises(UnicodeEncodeError):
        log.append([note("a"), Draft(DocumentAdded(at=1, content="\ud83d"), event_id())])

    assert log.head() == 0
    assert texts(log.append([note("a")])) == ["a"]


def test_the_lsn_follows_the_clock_and_rises_when_it_steps_back(connect):
    for now in (5000, 5000, 1000, 6000):
        connect(lambda now=now: now).append([Draft(MemoryDisabled(), event_id())])

    lsns = [format_lsn(event.lsn) for event in connect().read()]
    assert lsns == ["5000:0", "5000:1", "5000:2", "6000:0"]


def test_reading_goes_by_position_limit_and_type(connect):
    log = connect()
    log.append([note("a"), Draft(HookRan(hook="stop"), event_id()), note("b"), note("c")])

    assert texts(log.read(after=2, limit=1)) == ["b"]
    assert texts(log.read(after=1, types=["DocumentAdded"])) == ["b", "c"]
    assert [event.position for event in log.read(types=["HookRan", "MemoryEnabled"])] == [2]


def test_writers_that_all_create_the_log_at_once_share_one_order(connect):
    together = Barrier(8)

    def write(number):
        together.wait()
        log = connect()
        for batch in range(5):
            log.append([note(f"{number} {batch}"), note(f"{number} {batch} too"), note("shared")])
        return log.node

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(write, range(8)))) == 1

    events = connect().read()
    assert [event.position for event in events] == list(range(1, 82))
    assert [event.lsn for event in events] == sorted({event.lsn for event in events})
    own = [text for text in texts(events) if text != "shared"]
    assert [f"{text} too" for text in own[::2]] == own[1::2]


def document(subject, scope="project", key="", **fields):
    body = DocumentAdded(at=1, content=subject, **fields)
    return Draft(body, event_id(subject, scope, key), scope, subject=subject)


def forget(subject, scope="project", by_age=False):
    return tombstone(Forgotten(by_age=by_age), scope, subject)


def kept(log):
    return [(e.scope, e.subject) for e in log.read(types=["DocumentAdded"]) if e.body]


def test_two_logs_never_mix(connect):
    one, other = connect(), connect(name="other")
    one.append([document("a")])
    assert other.append([forget("a"), document("b")])

    assert (kept(one), kept(other)) == ([("project", "a")], [("project", "b")])
    assert (one.head(), one.known([document("b").id])) == (1, set())
    assert one.key == connect().key != other.key


def test_looking_up_goes_by_subject_scope_type_and_id(connect):
    log = connect()
    assert (log.last(["DocumentAdded"]), log.scopes(), log.lsn_of(event_id("x"))) == (None, [], 0)
    *_, last = log.append(
        [document("a"), document("b"), document("c", copy_of="a"), document("a", "name:x")]
    )
    log.append([Draft(MemoryDisabled(), event_id(), "name:y")])

    assert sorted(texts(log.about("project", ["a"]))) == ["a", "c"]
    assert sorted(texts(log.about("project"))) == ["a", "b", "c"]
    assert list(log.about("project", [])) == []
    assert sorted(log.scopes()) == ["name:x", "project"]
    assert log.last(["DocumentAdded", "Pinned"]) == last
    assert log.lsn_of(last.id) == last.lsn


def test_a_tombstone_erases_its_subject_in_its_scope_and_bars_it_there(connect):
    log = connect()
    superseded = Draft(Superseded(by="b"), event_id(), subject="a")
    log.append([document("a"), document("a", key="2"), document("a", "name:x"), document("b")])
    log.append([superseded, forget("a")])
    log.compact()

    assert log.append([document("a"), document("a", key="3")]) == []
    assert kept(log) == [("name:x", "a"), ("project", "b")]
    assert len(log.known([document("a").id, document("a", key="3").id])) == 2
    assert log.last(["Superseded"]).body == superseded.body


def test_a_tombstone_can_name_one_event(connect):
    log = connect()
    log.append([document("a"), document("a", key="2"), forget(document("a").id)])

    assert [event.body is None for event in log.read(limit=2)] == [True, False]


def test_a_forgotten_turn_is_captured_anew_in_no_scope(connect):
    log = connect()
    log.append([forget("a")])

    assert log.append([Draft(TurnCaptured(at=1), event_id(), "name:x", subject="a")]) == []
    assert log.append([document("a", "name:x")])


@pytest.mark.parametrize("by_age", [False, True])
def test_copies_go_with_their_original_and_no_new_one_is_stored(connect, by_age):
    log = connect()
    log.append([document("a"), document("b", copy_of="a"), document("c", copy_of="b")])

    ends = [forget(subject, by_age=by_age) for subject in "abc"]
    assert [(e.id, e.body) for e in log.append(ends[:1])] == [(e.id, e.body) for e in ends]
    assert [event.id for event in log.append([document("d", copy_of="a")])] == [forget("d").id]
    assert kept(log) == []


def test_recordings_are_erased_by_their_time_and_do_not_come_back(connect):
    def step(key):
        return [Draft(StepRecorded(step=CompactionStep(at=1)), event_id(key), subject="a")]

    elsewhere = connect(lambda: 10, "other").append(step("elsewhere"))
    connect(lambda: 10).append([*step("old"), document("a")])
    log = connect(lambda: 30)
    log.append([*step("new"), Draft(RecordingsErased(before=20), event_id())])

    assert log.merge(elsewhere) == 0
    assert [event.time for event in log.about("project")] == [10, 30]


def test_merged_events_keep_their_time_and_node_and_obey_tombstones(connect):
    other = connect(lambda: 7, "other")
    other.append([document("a"), document("b"), document("c"), forget("c")])
    events = [replace(event, node="ffff") for event in other.read()]
    log = connect()
    log.append([forget("b")])

    assert (log.merge(events), log.merge(events)) == (2, 0)
    assert kept(log) == [("project", "a")]
    assert {(event.time, event.node) for event in log.read(after=1)} == {(7, "ffff")}
    assert log.known([document("c").id])  # An erased event's envelope comes along.


def test_another_logs_key_is_taken_only_before_any_subject(connect):
    log = connect()
    log.merge([], "1" * 32)
    log.append([document("a")])
    log.merge([], "2" * 32)

    assert connect().key == "1" * 32
