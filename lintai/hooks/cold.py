"""Runs the hook's handler in a child process, when no server answers.

The relay only waits for the child. No timer can interrupt SQLite or native code, but a child can
always be killed, so the hook keeps its time limit whatever the handler does.
"""

import marshal
import os
import signal
import sys
import time
from contextlib import suppress

from lintai.base.hook_protocol import OutOfTime, Request
from lintai_projections.heap import ONE_THREAD

# How long a child outlives the deadline if its parent was killed first.
ORPHAN_SECONDS = 0.5
REAP_SECONDS = 0.025
# The thread that copies the log needs the interpreter often, and briefly.
SWITCH_SECONDS = 0.0002


def run(request: Request) -> bytes:
    """Raises `ChildProcessError` if the handler died before it had answered."""
    while os.open(os.devnull, os.O_RDWR) < 2:
        pass  # Fills any closed standard descriptor, whose number a pipe would get otherwise.
    reading, writing = os.pipe()
    # On macOS, name look-ups and Apple's frameworks can crash a child that was only forked.
    child = _spawn(request, writing) if sys.platform == "darwin" else _fork(request, writing)
    os.close(writing)
    received = b""
    try:
        while chunk := os.read(reading, 65536):  # Ends when the child does.
            received += chunk
    except OutOfTime:
        if not received.endswith(b"\n"):  # Otherwise only maintenance was left, which can wait.
            raise
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for kill in (os.killpg, os.kill):  # The group holds any git that it started.
            with suppress(OSError):
                kill(child, signal.SIGKILL)
        with suppress(OutOfTime):  # Not even SIGKILL ends a process that waits for a slow disk.
            signal.setitimer(signal.ITIMER_REAL, REAP_SECONDS)
            os.waitpid(child, 0)
            signal.setitimer(signal.ITIMER_REAL, 0)
    if not received.endswith(b"\n"):
        raise ChildProcessError
    answer, _, complaint = received.partition(b"\n")
    with suppress(OSError):  # The client may have closed it.
        os.write(2, complaint)
    return answer


def _fork(request: Request, answers: int) -> int:
    """Saves a second start of Python."""
    if (child := os.fork()) == 0:
        _be_the_child(request, answers)
    return child


def _spawn(request: Request, answers: int) -> int:
    reading, writing = os.pipe()
    # Without -P, Python would import from the working directory, which may be a stranger's.
    command = sys.executable, "-P", "-m", __name__
    streams = [
        (os.POSIX_SPAWN_DUP2, reading, 0),
        (os.POSIX_SPAWN_DUP2, answers, 1),
        (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
    ]
    child = os.posix_spawn(sys.executable, command, os.environ, file_actions=streams)
    os.close(reading)
    with suppress(BrokenPipeError), open(writing, "wb") as pipe:
        pipe.write(marshal.dumps(request))
    return child


def _be_the_child(request: Request, answers: int) -> None:
    """Never returns."""
    try:
        _detach(answers, request[-1])
        _handle(request, answers)
    finally:
        os._exit(0)


def _detach(keep: int, deadline: float) -> None:
    """A child that holds one of the client's pipes would keep the client waiting."""
    os.setpgid(0, 0)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), 0) + ORPHAN_SECONDS)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.closerange(3, keep)
    os.closerange(keep + 1, 4096)


def _handle(request: Request, answers: int) -> None:
    import gc

    gc.disable()  # The process is short, and collecting during imports costs a tenth of it.
    sys.setswitchinterval(SWITCH_SECONDS)
    os.environ.update(ONE_THREAD)
    _import_msgspec()
    from lintai.hooks.handler import handle
    from lintai.store.project_store import Store

    def send(line: bytes) -> None:
        os.write(answers, line + b"\n")

    if complaint := handle(request, lambda project: Store(project, online=False), send, True):
        send(f"lintai: {complaint}".encode(errors="replace"))


def _import_msgspec() -> None:
    """Imports msgspec as if the optional `typing_extensions` were not installed.

    That package loads `inspect`, `ast` and `dis`, which take as long as Python's own start.
    """
    if "typing_extensions" not in sys.modules:
        sys.modules["typing_extensions"] = None  # type: ignore[assignment]
        try:
            import msgspec  # noqa: F401
        finally:
            del sys.modules["typing_extensions"]


if __name__ == "__main__":
    _be_the_child(marshal.loads(sys.stdin.buffer.read()), os.dup(1))
