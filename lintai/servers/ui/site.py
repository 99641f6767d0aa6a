"""The state that lasts from one request to the next."""

import time
from collections.abc import Mapping
from contextlib import closing
from math import inf

from lintai.base.project import Project, Tracker
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.service import MemoryService
from lintai.servers.ui.catalog import Catalog
from lintai.servers.ui.guard import new_token
from lintai.servers.ui.purge_thread import PurgeThread
from lintai.servers.ui.time_travel import Past
from lintai.store.project_store import Store
from lintai_projections.runtime.runner import Progress

# After folding for this long, a page shows stale data and says so.
FOLD_TIMEOUT_SECONDS = 2.0
# Each past date is a set of projections on disk. Keeping two lets two tabs compare dates.
KEPT_DATES = 2
# The least time between two syncs with a shared log, so that typing does not sync at every key.
FETCH_SECONDS = 5.0


class Site:
    def __init__(self, project: Project, env: Mapping[str, str]) -> None:
        self.token = new_token()
        self.store = Store(project, env)
        self.catalog = Catalog()
        self.purger = PurgeThread(self._open_for_thread)
        self.notices: dict[str, str] = {}  # Each form's result message, by the page that shows it.
        self._env = env
        self._tracker = Tracker(project)
        self._fetched = -inf
        self._pasts: dict[int, Past] = {}

    def memory(self, provider: str = DEFAULT_PROVIDER, patient: bool = False) -> MemoryService:
        if (project := self._tracker.current()).store != self.store.project.store:
            self.store.close()
            self.store = Store(project, self._env)
        return MemoryService(
            self.store, provider, self._env, inf if patient else FOLD_TIMEOUT_SECONDS
        )

    def prepare(self, progress: Progress) -> None:
        """Folds and loads in advance, so that the first page and the first search do not wait."""
        memory = self.memory(patient=True)
        if self.store.exists():
            memory.flush(progress, vectors=True)
            memory.read(self.catalog.current, None)
            memory.warm_up()

    def fetch(self) -> None:
        """Exchanges events with a shared log: others may have added or forgotten something."""
        if time.monotonic() - self._fetched >= FETCH_SECONDS and (shared := self.store.shared):
            shared.try_sync()
            self._fetched = time.monotonic()

    def past(self, as_of: int) -> Past:
        past = self._pasts.pop(as_of, None)
        if past is None or not past.is_valid(self.store.log):
            past = Past(self._open_for_thread, as_of, self.store.log.head())
        self._pasts[as_of] = past
        while len(self._pasts) > KEPT_DATES:
            self._pasts.pop(next(iter(self._pasts))).close()
        return past

    def close(self) -> None:
        while self._pasts:
            self._pasts.popitem()[1].close()
        with closing(self.store):
            self.purger.wait()

    def _open_for_thread(self) -> MemoryService:
        """Opens the memory with new connections, for use on another thread."""
        return MemoryService(Store(self.store.project, self._env), DEFAULT_PROVIDER, self._env)
