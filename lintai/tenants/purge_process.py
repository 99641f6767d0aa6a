"""Purges deleted text in a child process, once for many deletions.

A purge folds the whole store again. On a thread, that would slow every search by competing for the
interpreter's lock. So `PurgeProcess` runs this module as a program.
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

# Deletions come in bursts, so a purge waits this long for more.
DELAY_SECONDS = 1.0
# The pause after each second of purging. Under steady deletion, purges take a fifth of the time.
REST_PER_SECOND = 4
RETRY_SECONDS = 10.0
POLL_SECONDS = 0.1

logger = logging.getLogger("lintai")


class PurgeProcess:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self.is_pending = False  # Other threads read it.
        self._due = inf
        self._started = self._rested = 0.0

    def request(self, delay: float = DELAY_SECONDS) -> None:
        self._due = min(self._due, time.monotonic() + delay)
        self.is_pending = True

    def poll(self) -> float:
        """Starts a purge if one is due. Returns the monotonic time at which to call again."""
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
            logger.warning(
                "Cleanup of deleted text could not start, and will be retried: %s", error
            )
            self.request(RETRY_SECONDS)


def main() -> None:
    try:
        store = open_store(sys.argv[1], create=False, online=False)
        embedder = MemoryService(store, DEFAULT_PROVIDER, os.environ).embedder
        sys.exit(not forgetting.purge(store, embedder=embedder))
    except (*USER_ERRORS, OSError) as error:
        sys.exit(f"lintai: Cleanup of deleted text failed, and will be retried: {error}")


if __name__ == "__main__":
    main()
