"""The state that lasts from one request to the next."""

from collections.abc import Mapping
from contextlib import closing, suppress
from math import inf

from lintai.base.project import Project, Tracker
from lintai.clients import DEFAULT_PROVIDER
from lintai.memory import forgetting
from lintai.memory.error_reporting import USER_ERRORS
from lintai.memory.service import MemoryService
from lintai.runtime.replicator import Replicator
from lintai.runtime.task_group import Runtime
from lintai.servers.ui.catalog import Catalog
from lintai.servers.ui.cleanup import Cleanup
from lintai.servers.ui.guard import new_token
from lintai.servers.ui.time_travel import Past
from lintai.store.project_store import Store
from lintai_projections.generations.cutoff import Cutoff
from lintai_projections.generations.runner import Progress

# After folding for this long, a page shows stale data and says so.
FOLD_TIMEOUT_SECONDS = 2.0
# Each past date is a set of projections on disk. Keeping two lets two tabs compare dates.
KEPT_DATES = 2


class Site:
    def __init__(self, project: Project, env: Mapping[str, str]) -> None:
        self.token = new_token()
        self.store = Store(project, env)
        self.catalog = Catalog()
        self.cleanup = Cleanup(self._open_for_thread, env)
        self.notices: dict[str, str] = {}  # Each form's result message, by the page that shows it.
        self._env = env
        self._tracker = Tracker(project)
        self._pasts: dict[Cutoff, Past] = {}

    def start(self, runtime: Runtime) -> None:
        """Starts the background tasks. Call it before the first request."""
        self._runtime, self._replicator = runtime, Replicator(runtime)
        runtime.start(self.cleanup.maintainer.run)
        runtime.start(self._replicator.run)
        self.follow_shared_log()

    def follow_shared_log(self) -> None:
        """The store may be created, moved or joined to a shared log while the server runs."""
        self._replicator.wake(self.store.project, self._env)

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

    def past(self, cutoff: Cutoff) -> Past:
        past = self._pasts.pop(cutoff, None)
        if past is None or not past.is_valid(self.store.log):
            past = Past(self._open_for_thread, cutoff, self.store)
            self._runtime.start(past.run)
        self._pasts[cutoff] = past
        while len(self._pasts) > KEPT_DATES:
            self._pasts.pop(next(iter(self._pasts))).close()
        return past

    def close(self) -> None:
        """Finishes any pending purge. If it cannot, the next command does."""
        while self._pasts:
            self._pasts.popitem()[1].close()
        with closing(self.store), suppress(*USER_ERRORS):
            if forgetting.is_pending(self.store):
                forgetting.purge(self.store, embedder=self.memory().embedder)

    def _open_for_thread(self) -> MemoryService:
        """Opens the memory with new connections, for use on another thread."""
        return MemoryService(Store(self.store.project, self._env), DEFAULT_PROVIDER, self._env)
