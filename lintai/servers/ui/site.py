"""What lasts from one request to the next."""

import time
from collections.abc import Mapping
from contextlib import closing
from math import inf

from lintai.base.project import Project, Tracker
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.service import MemoryService
from lintai.servers.ui.catalog import Catalog
from lintai.servers.ui.guard import new_token
from lintai.servers.ui.purger import Purger
from lintai.servers.ui.time_travel import Past
from lintai.store.project_store import Store
from lintai_projections.runtime.runner import Progress

# After this much folding a page makes do with what there is, and says so.
PATIENCE_SECONDS = 2.0
# Each is a set of projections on disk. Two tabs can then compare two dates.
KEPT_DATES = 2
# Not for every key that is typed.
FETCH_SECONDS = 5.0


class Site:
    def __init__(self, project: Project, env: Mapping[str, str]) -> None:
        self.token = new_token()
        self.store = Store(project, env)
        self.catalog = Catalog()
        self.purger = Purger(self._opened_anew)
        self.notices: dict[str, str] = {}  # What a form did, by the page that is to say it.
        self._env = env
        self._tracker = Tracker(project)
        self._fetched = -inf
        self._pasts: dict[int, Past] = {}

    def memory(self, provider: str = DEFAULT_PROVIDER, patient: bool = False) -> MemoryService:
        if (project := self._tracker.current()).store != self.store.project.store:
            self.store.close()
            self.store = Store(project, self._env)
        return MemoryService(self.store, provider, self._env, inf if patient else PATIENCE_SECONDS)

    def prepare(self, progress: Progress) -> None:
        """Does beforehand what the first page and the first search would wait for."""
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
            past = Past(self._opened_anew, as_of, self.store.log.head())
        self._pasts[as_of] = past
        while len(self._pasts) > KEPT_DATES:
            self._pasts.pop(next(iter(self._pasts))).close()
        return past

    def close(self) -> None:
        while self._pasts:
            self._pasts.popitem()[1].close()
        with closing(self.store):
            self.purger.wait()

    def _opened_anew(self) -> MemoryService:
        """With connections of its own, for another thread."""
        return MemoryService(Store(self.store.project, self._env), DEFAULT_PROVIDER, self._env)
