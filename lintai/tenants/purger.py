"""Purges in the background, once for many deletions.

A purge folds the whole store again. On a thread that would slow every search, because they share
the interpreter's lock, so it runs as a process: this module.
"""

import logging
import os
import subprocess
import sys
import time
from math import inf
from pathlib import Path

from lintai.clients import DEFAULT_PROVIDER
from lintai.memory import forgetting
from lintai.memory.error_reporting import USER_ERRORS
from lintai.memory.service import MemoryService
from lintai.tenants import worker_process
from lintai.tenants.tenant_store import open_store

# Deletions come in runs.
DELAY_SECONDS = 1.0
# Under steady deleting, purges take a fifth of the time.
REST_PER_SECOND = 4
RETRY_SECONDS = 10.0
POLL_SECONDS = 0.1

logger = logging.getLogger("lintai")


class Purger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self.is_pending = False  # Other threads read it.
        self._due = inf
        self._started = self._rested = 0.0

    def request(self, delay: float = DELAY_SECONDS) -> None:
        self._due = min(self._due, time.monotonic() + delay)
        self.is_pending = True

    def tend(self) -> float:
        """Starts a purge that is due. Returns when to be called again."""
        now = time.monotonic()
        if self._process and (status := self._process.poll()) is not None:
            self._process = None
            self._rested = now + (now - self._started) * REST_PER_SECOND
            if status:
                self.request(RETRY_SECONDS)
        if not self._process and now >= max(self._due, self._rested):
            self._due, self._started = inf, now
            self._start()
        self.is_pending = self._process is not None or self._due < inf
        return now + POLL_SECONDS if self._process else max(self._due, self._rested)

    def wait(self) -> None:
        if self._process:
            self._process.wait()

    def _start(self) -> None:
        command = worker_process.command(__name__, str(self._folder))
        try:
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                **worker_process.options(),
            )
        except OSError as error:
            logger.warning("The purge could not be started: %s", error)
            self.request(RETRY_SECONDS)


def main() -> None:
    try:
        store = open_store(sys.argv[1], create=False, online=False)
        embedder = MemoryService(store, DEFAULT_PROVIDER, os.environ).embedder
        sys.exit(not forgetting.purge(store, embedder=embedder))
    except (*USER_ERRORS, OSError) as error:
        sys.exit(f"lintai: The purge is still due: {error}")


if __name__ == "__main__":
    main()
