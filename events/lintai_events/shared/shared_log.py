"""A shared log as one node uses it: a local SQLite log that syncs with a PostgreSQL log.

The local log has a copy of the shared events, and also the events that are never shared.

1. Reads never use the network. `sync` copies what is new, in the database's order.
2. A capture, note or tombstone is stored locally first, and is sent when the database is
   reachable. Pins, corrections and all writes of an application's users go to the database first.
3. An event counts as sent only once it has been read back. Sending it twice changes nothing.
4. Every sync checks that the database still has the last event that was copied. If a restored
   backup or a failover has lost that event, the node reads the log again and sends what is missing.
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
from lintai_events.shared.outbox import Outbox, SyncFailure, mark_of
from lintai_events.shared.sharing import Authored, Curation, is_shared
from lintai_events.sqlite.sqlite_log import DEFAULT_WAIT, SqliteLog, wall_clock

if TYPE_CHECKING:
    from lintai_events.postgres.postgres_log import PostgresLog

Item = TypeVar("Item", Draft, Event)

# Copying this many events locks the local log for about 10 ms.
BATCH = 200
# After a sync that took `STALL_SECONDS` to fail, `try_sync` does nothing for `BACKOFF_MS`.
STALL_SECONDS, BACKOFF_MS = 0.3, 15_000


class Storage(NamedTuple):
    url: str
    name: str  # The log's name in that database.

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
    """Implements `Log`. It is not thread-safe."""

    def __init__(
        self,
        local: SqliteLog,
        storage: Storage,
        author: Callable[[], str] = str,
        is_strict: bool = False,
        sends_at_once: bool = True,
    ) -> None:
        """The two flags decide when a write uses the database.

        With `is_strict`, the node may have no memories that the database lacks, and a write fails
        if another node has changed its subject since the last sync. Without `sends_at_once`, a
        write that can be queued does not use the network.
        """
        self.storage = storage
        self.outbox = Outbox(local, storage.name)
        self.node = local.node
        self._local = local
        self._author = author
        self._is_strict = is_strict
        self._sends_at_once = sends_at_once
        self._seen: tuple[int, str] | None = None  # Position and key, at the last complete sync.
        self._checked = ""  # The id of the shared log for which `_check_copy` has passed.
        self.read, self.about, self.scopes = local.read, local.about, local.scopes
        self.last, self.known, self.lsn_of = local.last, local.known, local.lsn_of
        self.head, self.compact, self.close = local.head, local.compact, local.close

    @property
    def key(self) -> str:
        return self._local.key

    def append(self, drafts: Sequence[Draft], wait: float = DEFAULT_WAIT) -> list[Event]:
        drafts = [self._with_author(draft) for draft in drafts]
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
        """Also shares the given events that only the local log had. Needs the database."""
        if key:
            self._remote.merge([], key)
        self.sync()
        count = self.outbox.merge(events)
        self.sync()
        return count

    def sync(self, deadline: float = inf, batches: float = inf) -> bool:
        """Fetches new events and sends queued ones. Returns whether it finished, or raises."""
        return self._recording_failure(lambda: self._exchange(deadline, batches), deadline)

    def try_sync(self, deadline: float = inf, batches: float = inf) -> bool:
        """Like `sync`, but returns False on a failure. The outbox records the cause."""
        with suppress(LogError):
            return not self.is_backing_off() and self.sync(deadline, batches)
        return False

    def is_current(self) -> bool:
        """Whether the local log has every event of the database. Stores nothing, and may raise."""
        link = self.outbox.link()
        tail = self._remote.follow(link.position, 1)
        return not tail.events and (tail.log, mark_of(tail.before)) == (link.log, link.mark)

    def is_backing_off(self) -> bool:
        """Whether any process has recently waited for the database without success."""
        return 0 <= wall_clock() - self.outbox.last_failure().stalled < BACKOFF_MS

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

        self._recording_failure(write, inf)
        return self.outbox.by_ids(event.id for event in stored)

    def _exchange(self, deadline: float, batches: float) -> bool:
        """Fetches before it sends, so that it sends nothing that a new tombstone has erased."""
        outbox, remote, sent = self.outbox, self._remote, ""
        while batches > 0 and time.monotonic() < deadline:
            batches -= 1
            start = outbox.link()
            log, key, before, events, _ = tail = remote.follow(
                start.position, BATCH, _database_deadline(deadline)
            )
            if start.log and (log, mark_of(before)) != (start.log, start.mark):
                outbox.start_over(start, log, _lock_wait(deadline))
                continue
            self._check_copy(log)
            if events or log != start.log or key != self.key:
                if any(e.body is not None and not is_shared(e.body) for e in events):
                    raise LogError(f"The shared log {self.storage.name} holds a node's own events.")
                outbox.copy(start, tail, _lock_wait(deadline))
            end = events[-1].position if events else start.position
            if len(events) == BATCH or outbox.link().position < end:
                continue
            if not (waiting := outbox.unsent(BATCH, _lock_wait(deadline))):
                self._seen = end, key
                return True
            if waiting[0].id == sent:  # The database has it at a position that was already read.
                outbox.start_over(outbox.link(), log, _lock_wait(deadline))
            sent = waiting[0].id
            signed = [self._with_author(e) if e.node == self.node else e for e in waiting]
            unchanged = (e for e, own in zip(signed, waiting, strict=True) if e is own)
            remote.send(signed, outbox.texts(unchanged), _database_deadline(deadline))
        return False

    def _check_copy(self, log: str) -> None:
        """Stops a strict node from answering with memories that no other node has."""
        if self._is_strict and log != self._checked:
            if self.outbox.count_private():
                raise LogError(
                    "This store holds memories that the shared log lacks. Use an empty folder. "
                    "To move them, `export` with LINT_AI_STORAGE=embedded, then `restore` there."
                )
            self._checked = log

    def _recording_failure(self, attempt: Callable[[], bool], deadline: float) -> bool:
        started = inf
        try:
            _ = self._remote  # The time to import psycopg must not count as a stall.
            started = time.monotonic()
            is_finished = attempt()
        except LogBusy:
            raise
        except LogError as error:
            has_stalled = isinstance(error, LogAway) and time.monotonic() - started > STALL_SECONDS
            with suppress(LogError):
                failure = SyncFailure(str(error), wall_clock() if has_stalled else 0)
                self.outbox.record_failure(failure, _lock_wait(deadline))
            raise
        if is_finished:
            self.outbox.record_failure(SyncFailure(), _lock_wait(deadline))
        return is_finished

    def _with_author(self, item: Item) -> Item:
        if isinstance(item.body, Authored) and not item.body.author and (name := self._author()):
            return replace(item, body=replace(item.body, author=name))
        return item


def _database_deadline(deadline: float) -> float:
    """Extends a very near deadline, so that missing it is not taken for an unreachable database."""
    return max(deadline, time.monotonic() + STALL_SECONDS)


def _lock_wait(deadline: float) -> float:
    return min(deadline - time.monotonic(), DEFAULT_WAIT)
