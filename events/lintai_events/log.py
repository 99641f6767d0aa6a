"""What every form of the log offers."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from lintai_events.event import Draft, Event


class LogError(Exception):
    """The log cannot be used. The message names the cause and the remedy."""


class LogBusy(LogError):
    """Another process held the log for longer than the caller would wait."""


class LogAway(LogError):
    """The database of a shared log cannot be reached, or refuses."""


class LogUnwritable(LogError):
    """Its disk is full or failing, or its permissions are in the way."""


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
        """The checkout that this process writes as."""

    @property
    def key(self) -> str:
        """The secret with which identifiers that a caller chose are hashed for envelopes."""

    def append(self, drafts: Sequence[Draft], wait: float = ...) -> list[Event]:
        """Stores all drafts durably, or none. Returns those that were not there already.

        A tombstone erases what it names in the same transaction, and gives its subject's copies
        tombstones too. A draft that a tombstone bars leaves its envelope, and is not returned.
        """

    def merge(self, events: Iterable[Event], key: str = "") -> int:
        """Like `append`, for another log's events, which keep their time and node. Returns a count.

        The other log's `key` is taken over if this one has never held a memory.
        """

    def read(self, after: int = 0, limit: int = ..., types: Collection[str] = ()) -> list[Event]:
        """The events past a position, in order; of the given types, if any."""

    def about(self, scope: str, subjects: Collection[str] | None = None) -> Iterator[Event]:
        """The unerased events of the subjects and of their copies; by default, of any subject."""

    def scopes(self) -> list[str]:
        """Those in which any event has a subject."""

    def last(self, types: Collection[str]) -> Event | None:
        """The latest event of any of the types."""

    def compact(self, wait: float = ...) -> None:
        """Gives erased bodies' space back, and leaves no trace of them in our files; or raises."""

    def known(self, ids: Collection[str]) -> set[str]:
        """Those of the event ids that the log holds."""

    def lsn_of(self, id: str) -> int:
        """The LSN of the event with this id, erased or not; 0 if there is none."""

    def head(self) -> int:
        """The last position; 0 while empty."""

    def close(self) -> None: ...
