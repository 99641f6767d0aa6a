"""Processes that do large jobs on an index, so that the server stays small and answers hooks.

A builder ends with its job, with its index, or at once with the process that started it. It may be
killed at any point: the next one goes on from the last batch.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import closing, suppress
from math import inf
from pathlib import Path

from lintai.base import git
from lintai.memory.workspace.file_index import Index
from lintai.memory.workspace.tree import Tree
from lintai.memory.workspace.update import catch_up, compare
from lintai_projections.heap import ONE_THREAD

# More would mostly wait for each other's writes, and the user needs the machine too.
MAX_BUILDERS = 4
LOCK_WAIT_SECONDS = 10.0

_running: dict[Path, list[threading.Thread]] = {}


def start(tree: Tree, path: Path, count: int = MAX_BUILDERS) -> None:
    """Does nothing while this process has builders on that index."""
    if not are_at_work(path):
        _running[path] = [
            threading.Thread(target=_attend, args=(tree, path), daemon=True)
            for _ in range(min(count, os.cpu_count() or 1))
        ]
        for thread in _running[path]:
            thread.start()


def are_at_work(path: Path, wait: float = 0) -> bool:
    for thread in _running.get(path, ()):
        thread.join(wait)
        if thread.is_alive():
            return True
    return False


def _attend(tree: Tree, path: Path) -> None:
    """A builder that fails leaves its work to the search, which meets the cause and reports it."""
    # Without -P, Python would import from the working directory, which may be a stranger's.
    command = sys.executable, "-P", "-m", __name__
    env = os.environ | ONE_THREAD
    silent = subprocess.DEVNULL
    with (
        suppress(OSError),
        subprocess.Popen(command, 0, None, subprocess.PIPE, silent, silent, env=env) as builder,
    ):
        assert builder.stdin
        pickle.dump((path, tree), builder.stdin)
        builder.wait()


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _build() -> None:
    path, tree = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    inode = git.signature(path)[:1]
    with closing(Index(path, LOCK_WAIT_SECONDS)) as index:
        for _ in catch_up(tree, index, compare(tree, index).pending, inf):
            if git.signature(path)[:1] != inode:  # Purged, or replaced as damaged.
                return
        if index.is_untidy():
            index.compact()


if __name__ == "__main__":
    _build()
