"""An index of each conversation's providers, branches, kinds and files, for the pages' filters.

It is kept in this process and updated from changed segments, so it costs the hooks nothing.
"""

from collections import Counter
from pathlib import Path
from sqlite3 import Connection

from msgspec import Struct

from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PINNED = "pinned"


class Facets(Struct, frozen=True, gc=False):
    provider: str
    branch: str
    kinds: tuple[str, ...]
    paths: tuple[str, ...]


class Entry(Struct, frozen=True):
    """A conversation, or a memory that belongs to no conversation."""

    at: int  # The time of its latest memory.
    segment: int
    row_ids: dict[Facets, list[int]]


class Filter(Struct, frozen=True):
    provider: str = ""
    branch: str = ""
    kind: str = ""
    file: str = ""  # Any part of a path, in any case.

    def passes(self, facets: Facets) -> bool:
        return (
            self.provider in ("", facets.provider)
            and self.branch in ("", facets.branch)
            and (not self.kind or self.kind in facets.kinds)
            and (not self.file or self.file.casefold() in "\n".join(facets.paths).casefold())
        )

    def narrowed(self, entries: list[Entry]) -> list[Entry]:
        if self == Filter():
            return entries
        return [
            Entry(entry.at, entry.segment, row_ids)
            for entry in entries
            if (row_ids := {f: own for f, own in entry.row_ids.items() if self.passes(f)})
        ]


class Catalog:
    def __init__(self) -> None:
        self._start_over(None)

    def _start_over(self, source: tuple[Path, int] | None) -> None:
        self._source = source
        self._position = 0
        self._entries: dict[int, Entry] = {}
        self._ordered: list[Entry] = []
        self._counts = {name: Counter[str]() for name in Filter.__struct_fields__}

    def current(self, read_model: ReadModel, scope: Scope) -> list[Entry]:
        """Updates the catalog, and returns its entries, newest first."""
        if self._source != (read_model.folder, scope.number):
            self._start_over((read_model.folder, scope.number))
        position = read_model.checkpoint()
        changed = segments.changed_in_scope(read_model.db, scope.number, self._position)
        for segment in changed:
            new = _entry(read_model.db, segment)
            if old := self._entries.pop(segment, None):
                self._count(old, -1)
            if new:
                self._entries[segment] = new
                self._count(new, 1)
        if changed:
            self._ordered = sorted(self._entries.values(), key=lambda e: (-e.at, -e.segment))
        self._position = position
        return self._ordered

    def values(self, name: str, limit: int) -> list[tuple[str, int]]:
        """Returns a filter's most common values, each with the number of memories that have it."""
        return [(value, n) for value, n in self._counts[name].most_common(limit) if value and n]

    def _count(self, entry: Entry, sign: int) -> None:
        for facets, row_ids in entry.row_ids.items():
            values = (facets.provider,), (facets.branch,), facets.kinds, facets.paths
            for counts, own in zip(self._counts.values(), values, strict=True):
                for value in own:
                    counts[value] += sign * len(row_ids)


def kinds_of(document: Document) -> tuple[str, ...]:
    return (document.concept, *[PINNED] * document.pinned)


def _entry(db: Connection, segment: int) -> Entry | None:
    at, row_ids = 0, dict[Facets, list[int]]()
    for document in documents.of_segment(db, segment):
        kinds = kinds_of(document)
        facets = Facets(document.provider, document.stamp.branch, kinds, document.paths)
        row_ids.setdefault(facets, []).append(document.row_id)
        at = max(at, document.at)
    return Entry(at, segment, row_ids) if row_ids else None
