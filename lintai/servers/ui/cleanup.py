"""Has deleted text purged in the background, and afterwards checks the files for traces of it."""

from collections.abc import Callable, Mapping
from contextlib import closing

from anyio import to_thread

from lintai.memory import forgetting
from lintai.memory.error_reporting import report_error
from lintai.memory.forgetting import Selection
from lintai.memory.forgetting.traces import NO_TRACE, find_traces
from lintai.memory.service import MemoryService
from lintai.runtime.maintainer import Maintainer
from lintai.store.project_store import Store

PURGED = "What you forgot is erased. The same words may still stand in other places."


class Cleanup:
    def __init__(self, open_memory: Callable[[], MemoryService], env: Mapping[str, str]) -> None:
        self.maintainer = Maintainer(env, self._after_attempt)
        self._open_memory = open_memory
        self._unchecked: list[tuple[Selection, bool]] = []
        self._results: list[str] = []

    def continue_if_due(self, store: Store) -> bool:
        """Returns whether a purge or a check is due, and makes sure that it is then under way."""
        is_due = bool(self._unchecked) or forgetting.is_pending(store)
        if is_due and not self.maintainer.is_pending:
            self.maintainer.request(store)
        return is_due

    def start(self, store: Store, selection: Selection, is_repeated: bool) -> None:
        """Starts a purge, and afterwards searches the files for traces of the selection."""
        self._unchecked.append((selection, is_repeated))
        self.maintainer.request(store)

    def take_result(self) -> str:
        """Returns what the searches for traces found, and clears it."""
        results, self._results = list(dict.fromkeys(self._results)), []
        return " ".join(result for result in results if result != NO_TRACE or len(results) == 1)

    async def _after_attempt(self) -> None:
        if self._unchecked:
            await to_thread.run_sync(self._check)

    def _check(self) -> None:
        memory = self._open_memory()
        with closing(memory.store):
            try:
                while self._unchecked and not forgetting.is_pending(memory.store):
                    selection, is_repeated = self._unchecked[0]
                    traces = find_traces(memory, selection)
                    is_clean = traces.is_clean and not is_repeated
                    self._results.append(NO_TRACE if is_clean else traces.warning() or PURGED)
                    del self._unchecked[0]
            except Exception as error:  # The maintainer then tries again.
                self.maintainer.problem = report_error(memory.store, "ui", error)
