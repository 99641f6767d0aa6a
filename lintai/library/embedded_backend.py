"""The backend that runs the store in this process."""

import atexit
import os
from pathlib import Path
from typing import Any

from lintai.base.errors import LintaiError, MemoryUnavailable
from lintai.runtime.task_group import Runtime
from lintai.tenants import forks
from lintai.tenants.engine import Engine
from lintai.tenants.tenant_store import open_store
from lintai_events.log import LogError


class Embedded:
    def __init__(self, path: str | os.PathLike[str], redact: bool) -> None:
        self._folder = Path(path).expanduser().resolve()
        self._redact = redact
        self._is_closed = False
        self._engine = self._new_engine()
        atexit.register(self.close)  # Deleted text is purged even if the caller never closes.

    def call(self, operation: str, body: bytes, timeout: float) -> Any:
        engine = self._own_engine()
        try:
            return engine.submit(engine.prepare(operation, body)).result(timeout)
        except TimeoutError:
            raise MemoryUnavailable(f"No answer from memory in {timeout:g} s. Try again.") from None

    def close(self) -> None:
        atexit.unregister(self.close)
        self._is_closed = True
        forks.close_engine(self._engine)

    def _own_engine(self) -> Engine:
        """An engine's thread does not survive a fork, so a child starts its own."""
        if self._is_closed:
            raise LintaiError("This memory is closed. Open it again.")
        if self._engine.pid != os.getpid():
            with forks.lock:
                if self._engine.pid != os.getpid():
                    self._engine = self._new_engine()
        return self._engine

    def _new_engine(self) -> Engine:
        def start(runtime: Runtime) -> Engine:
            store = open_store(self._folder, online=False)
            return Engine(runtime, store, os.environ, self._redact)

        try:
            return forks.start_engine(self._folder, start)
        except (LogError, OSError) as error:
            raise LintaiError(str(error)) from error
