"""A worker process: a child that runs the functions which its parent sends, one after another.

A job is a picklable function without arguments, such as a `functools.partial`. Jobs arrive on
standard input and their results leave on standard output, each as a length and then a pickle. The
worker exits as soon as its input closes, so it ends with its parent, even in the middle of a job.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from lintai_projections.heap import ONE_THREAD

LENGTH_BYTES = 4
DETACHED = "finishing"


def command(purpose: str) -> list[str]:
    """`purpose` only tells a user who reads `ps` what the worker is for."""
    # Without -P, Python would import from the working directory, which may hold untrusted code.
    return [sys.executable, "-P", "-c", f"from {__name__} import main; main()", purpose]


def options() -> dict[str, Any]:
    """Returns the options for starting a worker with this process's import path.

    It gets a session of its own, so that Ctrl-C reaches only the parent.
    """
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return {"env": os.environ | ONE_THREAD | {"PYTHONPATH": path}, "start_new_session": True}


def encode(message: object) -> bytes:
    pickled = pickle.dumps(message)
    return len(pickled).to_bytes(LENGTH_BYTES) + pickled


def run_once(purpose: str, job: Callable[[], object]) -> None:
    """Runs one job in a new worker and waits for it, for callers without an event loop."""
    pipe, silent = subprocess.PIPE, subprocess.DEVNULL
    with subprocess.Popen(command(purpose), 0, None, pipe, pipe, silent, **options()) as worker:
        assert worker.stdin and worker.stdout
        worker.stdin.write(encode(job))
        worker.stdout.read(LENGTH_BYTES)


def run_detached(job: Callable[[], object]) -> None:
    """Starts a worker that finishes one job even after this process has exited."""
    pipe, silent = subprocess.PIPE, subprocess.DEVNULL
    worker = subprocess.Popen(command(DETACHED), 0, None, pipe, silent, silent, **options())
    assert worker.stdin
    with worker.stdin:
        worker.stdin.write(pickle.dumps(job))


def main() -> None:
    if sys.argv[1] == DETACHED:
        pickle.load(sys.stdin.buffer)()
        return
    results = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)  # A job may print, as a user's embedder might.
    jobs: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_receive, args=[jobs], daemon=True).start()
    while True:
        result = encode(pickle.loads(jobs.get())())
        try:
            results.write(result)
            results.flush()
        except BrokenPipeError:
            os._exit(0)


def _receive(jobs: SimpleQueue[bytes]) -> None:
    with open(os.dup(0), "rb") as given:
        while length := int.from_bytes(given.read(LENGTH_BYTES)):
            jobs.put(given.read(length))
    os._exit(0)
