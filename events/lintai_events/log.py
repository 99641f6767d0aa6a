"""The `Log` interface, which the SQLite, PostgreSQL and shared logs implement, and its errors."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from lintai_events.event import Draft, Event


class LogError(Exception):
    """The log cannot be used. The message names the cause and the remedy."""


class LogBusy(LogError):
    """Another process held the log for longer than the caller would wait."""


class LogAway(LogError):
    """The database of a shared log is unreachable, or rejects the request."""


class LogUnwritable(LogError):
    """The log's disk is full or failing, or its permissions deny access."""


class LogDamaged(LogError):
    """A log's file cannot be read, and was left as it is."""

    def __init__(self, path: Path, cause: object, remedy: str) -> None:
        self.path = path
        self.finding = f"{path} is damaged ({cause}) and was left as it is."
        super().__init__(f"{self.finding} {remedy}")


class LogTooNew(LogError):
    """A newer release wrote the log, which is left untouched."""


class Log(Protocol):
    @property
    def node(self) -> str:
        """The id of the store that this process writes as. Each new event carries it."""

    @property
    def key(self) -> str:
        """The secret key for hashing a caller's identifiers before they go into an envelope."""

    def append(self, drafts: Sequence[Draft], wait: float = ...) -> list[Event]:
        """Stores all drafts durably, or none. Returns the events that are new.

        A tombstone erases what it names in the same transaction. Each copy of its subject (see
        `copy_of`) gets a tombstone too. If a draft's subject already has a tombstone, only the
        envelope is stored, and the event is not returned.
        """

    def merge(self, events: Iterable[Event], key: str = "") -> int:
        """Appends another log's events, keeping their time and node. Returns how many were new.

        This log adopts the other log's `key` if it has never held a memory.
        """

    def read(self, after: int = 0, limit: int = ..., types: Collection[str] = ()) -> list[Event]:
        """Returns the events after a position, in order. `types` filters them."""

    def about(self, scope: str, subjects: Collection[str] | None = None) -> Iterator[Event]:
        """Yields the unerased events of the subjects (default: all) and of their copies."""

    def scopes(self) -> list[str]:
        """Returns the scopes that have at least one event with a subject."""

    def last(self, types: Collection[str]) -> Event | None:
        """The latest event of any of the types."""

    def compact(self, wait: float = ...) -> None:
        """Frees the space of erased bodies and removes their traces from local files, or raises."""

    def known(self, ids: Collection[str]) -> set[str]:
        """Returns the given event ids that are in the log."""

    def lsn_of(self, id: str) -> int:
        """The LSN of the event with this id, erased or not; 0 if there is none."""

    def head(self) -> int:
        """The last position; 0 while empty."""

    def close(self) -> None: ...
