"""Fetches from a shared log before each answer, so that it includes other nodes' writes.

It also tells `/health` whether this node's copy is current.
"""

import logging
from collections.abc import Callable
from functools import partial

from lintai.runtime.replicator import watch
from lintai.runtime.task_group import Runtime
from lintai_events.log import LogBusy, LogError
from lintai_events.shared.shared_log import SharedLog

# The batches fetched between two slices of folding. More would only run ahead of the fold.
BATCHES = 3
# This is also how soon a node retries after the database timed out.
POLL_SECONDS = 1.0

logger = logging.getLogger("lintai")


class Replication:
    def __init__(self, runtime: Runtime, shared: SharedLog, wake: Callable[[], object]) -> None:
        self.is_behind = True  # As of the last fetch that succeeded.
        self.error = ""
        self._shared = shared
        self._wake = wake
        self._has_answered = False
        self.close = runtime.start(partial(watch, shared.storage, self._on_poll, POLL_SECONDS))

    def fetch(self) -> None:
        """Copies new events from the shared log.

        Afterwards the copy has every write that any node acknowledged, unless `error` or
        `is_behind` is set.
        """
        if self.error and not self._has_answered and self._shared.is_backing_off():
            return
        self._has_answered = False
        try:
            self.is_behind = not self._shared.sync(batches=BATCHES)
        except LogBusy:
            raise
        except LogError as error:
            self.record_error(error)
        else:
            if self.error:
                logger.warning("The database is reachable again.")
            self.error = ""

    def why_unready(self) -> str:
        """Returns why the node is not ready, or "". The text is public, so it names no database."""
        if self.error:
            return "The shared log cannot be used. See the server's output."
        return "Starting: the shared log is still being copied." if self.is_behind else ""

    def record_error(self, error: LogError) -> None:
        if str(error) != self.error:
            logger.error("%s", error)
        self.error = str(error)

    def _on_poll(self, has_answered: bool) -> None:
        self._has_answered = has_answered
        self._wake()
