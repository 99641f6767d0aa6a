"""Fills a machine's store and reads it, in the test's own process."""

import os
import sqlite3
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from lintai.base.project import find_project
from lintai.store import error_log
from lintai.store.project_store import Store
from lintai_events.bodies import TurnCaptured
from lintai_events.event import Draft, digest, event_id
from tests.support.server import HAS_PROC

DECISION = "We decided to keep all money as integer cents."
QUESTION = "Do we keep all money as integer cents?"

needs_proc = pytest.mark.skipif(not HAS_PROC, reason="reads Linux's /proc")


def opened(machine):
    return closing(Store(find_project(machine.repo)))


def turn_draft(request, session="earlier", **fields):
    turn = TurnCaptured(at=int(time.time() * 1000), request=request, result="Done.", **fields)
    return Draft(turn, event_id(request), "project", "claude", session, digest(request))


def fill(machine, count, flush=True):
    """Stores DECISION and `count` later turns. After many, only the text index finds it."""
    others = [turn_draft(f"Rename widget{n} in gadget{n}.", f"s{n // 50}") for n in range(count)]
    with opened(machine) as store:
        store.log.append([turn_draft(DECISION), *others])
        if flush:
            assert store.projections.flush()


def captured(machine):
    """Returns the request of every captured revision of a turn, in order."""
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
    """Maps each file below a folder to its bytes. Others may be deleting files meanwhile."""
    found = {}
    for path in (Path(top, name) for top, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            if path.is_file():
                found[path] = path.read_bytes()
    return found


def holders(folder, text):
    """Returns the names of the files below a folder that contain the text, in any letter case."""
    needle = text.lower().encode()
    return [path.name for path, content in files_in(folder).items() if needle in content.lower()]
