"""Records in a node's SQLite log how far it has read a shared log, and what it has yet to send.

The table `links` has one row for each shared log. The table `shared` has one row for each shared
event, whose `log` is empty until the event has been read back from the database. Both are written
in the same transaction as the events that they describe.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from lintai_events.event import Draft, Event
from lintai_events.shared.sharing import is_shared
from lintai_events.sqlite.sqlite_log import DEFAULT_WAIT, SqliteLog

if TYPE_CHECKING:
    from lintai_events.postgres.postgres_log import Tail

_LINK = "INSERT OR IGNORE INTO links (name) VALUES (?)"
_NOTE = "INTO shared SELECT position, ?, ? FROM events WHERE id = ?"
_UNSENT = "FROM shared INDEXED BY shared_unsent WHERE name = ? AND log = ''"


class Link(NamedTuple):
    log: str = ""  # The shared log's id.
    position: int = 0  # The last position that has been copied.
    mark: str = ""  # `mark_of` the event at that position.


class SyncFailure(NamedTuple):
    """Why the last sync failed. It is empty after a successful one."""

    message: str = ""
    stalled: int = 0  # When the attempt failed, in Unix milliseconds, if it was slow to fail.


def mark_of(event: Event | None) -> str:
    return f"{event.lsn}:{event.id}" if event else ""


class Outbox:
    def __init__(self, local: SqliteLog, name: str) -> None:
        self._local = local
        self._name = name

    def link(self) -> Link:
        rows = self._local.ask("SELECT log, position, mark FROM links WHERE name = ?", self._name)
        return Link(*rows[0]) if rows else Link()

    def last_failure(self) -> SyncFailure:
        rows = self._local.ask("SELECT trouble, stalled FROM links WHERE name = ?", self._name)
        return SyncFailure(*rows[0]) if rows else SyncFailure()

    def record_failure(self, failure: SyncFailure, wait: float) -> None:
        if failure != self.last_failure():
            with self._local.writing(wait) as writer:
                writer.db.execute(_LINK, (self._name,))
                change = "UPDATE links SET trouble = ?, stalled = ? WHERE name = ?"
                writer.db.execute(change, (*failure, self._name))

    def append(self, drafts: Sequence[Draft], wait: float) -> list[Event]:
        """Appends to the local log, and queues the events that are shared."""
        with self._local.writing(wait) as writer:
            stored = [event for draft in drafts for event in writer.add(draft)]
            if rows := [(self._name, "", bytes.fromhex(e.id)) for e in stored if is_shared(e.body)]:
                writer.db.execute(_LINK, (self._name,))
                writer.db.executemany(f"INSERT OR IGNORE {_NOTE}", rows)
            return stored

    def merge(self, events: Iterable[Event]) -> int:
        """Merges events and queues them, even known ones. Counts those that either log lacked."""
        # An event that was read from a log of the same name in another database is queued again.
        note = f"""INSERT {_NOTE} AND position IN (SELECT position FROM bodies)
            ON CONFLICT (position, name) DO UPDATE SET log = '' WHERE log NOT IN ('', ?)"""
        count = 0
        with self._local.writing(DEFAULT_WAIT) as writer:
            log = self.link().log
            for event in events:
                is_new = bool(writer.restore(event))
                if is_shared(event.body):
                    row = (self._name, "", bytes.fromhex(event.id), log)
                    is_new |= bool(writer.db.execute(note, row).rowcount)
                count += is_new
        return count

    def copy(self, start: Link, tail: Tail, wait: float) -> None:
        """Stores the events that follow `start`, unless another process has already done so."""
        log, key, _, events, texts = tail
        with self._local.writing(wait) as writer:
            if self.link() != start:
                return
            for event in events:
                writer.restore(event, texts.get(event.id, ""))
            rows = [(self._name, log, bytes.fromhex(event.id)) for event in events]
            writer.db.executemany(f"REPLACE {_NOTE}", rows)
            end = Link(log, events[-1].position, mark_of(events[-1])) if events else start
            writer.db.execute(_LINK, (self._name,))
            change = "UPDATE links SET log = ?, position = ?, mark = ? WHERE name = ?"
            writer.db.execute(change, (log, end.position, end.mark, self._name))
            writer.db.execute("UPDATE meta SET value = ? WHERE key = 'key'", (key,))

    def start_over(self, start: Link, log: str, wait: float) -> None:
        """Rewinds to position 0, and queues all events that were read from the log with this id.

        An event leaves the queue when it is read again. Every tombstone is queued too, because this
        database may have the erased text, or may receive it from another node.
        """
        with self._local.writing(wait) as writer:
            if self.link() == start:
                change = """UPDATE shared SET log = '' WHERE name = ? AND (log = ? OR position IN (
                    SELECT position FROM events WHERE type = 'Forgotten' AND type != 'HookRan'))"""
                writer.db.execute(change, (self._name, log))
                change = "UPDATE links SET log = ?, position = 0, mark = '' WHERE name = ?"
                writer.db.execute(change, (log, self._name))

    def unsent(self, limit: int, wait: float) -> list[Event]:
        """Returns the oldest queued events. Dequeues any that are erased or not for sharing."""
        query = f"SELECT position {_UNSENT} ORDER BY position LIMIT ?"
        while True:
            positions = self._local.ask(query, self._name, limit)
            events = [self._local.read(position - 1, 1)[0] for (position,) in positions]
            if not (void := [(e.position, self._name) for e in events if not is_shared(e.body)]):
                return events
            with self._local.writing(wait) as writer:
                writer.db.executemany("DELETE FROM shared WHERE position = ? AND name = ?", void)

    def texts(self, events: Iterable[Event]) -> dict[str, str]:
        """Returns the stored JSON of each event's body, by event id."""
        query = "SELECT body FROM bodies WHERE position = ?"
        return {e.id: text for e in events for (text,) in self._local.ask(query, e.position)}

    def count_unsent(self) -> int:
        return int(self._local.ask(f"SELECT count(*) {_UNSENT}", self._name)[0][0])

    def count_private(self) -> int:
        """Counts the local documents that are neither in the shared log nor queued for it."""
        query = """
            SELECT count(DISTINCT subject) FROM events JOIN bodies USING (position)
            WHERE type IN ('TurnCaptured', 'DocumentAdded') AND type != 'HookRan' AND NOT EXISTS (
                SELECT 1 FROM shared
                WHERE position = events.position AND name = ? AND log IN ('', ?))"""
        return int(self._local.ask(query, self._name, self.link().log)[0][0])

    def by_ids(self, ids: Iterable[str]) -> list[Event]:
        query = "SELECT position FROM events WHERE id = ?"
        positions = [row[0] for id in ids for row in self._local.ask(query, bytes.fromhex(id))]
        return [self._local.read(position - 1, 1)[0] for position in positions]


def owed_erasures(local: SqliteLog) -> list[str]:
    """Returns the names of the shared logs that may still have text that was erased here."""
    query = """
        SELECT DISTINCT name FROM shared AS owed INDEXED BY shared_unsent
        CROSS JOIN events AS tombstone USING (position) CROSS JOIN bodies USING (position)
        WHERE log = '' AND type = 'Forgotten' AND json_extract(body, '$.by_age') IS NULL
            AND EXISTS (
                SELECT 1 FROM events CROSS JOIN shared USING (position)
                WHERE scope = tombstone.scope AND subject = tombstone.subject AND subject != ''
                    AND type != 'Forgotten' AND name = owed.name)"""
    return [name for (name,) in local.ask(query)]
