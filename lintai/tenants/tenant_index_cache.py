"""A least-recently-used cache of tenants' indexes, kept current with the projections."""

from collections.abc import Iterator
from pathlib import Path

from lintai.tenants.tenant_index import TenantIndex
from lintai_projections.folds import documents, records
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes import ranking_rows
from lintai_projections.indexes.embedder import Embedder
from lintai_projections.read_model import ReadModel

# About 500,000 chat messages. The index in use is never evicted, however large it is.
MAX_BYTES = 256 << 20


class TenantIndexCache:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._by_scope: dict[int, TenantIndex] = {}  # The most recently used comes last.
        self._sizes: dict[int, int] = {}
        self._bytes = 0
        self._folder: Path | None = None
        self._seen = 0

    def follow(self, read_model: ReadModel, position: int) -> None:
        """Marks changed documents as stale. Events up to `position` must be folded and embedded."""
        if read_model.folder != self._folder:
            self._by_scope, self._sizes, self._bytes, self._folder = {}, {}, 0, read_model.folder
        elif position > self._seen and self._by_scope:
            for scope, row_ids in records.changed_since(read_model.db, self._seen).items():
                if scope in self._by_scope:
                    self._by_scope[scope].stale.update(row_ids)
        self._seen = position

    def of(self, read_model: ReadModel, scope: Scope) -> TenantIndex:
        if self._by_scope:  # The last request may have added columns to its user's index.
            self._update_size(*next(reversed(self._by_scope.items())))
        db, index = read_model.db, self._by_scope.pop(scope.number, None)
        self._bytes -= self._sizes.pop(scope.number, 0)
        rows: Iterator[ranking_rows.TenantRow] | None
        if index is None or index.is_mostly_dropped:
            index = TenantIndex()
            rows = ranking_rows.tenant_rows(db, scope.number)
        else:
            row_ids, index.stale = list(index.stale), set()
            rows = ranking_rows.tenant_rows_at(db, row_ids) if row_ids else None
        if rows:
            embedder = self._embedder
            index.put(
                rows, read_model.vectors.of_scope(scope.number, embedder) if embedder else None
            )
        if len(index) != scope.documents:  # Some documents were forgotten.
            index.keep_only(documents.row_ids_of_scope(db, scope.number))
        self._update_size(scope.number, index)
        while self._bytes > MAX_BYTES and self._by_scope:
            del self._by_scope[oldest := next(iter(self._by_scope))]
            self._bytes -= self._sizes.pop(oldest)
        self._by_scope[scope.number] = index
        return index

    def _update_size(self, scope: int, index: TenantIndex) -> None:
        size = index.bytes
        self._bytes += size - self._sizes.get(scope, 0)
        self._sizes[scope] = size
