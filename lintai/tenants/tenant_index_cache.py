"""Keeps the users who searched lately in memory, and up with the projections."""

import json
from pathlib import Path
from sqlite3 import Cursor

from lintai.tenants.tenant_index import SELECT, TenantIndex
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes.embedder import Embedder
from lintai_projections.read_model import ReadModel

# About 500,000 chat messages. The user at hand stays, however large.
MAX_BYTES = 256 << 20


class TenantIndexCache:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._by_scope: dict[int, TenantIndex] = {}  # The one used last comes last.
        self._sizes: dict[int, int] = {}
        self._bytes = 0
        self._folder: Path | None = None
        self._seen = 0

    def follow(self, read_model: ReadModel, position: int) -> None:
        """Notes what has changed. Up to `position`, all is folded and embedded."""
        if read_model.folder != self._folder:
            self._by_scope, self._sizes, self._bytes, self._folder = {}, {}, 0, read_model.folder
        elif position > self._seen and self._by_scope:
            query = "SELECT scope, row_id FROM records WHERE changed > ?"
            for scope, row_id in read_model.db.execute(query, (self._seen,)):
                if scope in self._by_scope:
                    self._by_scope[scope].stale.add(row_id)
        self._seen = position

    def of(self, read_model: ReadModel, scope: Scope) -> TenantIndex:
        if self._by_scope:  # The last request may have added columns to its user's index.
            self._weigh(*next(reversed(self._by_scope.items())))
        db, index = read_model.db, self._by_scope.pop(scope.number, None)
        self._bytes -= self._sizes.pop(scope.number, 0)
        rows: Cursor | None
        if index is None or index.is_mostly_ended:
            index = TenantIndex()
            rows = db.execute(f"{SELECT} WHERE documents.scope = ?", (scope.number,))
        else:
            stale = f"{SELECT} WHERE row_id IN (SELECT value FROM json_each(?))"
            row_ids, index.stale = list(index.stale), set()
            rows = db.execute(stale, (json.dumps(row_ids),)) if row_ids else None
        if rows:
            embedder = self._embedder
            index.put(
                rows, read_model.vectors.of_scope(scope.number, embedder) if embedder else None
            )
        if len(index) != scope.documents:  # Some were forgotten.
            kept = db.execute("SELECT row_id FROM documents WHERE scope = ?", (scope.number,))
            index.keep_only(row_id for (row_id,) in kept)
        self._weigh(scope.number, index)
        while self._bytes > MAX_BYTES and self._by_scope:
            del self._by_scope[oldest := next(iter(self._by_scope))]
            self._bytes -= self._sizes.pop(oldest)
        self._by_scope[scope.number] = index
        return index

    def _weigh(self, scope: int, index: TenantIndex) -> None:
        size = index.bytes
        self._bytes += size - self._sizes.get(scope, 0)
        self._sizes[scope] = size
