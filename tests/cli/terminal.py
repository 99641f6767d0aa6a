"""A program in a pseudo-terminal."""

import fcntl
import os
import pty
import re
import select
import struct
import subprocess
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.server import HAS_PROC
from tests.support.waiting import TIMEOUT_SECONDS, eventually


class Terminal:
    def __init__(self, descriptor, process):
        self._descriptor = descriptor
        self.process = process

    def type(self, keys):
        if "\x03" in keys:
            self.wait_until_blocked()
        os.write(self._descriptor, keys.encode())

    def wait_until_blocked(self):
        """Python misses a signal that comes just before a blocking read, until that read ends."""

        def state():
            if HAS_PROC:
                return Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(") ")[2]
            command = ["ps", "-o", "state=", "-p", str(self.process.pid)]
            return subprocess.check_output(command, text=True).strip()

        eventually(lambda: state().startswith("S"))

    def read(self, until=None):
        """Up to a pattern, or else to the end."""
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with an error.
            while not (until and re.search(until.encode(), shown)):
                assert select.select([self._descriptor], [], [], TIMEOUT_SECONDS)[0], shown
                if not (chunk := os.read(self._descriptor, 65536)):
                    break
                shown += chunk
        return shown.decode().replace("\r\n", "\n")


@contextmanager
def terminal(machine, *argv, columns=80, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
    env = machine.env | {"TERM": "xterm"} | env
    with subprocess.Popen(
        argv, cwd=machine.repo, env=env, preexec_fn=lambda: os.login_tty(theirs)
    ) as run:
        os.close(theirs)
        try:
            yield Terminal(ours, run)
        finally:
            run.kill()
            os.close(ours)


def shown(machine, *arguments, **options):
    with terminal(machine, "lintai", *arguments, **options) as screen:
        return screen.read()
