"""Learning that a shared log has grown: by its notifications, with a poll behind them."""

import threading
from collections.abc import Callable
from contextlib import suppress

from lintai_events.log import LogError
from lintai_events.shared.shared_log import Storage

# Appends that follow one another closely share one call.
GATHER_SECONDS = 0.02
# While the database is away, the pause between attempts doubles.
RETRY_SECONDS, MAX_RETRY_SECONDS = 0.25, 8.0


class Watcher:
    """Calls `look` from a thread of its own, with whether the database has just answered."""

    def __init__(
        self, storage: Storage, look: Callable[[bool], object], poll_seconds: float
    ) -> None:
        self.storage = storage
        self._look = look
        self._poll_seconds = poll_seconds
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name="watch", daemon=True).start()

    def stop(self) -> None:
        """The thread lets go of its connection by the next poll."""
        self._stopped.set()

    def _run(self) -> None:
        pause = 0.0
        while not self._stopped.wait(pause):
            with suppress(LogError):
                for _ in self.storage.connect("").changes(self._poll_seconds):
                    pause = 0
                    if self._stopped.wait(GATHER_SECONDS):
                        return
                    self._look(True)
            pause = min(max(2 * pause, RETRY_SECONDS), MAX_RETRY_SECONDS)
            self._look(False)
