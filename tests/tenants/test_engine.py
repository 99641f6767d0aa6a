import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from lintai import (
    LintaiError,
    MemoryUnavailable,
    Message,
    RequestConflict,
    SourceDocument,
    SyncMemory,
)
from lintai.tenants import engine, writing
from lintai.tenants.tenant_store import open_store
from lintai_events.bodies import HookRan
from lintai_events.event import Draft, event_id
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.generations.check import check
from lintai_projections.generations.runner import ProjectionRunner
from lintai_projections.lock import locked
from lintai_projections.read_model import ReadModel
from tests.support.server import eventually
from tests.support.serving import environment, stored_bytes


def test_concurrent_adds_share_commits(memory, monkeypatch):
    commits, append = [], SqliteLog.append
    monkeypatch.setattr(SqliteLog, "append", lambda *given: commits.append(1) or append(*given))
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda n: memory.add(f"Note {n}."), range(200)))
    assert len(memory.list(limit=1000)) == 200
    assert len(commits) < 150


def test_a_large_user_is_erased_in_several_commits(memory, monkeypatch):
    memory.add([Message("user", f"Note {n}.") for n in range(250)])
    sizes, append = [], SqliteLog.append
    monkeypatch.setattr(writing, "COMMIT_EVENTS", 100)
    monkeypatch.setattr(SqliteLog, "append", lambda *a: sizes.append(len(a[1])) or append(*a))
    assert memory.forget_user("default") == 250
    assert (sizes, memory.list()) == ([100, 100, 50], [])


def test_a_deletion_that_is_being_folded_is_no_stall(memory, monkeypatch):
    memory.add([Message("user", f"Note {n}.") for n in range(250)])
    now, read = [time.monotonic()], ProjectionRunner.read

    def slowly(projections, query, _until):
        now[0] += engine.STALL_SECONDS / 2
        return read(projections, query, 0)

    monkeypatch.setattr(engine, "time", SimpleNamespace(monotonic=lambda: now[0]))
    monkeypatch.setattr(ProjectionRunner, "read", slowly)
    assert memory.forget_user("default") == 250


def test_two_openers_of_a_folder_see_each_other_and_agree_on_a_request(memory, folder):
    def add(opened, count, request_id):
        try:
            return opened.add([Message("user", f"Of {count}.")] * count, request_id=request_id).ids
        except RequestConflict:
            return ()

    with SyncMemory.open(folder) as other, ThreadPoolExecutor(2) as pool:
        accepted = []
        for number in range(15):
            first, second = pool.map(add, (memory, other), (1, 3), [str(number)] * 2)
            assert bool(first) != bool(second)
            accepted += first + second
        for opened in (memory, other):
            assert {document.doc_id for document in opened.list()} == set(accepted)


def test_a_large_add_does_not_hold_up_other_searches(memory, folder):
    memory.add("The harbour is full.", user_id="small")
    many = [Message("user", f"Note {n} on the river.") for n in range(6000)]

    def search_overtakes_the_add():
        with ThreadPoolExecutor(1) as pool, closing(open_store(folder)) as store:
            stored = store.log.head() + len(many)
            adding = pool.submit(memory.add, many, user_id="large")
            eventually(lambda: store.log.head() >= stored)
            assert memory.search("harbour", user_id="small")
            return not adding.done()

    # On a busy machine, the add can be over before this thread gets to search.
    assert any(search_overtakes_the_add() for _ in range(3))


def test_a_locked_log_fails_writes_after_a_while_and_no_search(memory, folder, monkeypatch):
    memory.add("The harbour is full.")
    with closing(sqlite3.connect(folder / "log.db")) as db, ThreadPoolExecutor(1) as pool:
        db.execute("BEGIN IMMEDIATE")
        tries, append = [], SqliteLog.append
        monkeypatch.setattr(SqliteLog, "append", lambda *a, **k: tries.append(1) or append(*a, **k))
        adding = pool.submit(memory.add, "The river is low.", request_id="r")
        eventually(lambda: tries)
        assert memory.search("harbour")
        assert not adding.done()
        monkeypatch.setattr(engine, "STALL_SECONDS", 0.0)
        with pytest.raises(MemoryUnavailable, match="not answering"):
            adding.result()
    monkeypatch.setattr(engine, "STALL_SECONDS", 20.0)
    memory.add("The river is low.", request_id="r")
    assert len(memory.list()) == 2


@pytest.mark.parametrize("lock", ["lock", "write-lock"])
def test_a_held_lock_fails_a_write_although_others_keep_appending(
    memory, folder, monkeypatch, lock
):
    memory.add("The harbour is full.")
    monkeypatch.setattr(engine, "STALL_SECONDS", 0.5)
    with (
        ThreadPoolExecutor(2) as pool,
        closing(SqliteLog(folder / "log.db")) as other,
        locked(folder / "projections" / lock, 60) as held,
    ):
        assert held
        other.append([Draft(HookRan(hook="stop"), event_id())])
        adding = pool.submit(memory.add, "The river is low.", request_id="r")

        def has_ended_amid_other_work():
            other.append([Draft(HookRan(hook="stop"), event_id())])
            pool.submit(memory.search, "harbour")
            return adding.done()

        eventually(has_ended_amid_other_work)
        with pytest.raises(MemoryUnavailable, match="not answering"):
            adding.result()
        monkeypatch.setattr(engine, "STALL_SECONDS", 20.0)
    memory.add("The river is low.", request_id="r")
    assert len(memory.list()) == 2


def test_lost_projections_are_made_again(memory, folder):
    first = memory.add("The harbour is full.").ids
    assert memory.search("harbour")
    shutil.rmtree(folder / "projections")
    assert (memory.search("harbour")[0].id,) == first
    second = memory.add("The river is low.").ids
    assert (memory.search("river")[0].id,) == second


def test_the_live_state_equals_a_fresh_fold(memory, folder):
    old, new = memory.add([Message("user", "Ada: It is red."), Message("user", "It is blue.")]).ids
    memory.supersede(old, new)
    for content in ("First draft.", "Second draft."):
        memory.upsert(SourceDocument(doc_id="draft", content=content, expires_at_ms=1 << 45))
    memory.close()
    with closing(open_store(folder)) as store:
        assert check(store.projections) == []


def test_a_folder_with_other_files_is_left_as_it_is(folder):
    folder.mkdir(mode=0o755)
    (folder / ".gitignore").write_text("build\n")
    with SyncMemory.open(folder) as memory:
        memory.add("Hello.")
    assert (folder / ".gitignore").read_text() == "build\n"
    assert folder.stat().st_mode & 0o777 == 0o755
    assert not (folder / "log.db").stat().st_mode & 0o077


def test_a_foreign_log_is_refused_untouched(folder):
    folder.mkdir()
    (folder / "log.db").write_text("Somebody's notes. " * 100)
    with pytest.raises(LintaiError, match=r"log\.db"):
        SyncMemory.open(folder)
    assert (folder / "log.db").read_text() == "Somebody's notes. " * 100


def run(script, home):
    command = [sys.executable, "-W", "ignore", "-c", script]
    options = {"env": environment(home), "cwd": home, "capture_output": True, "text": True}
    return subprocess.run(command, timeout=60, check=True, **options)


def test_a_program_that_never_closes_still_purges(tmp_path):
    script = """import lintai
memory = lintai.SyncMemory.open("memory")
memory.forget(*memory.add("Quaxolotl is my ferret.").ids)"""
    assert not run(script, tmp_path).stderr
    assert b"Quaxolotl" not in stored_bytes(tmp_path / "memory")


def test_forgetting_in_an_applications_store_speaks_of_no_transcript(bare, memory, folder):
    memory.add("Quaxolotl is my ferret.")
    memory.close()
    options = ("--index", folder, "--all-scopes", "--matching", "quaxolotl", "--yes")
    said = bare.lintai("forget", *options).stdout
    assert "Forgot 1 item. Your application's" in said and "transcript" not in said


def test_a_stored_write_succeeds_although_its_fold_fails(memory, monkeypatch):
    def fail(*_given):
        raise MemoryError

    memory.add("The river is low.")
    with monkeypatch.context() as patched:
        patched.setattr(ReadModel, "fold", fail)
        added = memory.add("The harbour is full.").ids
        with pytest.raises(MemoryUnavailable):
            memory.search("harbour")
    assert (memory.search("harbour")[0].id,) == added


def test_importing_lintai_loads_nothing_else(tmp_path):
    script = "import sys; old = {*sys.modules}; import lintai; print({*sys.modules} - old)"
    assert run(script, tmp_path).stdout == "{'lintai'}\n"
