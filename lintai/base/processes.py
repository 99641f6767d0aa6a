"""Runs a program so that no process is left running after a timeout or a signal."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Literal, NamedTuple

POLL_SECONDS = 0.01
# Lets a client end its tools, run its last hook and finish its transcript.
GRACE_SECONDS = 5.0
MAX_OUTPUT_BYTES = 32_000_000


class Stopped(Exception):
    """The user has asked the command to end."""


class Stop:
    """Records a signal, so that the work can stop at a safe point."""

    def __init__(self) -> None:
        self.signal = 0

    def check(self, *_progress: int) -> None:
        if self.signal:
            raise Stopped


class Ran(NamedTuple):
    ending: Literal["exited", "timeout", "interrupted"]
    status: int
    stdout: str
    stderr: str
    ms: int


def ending_signals() -> list[signal.Signals]:
    """Returns the signals that stop a command, without those that are ignored, as under nohup."""
    usual = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
    return [each for each in usual if signal.getsignal(each) != signal.SIG_IGN]


@contextmanager
def catching_signals() -> Iterator[Stop]:
    stop = Stop()
    is_main = threading.current_thread() is threading.main_thread()
    before = {
        number: signal.signal(number, lambda number, _frame: setattr(stop, "signal", number))
        for number in ending_signals()
        if is_main
    }
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def run(
    command: Sequence[str] | str,
    folder: Path,
    env: Mapping[str, str],
    seconds: float,
    stop: Stop,
    stdin: str = "",
) -> Ran:
    """Runs a command for at most `seconds`. A string is run by the shell.

    Output goes to temporary files, because a leftover child process could keep a pipe open.
    """
    with (
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        given.write(stdin.encode())
        given.seek(0)
        started = time.monotonic()
        child = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env={**env, "PWD": str(folder)},
            stdin=given,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
        try:
            while child.poll() is None and not stop.signal and time.monotonic() < started + seconds:
                time.sleep(POLL_SECONDS)
            ms, has_exited = round((time.monotonic() - started) * 1000), child.poll() is not None
        finally:
            _end(child)
        cut: Literal["timeout", "interrupted"] = "interrupted" if stop.signal else "timeout"
        return Ran("exited" if has_exited else cut, child.returncode, _tail(out), _tail(err), ms)


def kill_group(leader: int) -> None:
    """Kills a process that was started in its own session, and its children."""
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def _end(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError, subprocess.TimeoutExpired):
        os.killpg(child.pid, signal.SIGTERM)
        child.wait(GRACE_SECONDS)
    kill_group(child.pid)
    child.kill()
    child.wait()


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - MAX_OUTPUT_BYTES, 0))
    return file.read().decode(errors="replace")
