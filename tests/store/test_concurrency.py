"""Many processes on one store, some of them killed, stopped or in each other's way."""

import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from tantivy import Index

from lintai_projections.folds import documents
from lintai_projections.lock import locked
from tests.support.cases import first
from tests.support.server import eventually
from tests.support.stores import (
    DECISION,
    QUESTION,
    captured,
    fill,
    opened,
    sql,
    turn_draft,
    write_lock,
)

# Prints each note once it is acknowledged. The one named `doomed` dies with its third half stored.
WRITER = """
import os, sys
from lintai.base.project import find_project
from lintai.store.project_store import Store
from lintai_events.bodies import DocumentAdded
from lintai_events.event import Draft, digest, event_id

def batch(text):
    yield Draft(DocumentAdded(at=1, content=text), event_id(), subject=digest(text))
    if text == "doomed 2":
        os.kill(os.getpid(), 9)

store = Store(find_project())
for number in range(15):
    text = f"{sys.argv[1]} {number}"
    store.log.append(batch(text))
    print(text, flush=True)
    store.projections.flush()
"""


def test_every_acknowledged_write_outlives_a_killed_writer_and_a_cut_index(machine):
    def write(name):
        return machine.run(sys.executable, "-c", WRITER, name, check=False)

    with ThreadPoolExecutor(8) as pool:
        writers = list(pool.map(write, ["doomed", *(f"writer{n}" for n in range(7))]))
    assert [(w.returncode, w.stderr) for w in writers] == [(-signal.SIGKILL, ""), *[(0, "")] * 7]
    acknowledged = [text for writer in writers for text in writer.stdout.splitlines()]
    assert len(acknowledged) == 2 + 7 * 15
    max(machine.store.glob("projections/*/text/*"), key=lambda p: p.stat().st_size).write_text("")

    machine.lintai("rebuild")

    with opened(machine) as store:
        stored = store.projections.read(
            lambda read_model: list(
                documents.decoded(read_model.db.execute("SELECT document FROM documents"))
            )
        )
    assert sorted(document.content for document in stored) == sorted(acknowledged)
    assert {"doomed 0", "doomed 1"} <= {result["content"] for result in machine.search("doomed")}
    assert sql(machine, "PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("rounds", first(1, [2, 34]))
def test_servers_and_commands_that_come_and_go_do_not_disturb_a_steady_writer(
    machine, serve, rounds
):
    finished, written = Event(), []

    def write():
        with opened(machine) as store:
            while not finished.wait(0.1):
                written.append(f"Paint fence{len(written)}.")
                store.log.append([turn_draft(written[-1], f"s{len(written) // 20}")])

    def use_servers():
        for ending in (signal.SIGKILL, signal.SIGTERM, None):
            server = serve(LINT_AI_EMBEDDER="off").shake_hands()
            assert server.call("search", query="fence0", corpus="memory")["results"]
            server.stop(ending)

    with ThreadPoolExecutor(2) as pool:
        writer = pool.submit(write)
        try:
            eventually(lambda: len(written) > 1)
            for _ in range(rounds):
                servers = pool.submit(use_servers)
                assert json.loads(machine.run("lintai", "status", "--json").stdout)["faults"] == []
                exported = machine.run("lintai", "export").stdout
                assert "Paint fence0." in exported and '"end":true' in exported
                servers.result()
        finally:
            finished.set()
        writer.result()

    assert captured(machine) == written
    assert sql(machine, "PRAGMA integrity_check") == [("ok",)]
    machine.lintai("rebuild", "--check")


def test_turns_made_while_the_index_writer_is_held_become_searchable(machine, talk):
    fill(machine, 60)
    [folder] = machine.store.glob("projections/*/text")
    holder = Index.open(str(folder)).writer(15_000_000, 1)
    busy = talk()
    for number in range(60):
        busy.write(f"Polish lantern{number} today.", "Polished.")
    machine.hook("stop", busy.payload(), faulty=True)
    assert "lantern19" in machine.search("lantern19")[0]["content"]
    assert folder.exists(), "a busy index was taken for a damaged one"
    holder.wait_merging_threads()

    talk().start()

    with opened(machine) as store:
        assert store.projections.read(lambda read_model: read_model.unindexed()) == 0
    assert "lantern19" in machine.search("lantern19")[0]["content"]


def test_a_held_fold_lock_delays_new_turns_and_loses_none(machine, talk):
    fill(machine, 0)
    with locked(machine.store / "projections/lock", 5) as held:
        assert held
        busy = talk()
        busy.write("Polish the lantern.", "Polished.")
        busy.hook("stop")
        assert "integer cents" in talk().ask(QUESTION)

    assert "lantern" in talk().start()


def test_the_fold_lock_excludes_another_process_until_its_holder_dies(tmp_path):
    def is_free():
        with locked(tmp_path / "lock", 0) as held:
            return held

    hold = (
        "import pathlib; from lintai_projections.lock import locked\n"
        "with locked(pathlib.Path('lock'), 5): print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold], cwd=tmp_path, **pipes) as holder:
        holder.stdout.readline()
        assert not is_free()
        holder.kill()
        eventually(is_free)


def test_a_turn_that_meets_a_locked_log_is_stored_later_and_once(machine, talk):
    blocked = talk()
    blocked.start()
    blocked.write(DECISION, "Understood.")
    with write_lock(machine.store / "log.db"):
        done = machine.run(
            *("lintai-hook", "claude", "stop"),
            stdin=json.dumps(blocked.payload(last_assistant_message="Understood.")),
            LINT_AI_HOOK_TIMEOUT_MS="2000",
        )
    assert (done.stdout, captured(machine)) == ("{}\n", [])
    assert done.stderr.startswith("lintai: ")

    assert "integer cents" in talk().start()
    blocked.hook("session-end")
    assert captured(machine) == [DECISION]
