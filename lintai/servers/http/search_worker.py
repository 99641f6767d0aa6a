"""The search that runs in a worker process, so that a server can use more than one core."""

import gc
import os
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai.tenants.names import User
from lintai.tenants.reading import Reader
from lintai.tenants.tenant_service import READS
from lintai.tenants.tenant_store import open_store
from lintai_projections.read_model import ReadModel

SEARCHES = ("search", "context")


def warm_up(folder: str) -> None:
    _searcher(folder)
    gc.freeze()


def search(folder: str, position: int, operation: str, request: Any) -> bytes:
    """Returns the JSON answer, which includes the log up to `position`.

    An empty answer tells the server to search by itself. It then fixes or reports any error.
    """
    with suppress(Exception):
        return _searcher(folder).answer(position, operation, request)
    return b""


class Searcher:
    """Answers searches from the projections. It never folds, so it never blocks a write."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._reader = Reader(MemoryService(store, DEFAULT_PROVIDER, os.environ).embedder)
        self._read_model: ReadModel | None = None

    def answer(self, position: int, operation: str, request: Any) -> bytes:
        folder, log = self._store.projections.folders.named(), self._store.log
        if folder is None:
            return b""
        if shared := self._store.shared:  # Another node may have acknowledged a write.
            if shared.is_backing_off() or not shared.is_current():
                return b""
            position = max(position, log.head())
        if self._read_model is None or self._read_model.folder != folder:
            if self._read_model:
                self._read_model.close()
            self._read_model = ReadModel(folder)
        with self._reader.snapshot(self._read_model) as folded:
            if folded < position:
                return b""
            user = User(log, log.key, request.user_id)
            return msgspec.json.encode(
                READS[operation](self._reader, self._read_model, user, request)
            )


@cache
def _searcher(folder: str) -> Searcher:
    return Searcher(open_store(folder, create=False, online=False))
