"""Filling a machine's store and looking into it, without a process for each step."""

import os
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from lintai.base.project import find_project
from lintai.store import error_log
from lintai.store.project_store import Store
from lintai_events.bodies import TurnCaptured
from lintai_events.event import Draft, digest, event_id

DECISION = "We decided to keep all money as integer cents."
QUESTION = "Do we keep all money as integer cents?"

needs_proc = pytest.mark.skipif(not Path("/proc/self/task").is_dir(), reason="reads Linux's /proc")
# Prefixes of a command. Root ignores file modes until it gives up the capability to.
OBEYING_MODES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.getuid() == 0 else ()
WITHOUT_SPACE = ("sh", "-c", 'ulimit -f 0 && exec "$@"', "sh")


def opened(machine):
    return closing(Store(find_project(machine.repo)))


def turn_draft(request, session="earlier", **fields):
    turn = TurnCaptured(at=int(time.time() * 1000), request=request, result="Done.", **fields)
    return Draft(turn, event_id(request), "project", "claude", session, digest(request))


def fill(machine, count, flush=True):
    """The decision, then enough other turns that only the text index still proposes it."""
    others = [turn_draft(f"Rename widget{n} in gadget{n}.", f"s{n // 50}") for n in range(count)]
    with opened(machine) as store:
        store.log.append([turn_draft(DECISION), *others])
        if flush:
            assert store.projections.flush()


def captured(machine):
    """The request of every captured revision of a turn, in order."""
    with opened(machine) as store:
        turns = store.log.read(types=["TurnCaptured"])
        return [event.body.request for event in turns if event.body]


def recorded_faults(machine):
    return [fault["message"] for fault in error_log.recent(machine.store)]


def sql(machine, statement):
    with closing(sqlite3.connect(machine.store / "log.db", isolation_level=None)) as db:
        return db.execute(statement).fetchall()


@contextmanager
def write_lock(path):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holders(folder, text):
    """The files below a folder that hold the text, in any letter case."""
    needle = text.lower().encode()
    return [path.name for path, content in files_in(folder).items() if needle in content.lower()]
