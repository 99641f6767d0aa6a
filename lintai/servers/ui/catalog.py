"""An index of all conversations: what joins them into pieces of work, and what filters look at.

It is kept in this process and updated from changed segments, so it costs the hooks nothing.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Connection

from msgspec import Struct

from lintai.memory.rules.suggestions import CachedGroups
from lintai.recall import pieces_of_work
from lintai.recall.pieces_of_work import TRUNKS, Conversation
from lintai_projections.folds import activity, documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.segments import Scope
from lintai_projections.read_model import ReadModel

PINNED = "pinned"

Row = tuple[int, int]  # A memory's time and row id.


class Facets(Struct, frozen=True, gc=False):
    provider: str
    branch: str
    kinds: tuple[str, ...]
    paths: tuple[str, ...]


class Entry(Struct, frozen=True):
    """One conversation's memories on one branch, or a memory that belongs to no conversation."""

    at: int  # The time of its latest memory.
    segment: int
    branch: str
    rows: dict[Facets, list[Row]]
    keys: frozenset[str] = frozenset()  # Entries that share a key are one piece of work.
    turns: int = 0
    commits: int = 0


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

    def rows(self, entries: list[Entry]) -> list[Row]:
        """Returns the memories that pass, newest first."""
        passing = (own for entry in entries for f, own in entry.rows.items() if self.passes(f))
        return sorted((row for own in passing for row in own), reverse=True)


class Catalog:
    def __init__(self) -> None:
        self.said_by_user = CachedGroups()  # What rules are suggested from.
        self._start_over(None)

    def _start_over(self, source: tuple[Path, int] | None) -> None:
        self._source = source
        self._position = 0
        self._entries: dict[int, list[Entry]] = {}
        self._pieces: list[list[Entry]] = []
        self._counts = {name: Counter[str]() for name in Filter.__struct_fields__}

    def current(self, read_model: ReadModel, scope: Scope) -> list[list[Entry]]:
        """Updates the catalog, and returns the pieces of work and their entries, newest first."""
        if self._source != (read_model.folder, scope.number):
            self._start_over((read_model.folder, scope.number))
        position = read_model.checkpoint()
        changed = segments.changed_in_scope(read_model.db, scope.number, self._position)
        for segment in changed:
            new = list(_entries(read_model.db, segment))
            self._count(self._entries.get(segment, []), -1)
            self._count(new, 1)
            self._entries[segment] = new
        if changed:
            every = (entry for own in self._entries.values() for entry in own)
            groups = pieces_of_work.grouped(sorted(every, key=_newest_first), lambda e: e.keys)
            self._pieces = [sorted(group, key=_newest_first) for group in groups]
        self._position = position
        return self._pieces

    def piece_of(
        self, read_model: ReadModel, scope: Scope, session: str, branch: str = ""
    ) -> list[Entry]:
        """Returns the piece of work of a conversation on `branch`, or else on its last branch."""
        pieces = self.current(read_model, scope)
        own = self._entries.get(segments.of_session(read_model.db, scope.number, session) or 0, [])
        chosen = max(own, key=lambda entry: (entry.branch == branch, entry.at), default=None)
        return next((piece for piece in pieces if any(entry is chosen for entry in piece)), [])

    def values(self, name: str, limit: int) -> list[str]:
        """Returns a filter's most common values, in alphabetical order."""
        common = (value for value, count in self._counts[name].most_common(limit) if count)
        return sorted(filter(None, common), key=str.casefold)

    def _count(self, entries: list[Entry], sign: int) -> None:
        for entry in entries:
            for facets, rows in entry.rows.items():
                values = (facets.provider,), (facets.branch,), facets.kinds, facets.paths
                for counts, own in zip(self._counts.values(), values, strict=True):
                    for value in own:
                        counts[value] += sign * len(rows)


def kinds_of(document: Document) -> tuple[str, ...]:
    return (document.concept, *[PINNED] * document.pinned)


def _newest_first(entry: Entry) -> tuple[int, int]:
    return -entry.at, -entry.segment


def _entries(db: Connection, segment: int) -> Iterator[Entry]:
    """Divides a segment by branch. As in a briefing, its time on a trunk counts for its last."""
    every = list(documents.of_segment(db, segment))
    work = list(filter(activity.is_work, every))
    features = {turn.stamp.branch for turn in work} - TRUNKS
    last = work[-1].stamp.branch if work else ""
    by_branch: dict[str, list[Document]] = {}
    for document in every:
        branch = document.stamp.branch
        by_branch.setdefault(branch if branch in features else last, []).append(document)
    for branch, own in by_branch.items():
        rows: dict[Facets, list[Row]] = {}
        for each in own:
            facets = Facets(each.provider, each.stamp.branch, kinds_of(each), each.paths)
            rows.setdefault(facets, []).append((each.at, each.row_id))
        turns = sorted((t for t in work if t.stamp.branch == branch), key=lambda turn: turn.at)
        yield Entry(
            max(document.at for document in own),
            segment,
            branch,
            rows,
            frozenset(pieces_of_work.keys(Conversation(branch, turns)) if turns else ()),
            sum(map(activity.is_work, own)),
            sum(len(document.commits) for document in own),
        )
