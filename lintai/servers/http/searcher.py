"""A process that only searches, so that a server can use more than one core.

It reads a line for each search: the position that the answer must include, the operation and the
request. It writes the answer's length and the answer, which is empty if the server should search
by itself. It ends with its input, and so with the server.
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


class Searcher:
    """Never folds, and so never stands in the way of a write."""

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
    searcher = Searcher(open_store(sys.argv[1], create=False, online=False))
    gc.freeze()
    # An embedder of the user's may print.
    with suppress(BrokenPipeError), open(os.dup(1), "wb") as output:
        os.dup2(2, 1)
        output.write(bytes(LENGTH_BYTES))  # Ready.
        output.flush()
        for line in sys.stdin.buffer:
            answer = b""
            with suppress(Exception):  # The server will meet it too, and can mend or report it.
                answer = searcher.answer(*_decode(line))
            output.write(len(answer).to_bytes(LENGTH_BYTES) + answer)
            output.flush()


if __name__ == "__main__":
    main()
