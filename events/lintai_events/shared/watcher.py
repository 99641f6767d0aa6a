"""Detects new events in a shared log through notifications, with polling as a fallback."""

import threading
from collections.abc import Callable
from contextlib import suppress

from lintai_events.log import LogError
from lintai_events.shared.shared_log import Storage

# Appends that follow one another closely share one call.
GATHER_SECONDS = 0.02
# While the database is unreachable, the pause between attempts doubles.
RETRY_SECONDS, MAX_RETRY_SECONDS = 0.25, 8.0


class Watcher:
    """Calls `on_change` from its own thread. The argument says whether the database answered."""

    def __init__(
        self, storage: Storage, on_change: Callable[[bool], object], poll_seconds: float
    ) -> None:
        self.storage = storage
        self._on_change = on_change
        self._poll_seconds = poll_seconds
        self._stopped = threading.Event()
        threading.Thread(target=self._run, name="watch", daemon=True).start()

    def stop(self) -> None:
        """Returns at once. The thread releases its connection by the next poll."""
        self._stopped.set()

    def _run(self) -> None:
        pause = 0.0
        while not self._stopped.wait(pause):
            with suppress(LogError):
                for _ in self.storage.connect("").changes(self._poll_seconds):
                    pause = 0
                    if self._stopped.wait(GATHER_SECONDS):
                        return
                    self._on_change(True)
            pause = min(max(2 * pause, RETRY_SECONDS), MAX_RETRY_SECONDS)
            self._on_change(False)
