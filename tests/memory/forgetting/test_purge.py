"""A purge gets through, whoever else has the store open and wherever it was killed."""

import os
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from lintai.memory.forgetting import Selection, forget, is_pending, purge, select, write_tombstones
from lintai.memory.forgetting.traces import out_of_reach
from lintai.memory.maintenance import maintain_briefly
from lintai.store.disk_usage import disk_parts
from lintai_projections.errors import Unavailable
from lintai_projections.generations.check import check
from lintai_projections.generations.cutoff import Cutoff
from tests.support.patched import kill_at
from tests.support.processes import WITH_LITTLE_SPACE
from tests.support.server import eventually
from tests.support.stores import DECISION, QUESTION, fill, holders, needs_proc, opened, turn_draft

WORD = "zanzibar"


@pytest.fixture
def filled(bare, memory):
    memory.store.log.append([turn_draft(f"We decided to call the merger {WORD}.")])
    fill(bare, 120)
    return memory


@pytest.fixture
def impatient(monkeypatch):
    for module in (
        "lintai.memory.forgetting.purging",
        "lintai_projections.generations.purge_rebuild",
    ):
        monkeypatch.setattr(f"{module}.LOCK_WAIT", 0.05)


@pytest.mark.parametrize(
    "point",
    [
        "lintai_projections.folds.records.Records.remove_document",
        "lintai_projections.indexes.vectors.ScopeVectors.save",
        "lintai_projections.read_model.ReadModel.index_all",
        "lintai_projections.generations.folders.Folders.remove",
        "lintai_projections.files.file_views.sweep",
        "lintai_events.sqlite.sqlite_log.SqliteLog.compact",
    ],
)
def test_a_killed_forget_is_finished_by_the_next_command(bare, cli, filled, point):
    filled.flush(vectors=True)
    kill_at(bare, point, "forget", "--matching", "zanzibar", "--yes")
    assert is_pending(filled.store)
    assert cli.json("status")["purge_pending"] is False
    assert not holders(bare.store, WORD) and DECISION in cli.found(QUESTION)[0]
    assert cli.json("rebuild", "--check")["differences"] == []


def test_a_purge_that_finds_no_room_stays_due_and_keeps_nobody_from_reading(bare, cli, filled):
    write_tombstones(filled, select(filled, matching=WORD))
    listed = bare.run(*WITH_LITTLE_SPACE, "lintai", "list")
    assert "not yet cleaned out" in listed.stderr and "widget" in listed.stdout
    assert cli.json("status")["purge_pending"] is False


def test_slices_of_a_purge_each_keep_their_work(filled):
    write_tombstones(filled, select(filled, matching=WORD))
    store, slices = filled.store, 1
    while not purge(store, embedder=filled.embedder, deadline=time.monotonic()):
        slices += 1
        assert slices < 100 and DECISION in filled.search(QUESTION, 1)[0].document.content
    assert slices > 2 and not holders(store.folder, WORD)
    assert check(store.projections, embedder=filled.embedder) == []


def test_a_damaged_half_built_generation_is_begun_again(filled):
    write_tombstones(filled, select(filled, matching=WORD))
    assert not purge(filled.store, deadline=time.monotonic())
    (filled.store.projections.folders.named("next") / "state.db").write_bytes(b"junk" * 999)
    assert purge(filled.store) and not holders(filled.store.folder, WORD)


def test_hooks_finish_a_purge_after_their_answers(bare, filled):
    write_tombstones(filled, select(filled, matching=WORD))
    for _ in range(60):
        bare.hook("stop", {})
        if not is_pending(filled.store):
            break
    assert not is_pending(filled.store) and not holders(bare.store, WORD)


def test_a_hook_leaves_compacting_a_large_log_to_others(filled, monkeypatch):
    monkeypatch.setattr("lintai.memory.maintenance.MAX_HOOK_LOG_BYTES", 1000)
    write_tombstones(filled, select(filled, matching=WORD))
    maintain_briefly(filled)
    assert is_pending(filled.store)


def test_a_server_finishes_a_purge_as_it_starts(bare, filled, serve):
    write_tombstones(filled, select(filled, matching=WORD))
    serve().listening()
    eventually(lambda: not is_pending(filled.store))
    assert not holders(bare.store, WORD)


@needs_proc
def test_no_file_that_a_running_server_holds_open_keeps_the_text(bare, talk, filled, serve):
    server = serve().shake_hands().listening()
    talk().start()
    assert WORD in str(server.call("search", query="merger"))
    assert forget(filled, select(filled, matching=WORD)).purged
    held = []
    for descriptor in (server.proc / "fd").iterdir():
        with suppress(FileNotFoundError):
            held += (
                [descriptor.read_bytes()]
                if ".git/lintai" in os.readlink(descriptor) and descriptor.is_file()
                else []
            )
    assert held and WORD.encode() not in b"".join(held) and not holders(bare.store, WORD)
    assert WORD not in str(server.call("search", query="merger"))
    assert DECISION in str(server.call("search", query=QUESTION))


def test_a_process_whose_generation_was_shredded_goes_on(bare, filled):
    with opened(bare) as idle:
        idle.projections.flush()
        forget(filled, select(filled, matching=WORD))
        idle.projections.progress()
        assert idle.projections.lag() <= 1 and idle.projections.flush()


def test_a_reader_of_the_log_keeps_the_purge_due_and_is_named(filled, impatient):
    store = filled.store
    assert write_tombstones(filled, select(filled, matching=WORD)) == 1
    with closing(sqlite3.connect(store.folder / "log.db", isolation_level=None)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM bodies")
        outcome = forget(filled, Selection())
        assert not outcome.purged and "log" in outcome.reason
    assert is_pending(store) and purge(store) and not holders(store.folder, WORD)


def test_a_look_at_the_past_is_waited_for_and_what_a_killed_one_left_is_deleted(filled, impatient):
    store = filled.store
    for name in ("1-0-aa", "7-0-bb"):  # The second is a later release's.
        (store.folder / "projections" / name).mkdir()
        (store.folder / "projections" / name / "state.db").write_text(WORD)
    with store.projections.shadow_build(Cutoff(time.time() * 1000)):
        assert "--as-of" in forget(filled, select(filled, matching=WORD)).reason
    assert purge(store) and not holders(store.folder, WORD)


def test_a_check_takes_no_unpurged_deletion_for_a_difference(memory):
    note, store = memory.remember(f"Call it {WORD}."), memory.store
    assert check(store.projections) == []
    write_tombstones(memory, select(memory, ids=[note.id]))
    with pytest.raises(Unavailable, match="Try again"):
        check(store.projections)
    purge(store)
    assert check(store.projections) == []


def test_a_read_outlasts_two_purges_that_shred_what_it_reads(bare, memory):
    notes = [memory.remember(f"Note {name}.").id for name in ("one", "two", "three")]
    doomed = notes[:2]

    def read(read_model):
        if doomed:
            bare.lintai("forget", doomed.pop(), "--yes")
        return read_model.db.execute("SELECT id FROM documents").fetchall()

    with opened(bare) as reader:
        assert reader.projections.read(read) == [(notes[2],)]


@pytest.mark.parametrize("walk", [out_of_reach, disk_parts])
def test_a_folder_that_a_purge_deletes_meanwhile_is_no_error(filled, monkeypatch, walk):
    (old := filled.store.folder / "projections/1-1-0a").mkdir()
    scandir = os.scandir

    def deleting_first(path):
        if str(path) == str(old) and old.exists():
            old.rmdir()
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deleting_first)
    walk(filled.store)
    assert not old.exists()
