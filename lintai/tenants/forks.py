"""Keeps a fork from carrying open SQLite files into the child.

A child inherits SQLite's record of the parent's locks, but not the locks. Even a new connection in
the child then takes no lock, so the parent may delete the write-ahead log while the child uses it.
Therefore every engine closes its files during a fork, and a child refuses a folder whose files
stayed open.
"""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.runtime.task_group import Runtime, SharedRuntime
from lintai.tenants.engine import Engine, Pause

# An engine that has not paused by then is left as it is, and the child cannot use its folder.
PAUSE_SECONDS = 30.0

# Held during a fork and while a folder is being opened, so that the two never overlap.
lock = threading.RLock()
_folders: dict[Engine, Path] = {}
_pauses: dict[Engine, Pause] = {}
_runtime = SharedRuntime()


def start_engine(folder: Path, start: Callable[[Runtime], Engine]) -> Engine:
    with lock:
        if any(own == folder and engine.pid != os.getpid() for engine, own in [*_folders.items()]):
            raise LintaiError(
                f"{folder} was open when this process was forked, so a write here could be lost. "
                "Open it only after the fork, or start the process with `spawn`."
            )
        runtime = _runtime.acquire()
        try:
            engine = start(runtime)
        except BaseException:
            _runtime.release()
            raise
        _folders[engine] = folder
        return engine


def close_engine(engine: Engine) -> None:
    if engine.pid == os.getpid():
        engine.close()
        with lock:
            if _folders.pop(engine, None):
                _runtime.release()


def _pause_all() -> None:
    lock.acquire()
    for engine in [*_folders]:
        if engine.pid == os.getpid():
            _pauses[engine] = engine.pause(PAUSE_SECONDS)


def _resume_all() -> None:
    while _pauses:
        _pauses.popitem()[1].is_over.set()
    lock.release()


def _leave_paused_engines() -> None:
    global lock
    lock = threading.RLock()
    while _pauses:
        engine, pause = _pauses.popitem()
        if pause.has_closed_files:
            _folders.pop(engine, None)


os.register_at_fork(
    before=_pause_all, after_in_parent=_resume_all, after_in_child=_leave_paused_engines
)
