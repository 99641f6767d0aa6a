"""Reads the transcripts of a large import in worker processes, while the parent stores them.

The results come in the order of the transcripts. Whatever a worker fails to read, the parent reads
itself, so the outcome never depends on the workers.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import suppress

from lintai.capture.past_turns import FileRead, PastReader, PastTurn, Transcript

Results = list[PastTurn | FileRead]

# A forked worker starts at once, but can crash on macOS.
START_METHOD = "spawn" if sys.platform == "darwin" else "fork"
# The parent cannot store and index turns faster than this many workers read them.
MAX_WORKERS = 3
TASK_BYTES = 1_500_000
# These two bound the memory. The parent reads a larger task itself, one turn at a time.
MAX_TASK_BYTES = 30_000_000
TASKS_AHEAD = 12
# Workers yield to hooks, and to the parent, whose work cannot be shared. A higher value would
# starve the import on a busy machine.
NICENESS = 3


def read_in_workers(
    reader: PastReader, sizes: Iterable[tuple[Transcript, int]], cores: int
) -> Generator[PastTurn | FileRead, None, None]:
    pool = _pool(min(cores, MAX_WORKERS))
    ahead: deque[tuple[list[Transcript], Future[Results] | None]] = deque()
    try:
        for task, size in _tasks(sizes):
            future = _submit(pool, reader, task) if pool and size <= MAX_TASK_BYTES else None
            ahead.append((task, future))
            if len(ahead) > TASKS_AHEAD:
                yield from _results(reader, *ahead.popleft())
        while ahead:
            yield from _results(reader, *ahead.popleft())
    finally:
        if pool:
            pool.shutdown(cancel_futures=True)


def _pool(workers: int) -> ProcessPoolExecutor | None:
    if START_METHOD == "spawn":  # A new Python would otherwise import from the user's project.
        os.environ["PYTHONSAFEPATH"] = "1"
    try:
        return ProcessPoolExecutor(workers, multiprocessing.get_context(START_METHOD), _start)
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        return None


def _tasks(sizes: Iterable[tuple[Transcript, int]]) -> Iterator[tuple[list[Transcript], int]]:
    task, total = [], 0
    for transcript, size in sizes:
        task.append(transcript)
        total += size
        if total >= TASK_BYTES:
            yield task, total
            task, total = [], 0
    if task:
        yield task, total


def _submit(
    pool: ProcessPoolExecutor, reader: PastReader, task: list[Transcript]
) -> Future[Results] | None:
    # A worker starts here and inherits the mask, so only the parent ever sees Ctrl-C.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        return pool.submit(_read, reader, task)
    except (OSError, RuntimeError):  # A worker was killed, or could not be started.
        pool.shutdown(wait=False)
        return None
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _results(
    reader: PastReader, task: list[Transcript], future: Future[Results] | None
) -> Iterable[PastTurn | FileRead]:
    if future and not future.exception():
        return future.result()
    return (result for transcript in task for result in reader.read(transcript))


def _start() -> None:
    # Another thread of the parent may have held the streams' locks at the fork.
    sys.stdout = sys.stderr = None
    with suppress(OSError):
        os.nice(NICENESS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _read(reader: PastReader, task: list[Transcript]) -> Results:
    return [result for transcript in task for result in reader.read(transcript)]
