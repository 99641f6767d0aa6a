"""Syncs a store with its shared log in the background, so that no warm hook waits for that."""

import threading
from collections.abc import Callable, Mapping
from contextlib import suppress

from lintai.base.project import Project
from lintai.memory.error_reporting import report_error, reporting_outage
from lintai.store.project_store import Store
from lintai_events.log import LogError
from lintai_events.shared.watcher import Watcher

# Polling only makes up for a lost notification, and sends what other processes left unsent.
POLL_SECONDS = 10.0


class Replicator:
    """Runs on its own thread, with its own connection to the store."""

    def __init__(self, project: Project, on_news: Callable[[], object]) -> None:
        self._store = Store(project, online=False)
        self._on_news = on_news
        self._env: Mapping[str, str] = {}
        self._due = threading.Event()
        self._watcher: Watcher | None = None
        threading.Thread(target=self._run, name="follow", daemon=True).start()

    def wake(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._due.set()

    def _run(self) -> None:
        while self._due.wait():
            self._due.clear()
            try:
                self._follow()
            except Exception as error:
                report_error(self._store, "storage", error)

    def _follow(self) -> None:
        store = self._store
        store.use(self._env)
        shared = store.shared
        if self._watcher and not (shared and shared.storage == self._watcher.storage):
            self._watcher.stop()
            self._watcher = None
        if not shared:
            return
        self._watcher = self._watcher or Watcher(
            shared.storage, lambda _: self._due.set(), POLL_SECONDS
        )
        before = shared.head()
        with reporting_outage(store, shared), suppress(LogError):
            shared.sync()
        if shared.head() != before:
            self._on_news()
