"""A node's place in a shared log, as the engine's thread and `/health` see it."""

import logging
from collections.abc import Callable

from lintai_events.log import LogBusy, LogError
from lintai_events.shared.shared_log import SharedLog
from lintai_events.shared.watcher import Watcher

# Between two slices of folding. More would only run ahead of it.
BATCHES = 3
# Also how soon a node tries again after the database kept it waiting.
POLL_SECONDS = 1.0

logger = logging.getLogger("lintai")


class Replication:
    def __init__(self, shared: SharedLog, wake: Callable[[], object]) -> None:
        self.is_behind = True  # At the last look that the database answered.
        self.trouble = ""
        self._shared = shared
        self._wake = wake
        self._has_answered = False
        self._watcher = Watcher(shared.storage, self._look, POLL_SECONDS)

    def fetch(self) -> None:
        """Unless `trouble` or `is_behind`, the copy then has all that any node acknowledged."""
        if self.trouble and not self._has_answered and self._shared.is_backing_off():
            return
        self._has_answered = False
        try:
            self.is_behind = not self._shared.sync(batches=BATCHES)
        except LogBusy:
            raise
        except LogError as error:
            self.note(error)
        else:
            if self.trouble:
                logger.warning("The database answers again.")
            self.trouble = ""

    def why_unready(self) -> str:
        """For anybody's eyes, so without the database's name."""
        if self.trouble:
            return "The shared log cannot be used. See the server's output."
        return "Starting: the shared log is still being copied." if self.is_behind else ""

    def note(self, error: LogError) -> None:
        if str(error) != self.trouble:
            logger.error("%s", error)
        self.trouble = str(error)

    def close(self) -> None:
        self._watcher.stop()

    def _look(self, has_answered: bool) -> None:
        self._has_answered = has_answered
        self._wake()
