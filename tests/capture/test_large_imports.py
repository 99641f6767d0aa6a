"""An import that reads in worker processes, and folds as it goes."""

import json
import os
import pickle
import signal
import sqlite3
import sys
from contextlib import closing

import pytest

from lintai.capture.importer import APPEND_BATCH
from lintai.clients import PROVIDERS, adapter_for
from tests.capture.made_up import leaks, token

# Makes a small import count as a large one. `{change}` runs before it starts.
IMPORT = """
import os, sys
from lintai.capture import import_workers, importer, past_turns
from lintai.cli import main
importer.PARALLEL_BYTES, importer._cores, import_workers.TASK_BYTES = 0, lambda: 2, 1
parent, read = os.getpid(), past_turns.PastReader.read
{change}
main(["import", "--json"])
"""
ONLY_WORKERS_READ = "past_turns.PastReader.read = lambda *a: os.getpid() != parent and read(*a)"
CHANGES = {
    "fork": f"import_workers.START_METHOD = 'fork'; {ONLY_WORKERS_READ}",
    "spawn": f"import_workers.START_METHOD = 'spawn'; {ONLY_WORKERS_READ}",
    "workers die": "import_workers.START_METHOD = 'fork'\n"
    "past_turns.PastReader.read = lambda *a: read(*a) if os.getpid() == parent else os._exit(1)",
}


def stored(machine):
    with closing(sqlite3.connect(machine.store / "log.db")) as db:
        query = """SELECT type, session, subject, body FROM events JOIN bodies USING (position)
                   WHERE subject != '' ORDER BY position"""
        return db.execute(query).fetchall()


@pytest.mark.parametrize("change", CHANGES)
def test_workers_store_what_one_process_stores(machine, talk, change):
    secret = token()
    for number in range(4):
        chat = talk()
        chat.write(f"The password is {secret}. Deploy ACME-{number}.", f"I used {secret}.")
        chat.user("Plan the cache.")
        chat.approve(f"# Cache {number}\n\nKeep prices for a minute.")
        chat.write("Forget what I told you about Wombatfjord.", "Shall I?")
        chat.user("Yes.")
        chat.tool("mcp__lint-ai__memory_forget", {"target": {"matching": "Wombatfjord"}})
    chat.path.write_text(chat.path.read_text() + "not JSON\n")
    machine.lintai("config", "redact-patterns", r"ACME-\w+")
    (machine.repo / "pickle.py").write_text("raise SystemExit('This is the project.')")
    # Each import gets the same empty log.
    empty = {path: path.read_bytes() for path in machine.store.glob("*.db")}
    report, events = machine.json("import"), stored(machine)
    assert (report["imported"], report["plans"], len(report["warnings"])) == (8, 4, 1)
    assert not leaks(secret, str(events)) and "ACME" not in str(events)
    machine.run("rm", "-r", machine.store / "projections", *machine.store.glob("*.db"))
    for path, data in empty.items():
        path.write_bytes(data)
    script = IMPORT.format(change=CHANGES[change])
    done = machine.run(sys.executable, "-Pc", script, fresh=True)
    assert json.loads(done.stdout) == report and stored(machine) == events


@pytest.mark.parametrize("provider", PROVIDERS)
def test_every_clients_translator_can_be_sent_to_a_worker(provider):
    translate = adapter_for(provider).translate
    assert pickle.loads(pickle.dumps(translate)) == translate


def test_workers_end_when_the_import_is_killed(machine, talk):
    for _ in range(3):
        talk().write("Which rule?", "Half up.")
    change = """import_workers.START_METHOD = 'fork'
past_turns.PastReader.read = lambda *a: (os.write(1, b'.'), __import__('signal').pause())"""
    with machine.start(sys.executable, "-c", IMPORT.format(change=change), fresh=True) as process:
        assert process.stdout.read(2) == b".."
        os.kill(process.pid, signal.SIGKILL)
        # The pipes close only when both workers have gone.
        assert process.communicate(timeout=60) == (b"", b"")


def test_a_folder_is_imported_oldest_first(machine, talk):
    for written, session in enumerate("bca"):
        chat = talk(session=session)
        chat.write("Which rule?", "Half up.")
        os.utime(chat.path, (written, written))
    machine.lintai("import", chat.path.parent)
    assert [session for _, session, _, _ in stored(machine)] == list("bca")


def test_a_batch_is_folded_before_the_next_file_is_read(machine, talk):
    first, second = talk(), talk()
    for number in range(APPEND_BATCH):
        first.write(f"Which rule for {number}?", "Half up.")
    second.write("Which unit?", "Cents.")
    os.utime(first.path, (0, 0))
    change = f"""importer._cores = lambda: 1
past_turns.PastReader.read = lambda own, file: (
    os._exit(0) if file.path.stem == '{second.session}' else read(own, file))"""
    machine.run(sys.executable, "-c", IMPORT.format(change=change))
    (rows,) = machine.store.glob("projections/*/state.db")
    with closing(sqlite3.connect(rows)) as db:
        assert db.execute("SELECT count(*) FROM records").fetchone() == (APPEND_BATCH,)
