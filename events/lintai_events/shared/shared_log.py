"""A node's view of a log in PostgreSQL: a copy in its own file, with the events that stay there.

1. Reads never use the network. `sync` copies what is new, in the database's order.
2. A capture, note or tombstone is durable in the file first, and is sent when the database can
   be reached. Curation, and all that an application's users write, goes to the database first.
3. An event counts as sent only once it has been read back. Sending it twice changes nothing.
4. Every read checks the last event that was copied. If the database has lost it, to a backup or
   a failover, the node reads all again and sends what is missing.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from msgspec.structs import replace

from lintai_events.address import shown
from lintai_events.event import Draft, Event
from lintai_events.log import LogAway, LogBusy, LogError
from lintai_events.shared.outbox import Outbox, Trouble, mark_of
from lintai_events.shared.sharing import Authored, Curation, is_shared
from lintai_events.sqlite.sqlite_log import DEFAULT_WAIT, SqliteLog, wall_clock

if TYPE_CHECKING:
    from lintai_events.postgres.postgres_log import PostgresLog

Item = TypeVar("Item", Draft, Event)

# Copying as many holds the file for about 10 ms.
BATCH = 200
# After an attempt that took this long to fail, those that may be skipped are, for a while.
STALL_SECONDS, REST_MS = 0.3, 15_000


class Storage(NamedTuple):
    url: str
    name: str  # Of the log in that database.

    def __repr__(self) -> str:
        """Without the password."""
        return f"{self.name} in {shown(self.url)}"

    def connect(self, node: str) -> PostgresLog:
        try:
            from lintai_events.postgres.postgres_log import PostgresLog
        except ImportError as error:
            raise LogAway(
                "A shared log needs psycopg. Install `lintai-memory[postgres]`."
            ) from error
        return PostgresLog(self.url, self.name, node)


class SharedLog:
    """One thread may use it at a time."""

    def __init__(
        self,
        local: SqliteLog,
        storage: Storage,
        author: Callable[[], str] = str,
        is_strict: bool = False,
        sends_at_once: bool = True,
    ) -> None:
        """A strict one holds only the database's memories, and refuses a write that is outdated.

        Unless it `sends_at_once`, appending what can wait uses no network.
        """
        self.storage = storage
        self.outbox = Outbox(local, storage.name)
        self.node = local.node
        self._local = local
        self._author = author
        self._is_strict = is_strict
        self._sends_at_once = sends_at_once
        self._seen: tuple[int, str] | None = None  # Position and key, as of the last whole sync.
        self._checked = ""  # The id of the log that a strict one was found to be a copy of.
        self.read, self.about, self.scopes = local.read, local.about, local.scopes
        self.last, self.known, self.lsn_of = local.last, local.known, local.lsn_of
        self.head, self.compact, self.close = local.head, local.compact, local.close

    @property
    def key(self) -> str:
        return self._local.key

    def append(self, drafts: Sequence[Draft], wait: float = DEFAULT_WAIT) -> list[Event]:
        drafts = [self._signed(draft) for draft in drafts]
        shared = [draft for draft in drafts if is_shared(draft.body)]
        if shared and (self._is_strict or any(isinstance(d.body, Curation) for d in shared)):
            own = [draft for draft in drafts if not is_shared(draft.body)]
            return self._write_through(shared) + (self._local.append(own, wait) if own else [])
        if not (shared and self._sends_at_once):
            return self.outbox.append(drafts, wait)
        self.try_sync()  # Another node may have written the same.
        stored = self.outbox.append(drafts, wait)
        self.try_sync()
        return stored

    def merge(self, events: Iterable[Event], key: str = "") -> int:
        """Also shares those that only this file had. Needs the database."""
        if key:
            self._remote.merge([], key)
        self.sync()
        count = self.outbox.merge(events)
        self.sync()
        return count

    def sync(self, deadline: float = inf, batches: float = inf) -> bool:
        """Copies what is new, and sends what waits. Returns whether it got through, or raises."""
        return self._noting_trouble(lambda: self._exchange(deadline, batches), deadline)

    def try_sync(self, deadline: float = inf, batches: float = inf) -> bool:
        """For a caller that can do without. The ledger keeps the reason of a failure."""
        with suppress(LogError):
            return not self.is_resting() and self.sync(deadline, batches)
        return False

    def is_current(self) -> bool:
        """Whether the copy lacks nothing. It writes nothing, and may raise."""
        link = self.outbox.link()
        tail = self._remote.follow(link.position, 1)
        return not tail.events and (tail.log, mark_of(tail.before)) == (link.log, link.mark)

    def is_resting(self) -> bool:
        """Whether some process has just waited for the database in vain."""
        return 0 <= wall_clock() - self.outbox.trouble().stalled < REST_MS

    @cached_property
    def _remote(self) -> PostgresLog:
        return self.storage.connect(self.node)

    def _write_through(self, drafts: Sequence[Draft]) -> list[Event]:
        if not (self._is_strict and self._seen):
            self.sync()
        seen, stored = self._seen, []

        def write() -> bool:
            if self._is_strict and seen:
                stored.extend(self._remote.append_unless_outdated(drafts, *seen))
            else:
                stored.extend(self._remote.append(drafts))
            return self._exchange(inf, inf)

        self._noting_trouble(write, inf)
        return self.outbox.by_ids(event.id for event in stored)

    def _exchange(self, deadline: float, batches: float) -> bool:
        """Copying comes first, so that nothing is sent that a tombstone has erased."""
        outbox, remote, sent = self.outbox, self._remote, ""
        while batches > 0 and time.monotonic() < deadline:
            batches -= 1
            start = outbox.link()
            log, key, before, events, _ = tail = remote.follow(
                start.position, BATCH, _fair(deadline)
            )
            if start.log and (log, mark_of(before)) != (start.log, start.mark):
                outbox.start_over(start, log, _wait(deadline))
                continue
            self._check_copy(log)
            if events or log != start.log or key != self.key:
                if any(e.body is not None and not is_shared(e.body) for e in events):
                    raise LogError(f"The shared log {self.storage.name} holds a node's own events.")
                outbox.copy(start, tail, _wait(deadline))
            end = events[-1].position if events else start.position
            if len(events) == BATCH or outbox.link().position < end:
                continue
            if not (waiting := outbox.unsent(BATCH, _wait(deadline))):
                self._seen = end, key
                return True
            if waiting[0].id == sent:  # It stands before the place that was read from.
                outbox.start_over(outbox.link(), log, _wait(deadline))
            sent = waiting[0].id
            signed = [self._signed(e) if e.node == self.node else e for e in waiting]
            unchanged = (e for e, own in zip(signed, waiting, strict=True) if e is own)
            remote.send(signed, outbox.texts(unchanged), _fair(deadline))
        return False

    def _check_copy(self, log: str) -> None:
        """Or this node would answer from memories that no other has."""
        if self._is_strict and log != self._checked:
            if self.outbox.count_private():
                raise LogError(
                    "This store holds memories that the shared log lacks. Use an empty folder. "
                    "To move them, `export` with LINT_AI_STORAGE=embedded, then `restore` there."
                )
            self._checked = log

    def _noting_trouble(self, attempt: Callable[[], bool], deadline: float) -> bool:
        started = inf
        try:
            _ = self._remote  # Importing is no waiting.
            started = time.monotonic()
            is_through = attempt()
        except LogBusy:
            raise
        except LogError as error:
            has_stalled = isinstance(error, LogAway) and time.monotonic() - started > STALL_SECONDS
            with suppress(LogError):
                trouble = Trouble(str(error), wall_clock() if has_stalled else 0)
                self.outbox.note_trouble(trouble, _wait(deadline))
            raise
        if is_through:
            self.outbox.note_trouble(Trouble(), _wait(deadline))
        return is_through

    def _signed(self, item: Item) -> Item:
        if isinstance(item.body, Authored) and not item.body.author and (name := self._author()):
            return replace(item, body=replace(item.body, author=name))
        return item


def _fair(deadline: float) -> float:
    """A caller's haste must not pass for the database's silence."""
    return max(deadline, time.monotonic() + STALL_SECONDS)


def _wait(deadline: float) -> float:
    return min(deadline - time.monotonic(), DEFAULT_WAIT)
