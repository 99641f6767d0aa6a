"""Inspects the processes that the harness started, and kills one in the middle of its work."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from subprocess import Popen

POLL_SECONDS = 0.004
# The delay before a kill grows after a hit, and shrinks when the operation ended first. About one
# kill in five then comes too late, so kills are spread over the whole operation on any machine.
FIRST_SECONDS, AFTER_HIT, AFTER_MISS = 0.03, 1.1, 0.7


def family(pid: int) -> list[int]:
    """Returns the process and its descendants, except git."""
    found = [pid]
    with suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                if b"python" in Path(f"/proc/{child}/cmdline").read_bytes():
                    found += family(int(child))
    return found


def has_open(pid: int, path: Path) -> bool:
    with suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                if os.readlink(f"/proc/{pid}/fd/{name}") == str(path):
                    return True
    return False


def locks_for_writing(pid: int, path: Path, byte: int) -> bool:
    with suppress(OSError):
        inode = f":{path.stat().st_ino}"
        for row in Path("/proc/locks").read_text().splitlines():
            *_, access, holder, file, start, end = row.split()
            covers = int(start) <= byte <= float(end.replace("EOF", "inf"))
            if (access, holder) == ("WRITE", str(pid)) and file.endswith(inode) and covers:
                return True
    return False


def is_stopped(pid: int) -> bool:
    tasks = Path(f"/proc/{pid}/task").glob("*/stat")
    with suppress(OSError):
        return all(task.read_text().rpartition(")")[2].split()[0] == "T" for task in tasks)
    return False


def starved(task: str) -> float:
    """Returns how long a process or thread has waited for a free core."""
    with suppress(OSError):
        return int(Path(f"/proc/{task}/schedstat").read_text().split()[1]) / 1e9
    return 0


class Process(Popen[bytes]):
    """A process that records, when it is waited for, how long it waited for a free core."""

    starved = 0.0

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None and self.stdout and self.stdout.closed:  # It is ending.
            with suppress(ChildProcessError):
                os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT)
                self.starved = starved(str(self.pid))
        return super().wait(timeout)


class Fuse:
    """Kills a process during one kind of operation, after an adaptive delay."""

    def __init__(self, random: Random) -> None:
        self.victim = 0  # The process killed in the last operation, if any.
        self._random = random
        self._seconds = FIRST_SECONDS

    @contextmanager
    def burning(self, process: Popen[bytes], chance: float, opened: Path | None) -> Iterator[None]:
        """Starts the delay once the file `opened` is open, since a kill during imports tests
        nothing.
        """
        self.victim = 0
        draw, share, choice = (self._random.random() for _ in range(3))
        if draw >= chance:
            yield
            return
        is_over = threading.Event()

        def burn() -> None:
            while opened and not any(has_open(pid, opened) for pid in family(process.pid)):
                if is_over.wait(POLL_SECONDS):
                    return
            if not is_over.wait(share * self._seconds) and process.poll() is None:
                victims = family(process.pid)
                with suppress(ProcessLookupError):
                    os.kill(victim := victims[int(choice * len(victims))], signal.SIGKILL)
                    self.victim = victim
            self._seconds *= AFTER_HIT if self.victim else AFTER_MISS

        thread = threading.Thread(target=burn)
        thread.start()
        try:
            yield
        finally:
            is_over.set()
            thread.join()
