"""Runs large indexing jobs in child processes, so that the server stays small and answers hooks.

A builder exits when its job is done, when its index is deleted, or as soon as its parent exits. It
may be killed at any point, and the next builder continues after the last committed batch.
"""

import os
import threading
from contextlib import closing, suppress
from functools import partial
from math import inf
from pathlib import Path

from lintai.base import git, worker_process
from lintai.memory.workspace.file_index import Index
from lintai.memory.workspace.tree import Tree
from lintai.memory.workspace.update import compare, index_pending

# More builders would mostly wait for each other's writes, and the user needs the machine too.
MAX_BUILDERS = 4
LOCK_WAIT_SECONDS = 10.0

_running: dict[Path, list[threading.Thread]] = {}


def start(tree: Tree, path: Path, count: int = MAX_BUILDERS) -> None:
    """Starts builders, unless this process already has some running on the same index."""
    if not are_running(path):
        _running[path] = [
            threading.Thread(target=_run_builder, args=(tree, path), daemon=True)
            for _ in range(min(count, os.cpu_count() or 1))
        ]
        for thread in _running[path]:
            thread.start()


def are_running(path: Path, wait: float = 0) -> bool:
    for thread in _running.get(path, ()):
        thread.join(wait)
        if thread.is_alive():
            return True
    return False


def _run_builder(tree: Tree, path: Path) -> None:
    """Runs one builder and waits for it to exit.

    A failure is ignored here. The search then does the work itself, and reports the same error.
    """
    with suppress(OSError):
        worker_process.run_once("indexing", partial(_build, tree, path))


def _build(tree: Tree, path: Path) -> None:
    inode = git.signature(path)[:1]
    with closing(Index(path, LOCK_WAIT_SECONDS)) as index:
        for _ in index_pending(tree, index, compare(tree, index).pending, inf):
            if git.signature(path)[:1] != inode:  # The index was deleted or replaced.
                return
        if index.needs_compaction():
            index.compact()
