"""Purges deleted text on a thread, so that no page waits while the whole store is folded again."""

from collections.abc import Callable
from contextlib import closing
from threading import Thread

from lintai.memory import forgetting
from lintai.memory.error_reporting import report_error
from lintai.memory.forgetting import Selection
from lintai.memory.forgetting.traces import NO_TRACE, find_traces
from lintai.memory.service import MemoryService

PURGED = "What you forgot is erased. The same words may still stand in other places."


class PurgeThread:
    def __init__(self, open_memory: Callable[[], MemoryService]) -> None:
        self.problem = ""  # Why the last attempt failed.
        self._open_memory = open_memory
        self._thread = Thread()
        self._unchecked: list[tuple[Selection, bool]] = []
        self._results: list[str] = []

    @property
    def has_unchecked(self) -> bool:
        return bool(self._unchecked)

    @property
    def is_busy(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        """Starts a purge unless one is running. A running purge also handles later deletions."""
        if not self.is_busy:
            self._thread = Thread(target=self._run)
            self._thread.start()

    def start_and_check(self, selection: Selection, is_repeated: bool) -> None:
        """Starts a purge, and afterwards searches the files for traces of the selection."""
        self._unchecked.append((selection, is_repeated))
        self.start()

    def take_result(self) -> str:
        """Returns what the searches for traces found, and clears it."""
        results, self._results = list(dict.fromkeys(self._results)), []
        return " ".join(result for result in results if result != NO_TRACE or len(results) == 1)

    def wait(self) -> None:
        if self.is_busy:
            self._thread.join()

    def _run(self) -> None:
        memory, problem = self._open_memory(), ""
        with closing(memory.store):
            try:
                while not problem and forgetting.is_pending(memory.store):
                    problem = forgetting.forget(memory, Selection()).reason
                while not problem and self._unchecked and not forgetting.is_pending(memory.store):
                    selection, is_repeated = self._unchecked[0]
                    traces = find_traces(memory, selection)
                    is_clean = traces.is_clean and not is_repeated
                    self._results.append(NO_TRACE if is_clean else traces.warning() or PURGED)
                    del self._unchecked[0]
            except Exception as error:
                problem = report_error(memory.store, "ui", error)
        self.problem = problem
