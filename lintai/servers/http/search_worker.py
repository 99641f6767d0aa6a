"""A process that only searches, so that a server can use more than one core.

It reads one JSON line for each search: the log position that the answer must include, the operation
and the request. It writes the answer's length and then the answer. An empty answer tells the server
to run the search itself. The process exits when its input closes, so it never outlives the server.
"""

import gc
import os
import sys
from contextlib import suppress

import msgspec

from lintai.clients import DEFAULT_PROVIDER
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai.tenants.names import User
from lintai.tenants.reading import Reader
from lintai.tenants.schemas import OPERATIONS
from lintai.tenants.tenant_service import READS
from lintai.tenants.tenant_store import open_store
from lintai_projections.read_model import ReadModel

LENGTH_BYTES = 4
SEARCHES = ("search", "context")

_decode = msgspec.json.Decoder(tuple[int, str, msgspec.Raw]).decode


class SearchWorker:
    """Answers searches from the projections. It never folds, so it never blocks a write."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._reader = Reader(MemoryService(store, DEFAULT_PROVIDER, os.environ).embedder)
        self._read_model: ReadModel | None = None

    def answer(self, position: int, operation: str, encoded: msgspec.Raw) -> bytes:
        request = msgspec.json.decode(encoded, type=OPERATIONS[operation].request)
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


def main() -> None:
    searcher = SearchWorker(open_store(sys.argv[1], create=False, online=False))
    gc.freeze()
    # A user's embedder may print, so answers use a private copy of standard output.
    with suppress(BrokenPipeError), open(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        # An empty answer tells the server that this worker is ready.
        output.write(bytes(LENGTH_BYTES))
        output.flush()
        for line in sys.stdin.buffer:
            answer = b""
            # The server then searches itself, and fixes or reports the error.
            with suppress(Exception):
                answer = searcher.answer(*_decode(line))
            output.write(len(answer).to_bytes(LENGTH_BYTES) + answer)
            output.flush()


if __name__ == "__main__":
    main()
