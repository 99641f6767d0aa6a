"""Keeps the users who searched lately in memory, and up with the projections."""

import json
from pathlib import Path
from sqlite3 import Cursor

from lintai.tenants.tenant_index import SELECT, Resident
from lintai_projections.folds.segments import Scope
from lintai_projections.indexes.embedder import Embedder
from lintai_projections.read_model import Generation

# About 500,000 chat messages. The user at hand stays, however large.
MAX_BYTES = 256 << 20


class Residents:
    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._by_scope: dict[int, Resident] = {}  # The one used last comes last.
        self._sizes: dict[int, int] = {}
        self._bytes = 0
        self._folder: Path | None = None
        self._seen = 0

    def follow(self, live: Generation, position: int) -> None:
        """Notes what has changed. Up to `position`, all is folded and embedded."""
        if live.folder != self._folder:
            self._by_scope, self._sizes, self._bytes, self._folder = {}, {}, 0, live.folder
        elif position > self._seen and self._by_scope:
            query = "SELECT scope, slot FROM records WHERE changed > ?"
            for scope, slot in live.db.execute(query, (self._seen,)):
                if scope in self._by_scope:
                    self._by_scope[scope].stale.add(slot)
        self._seen = position

    def of(self, live: Generation, scope: Scope) -> Resident:
        if self._by_scope:  # The last request may have added columns to its user's index.
            self._weigh(*next(reversed(self._by_scope.items())))
        db, resident = live.db, self._by_scope.pop(scope.number, None)
        self._bytes -= self._sizes.pop(scope.number, 0)
        rows: Cursor | None
        if resident is None or resident.is_mostly_ended:
            resident = Resident()
            rows = db.execute(f"{SELECT} WHERE documents.scope = ?", (scope.number,))
        else:
            stale = f"{SELECT} WHERE slot IN (SELECT value FROM json_each(?))"
            slots, resident.stale = list(resident.stale), set()
            rows = db.execute(stale, (json.dumps(slots),)) if slots else None
        if rows:
            embedder = self._embedder
            resident.put(rows, live.vectors.of_scope(scope.number, embedder) if embedder else None)
        if len(resident) != scope.documents:  # Some were forgotten.
            kept = db.execute("SELECT slot FROM documents WHERE scope = ?", (scope.number,))
            resident.keep_only(slot for (slot,) in kept)
        self._weigh(scope.number, resident)
        while self._bytes > MAX_BYTES and self._by_scope:
            del self._by_scope[oldest := next(iter(self._by_scope))]
            self._bytes -= self._sizes.pop(oldest)
        self._by_scope[scope.number] = resident
        return resident

    def _weigh(self, scope: int, resident: Resident) -> None:
        size = resident.bytes
        self._bytes += size - self._sizes.get(scope, 0)
        self._sizes[scope] = size
