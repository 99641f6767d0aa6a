"""Follows a shared log in the background, so that no request waits for the database."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import anyio
from anyio import to_thread

from lintai.memory.error_reporting import report_error, reporting_outage
from lintai.runtime.task_group import Runtime
from lintai.runtime.wakeups import Wakeup
from lintai.store.project_store import Store
from lintai_events.log import LogError

if TYPE_CHECKING:
    from lintai.base.project import Project
    from lintai_events.shared.shared_log import Storage

# Polling only makes up for a lost notification, and sends what other processes left unsent.
POLL_SECONDS = 10.0
# Appends that follow one another closely share one call.
GATHER_SECONDS = 0.02
# While the database is unreachable, the pause between attempts doubles.
RETRY_SECONDS, MAX_RETRY_SECONDS = 0.25, 8.0


async def watch(storage: Storage, on_change: Callable[[bool], object], poll_seconds: float) -> None:
    """Calls `on_change` after appends and at each poll, with whether the database answered."""

    def changes() -> Iterator[None]:
        yield from storage.connect("").changes(poll_seconds)

    pause = 0.0
    while True:
        next_change = partial(next, changes(), None)
        with suppress(LogError):
            while True:
                # If this is cancelled, the thread releases its connection at the next poll.
                await to_thread.run_sync(next_change, abandon_on_cancel=True)
                await anyio.sleep(GATHER_SECONDS)
                pause = 0
                on_change(True)
        on_change(False)
        await anyio.sleep(pause := min(max(2 * pause, RETRY_SECONDS), MAX_RETRY_SECONDS))


class Replicator:
    """Syncs a project's store whenever either side has news, on a connection of its own."""

    def __init__(self, runtime: Runtime, on_news: Callable[[], object] = lambda: None) -> None:
        self._runtime = runtime
        self._on_news = on_news
        self._due = Wakeup()
        self._wanted: tuple[Project, Mapping[str, str]]
        self._store: Store | None = None

    def wake(self, project: Project, env: Mapping[str, str]) -> None:
        """Asks for a sync with the shared log that `env` selects. Any thread may call it."""
        self._wanted = project, env
        self._due.set()

    async def run(self) -> None:
        watched = None
        stop_watching: Callable[[], None] = lambda: None  # noqa: E731
        try:
            while True:
                await self._due.wait()
                if (storage := await to_thread.run_sync(self._sync)) != watched:
                    stop_watching()
                    if watched := storage:
                        task = partial(watch, storage, lambda _: self._due.set(), POLL_SECONDS)
                        stop_watching = self._runtime.start(task)
        finally:
            if self._store:
                self._store.close()

    def _sync(self) -> Storage | None:
        """Returns the storage to watch, if there is one."""
        project, env = self._wanted
        if not self._store or self._store.project.store != project.store:
            if self._store:
                self._store.close()
            self._store = Store(project, online=False)
        store, storage = self._store, None
        try:
            store.use(env)
            if shared := store.shared:
                storage, before = shared.storage, shared.head()
                with reporting_outage(store, shared), suppress(LogError):
                    shared.sync()
                if shared.head() != before:
                    self._on_news()
        except Exception as error:
            report_error(store, "storage", error)
        return storage
