"""A throw-away project, and the environment that its processes run in."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lintai.base.hook_protocol import DEFAULT_BUDGET_MS
from tests.support.machine import Machine
from tests.support.processes import SCRIPTS, Forked, ForkServer
from tools.harness.book import Book
from tools.harness.processes import Process

# With a fork server, one process in this many is still a new start of Python.
FRESH_EVERY = 20
BUDGET_SECONDS = DEFAULT_BUDGET_MS / 1000
# Only root can set the real clock. This fake one is read at each call, so running servers see it.
_CLOCK = """
import time
real = time.time_ns
time.time_ns = lambda: real() - int(__import__("os").readlink({link!r})) * 10**9
time.time = lambda: time.time_ns() / 1e9
"""


class Site:
    def __init__(self, folder: Path, seed: int, grace: float) -> None:
        """`grace` is how long a hook may take past its budget, to be started and reaped."""
        self.folder = folder
        self.seed = seed
        self.grace = grace
        self.book = Book()
        self.machine = Machine(folder, folder)
        self.machine.commit(".gitignore", ".lint-ai/\n")
        self.prefix: tuple[str, ...] = ()  # It is put before every worker's command.
        self.kills = False
        self.forks: ForkServer | None = None
        self._started = count()
        self._behind = 0

    @property
    def store(self) -> Path:
        return self.machine.store

    @property
    def log(self) -> Path:
        return self.store / "log.db"

    def files(self) -> list[Path]:
        """Returns all of lintai's files: the store, the file views, and the user's own folder."""
        folders = self.store, self.machine.views, self.machine.home / ".local"
        found = (Path(top, n) for each in folders for top, _, names in os.walk(each) for n in names)
        return list(found)

    def start(self, *argv: str | Path, env: dict[str, str], **options: Any) -> Process | Forked:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = self.machine.env | {"LINT_AI_HOOK_TIMEOUT_MS": str(DEFAULT_BUDGET_MS)} | env
        if self.forks and next(self._started) % FRESH_EVERY:
            program = [str(SCRIPTS / argv[0]), *map(str, argv[1:])]
            return self.forks.fork(program, self.machine.repo, env, options.get("stderr"))
        command = [*self.prefix, *argv]
        return Process(command, cwd=self.machine.repo, env=env, **pipes | options)

    def now(self) -> str:
        return (datetime.now(UTC) - timedelta(seconds=self._behind)).isoformat()

    def set_clock_back(self, seconds: int) -> None:
        """Sets the fake clock back. Only processes started after the first call use that clock."""
        folder, self._behind = self.folder / "clock", seconds
        if not folder.exists():
            folder.mkdir()
            (folder / "sitecustomize.py").write_text(_CLOCK.format(link=str(folder / "behind")))
            self.machine.env["PYTHONPATH"] = str(folder)
        (folder / "next").symlink_to(str(seconds))
        (folder / "next").replace(folder / "behind")

    def holders(self, word: str) -> list[str]:
        """Returns the files of lintai that contain the word."""
        found = []
        for path in self.files():
            try:
                if word.encode() in path.read_bytes():
                    found.append(str(path.relative_to(self.machine.home)))
            except (FileNotFoundError, IsADirectoryError):
                continue
        return found


@contextmanager
def new_site(seed: int, grace: float) -> Iterator[Site]:
    with TemporaryDirectory(prefix="faults") as folder:
        yield Site(Path(folder).resolve(), seed, grace)
