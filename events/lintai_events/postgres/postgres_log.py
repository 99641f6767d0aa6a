"""One named log in a PostgreSQL database."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from math import inf
from typing import Any, NamedTuple

import msgspec

from lintai_events.bodies import BODY_TYPES, BODY_VERSION, Body, TurnCaptured
from lintai_events.erasure import ERASURE_TYPES, SPARED_TYPES, Forgotten
from lintai_events.event import Draft, Event, tombstone
from lintai_events.log import LogError
from lintai_events.postgres.pool import LOCK_SECONDS, pool_for
from lintai_events.postgres.schema import FORMAT
from lintai_events.recorded import RECORDED_TYPES
from lintai_events.sqlite.sqlite_log import wall_clock

# Notifications are unreliable through a connection pooler, so `changes` polls there.
POOLED_POLL_SECONDS = 1.0
# A larger batch goes through `lintai.append`, whose notices show that the server is still working.
MAX_SIMPLE_DRAFTS = 500
_ERASING_OR_RECORDED = {*ERASURE_TYPES, *RECORDED_TYPES}
_KINDS = {
    TurnCaptured.__name__: "turn",
    **dict.fromkeys(SPARED_TYPES, "spared"),
    **dict.fromkeys(RECORDED_TYPES, "recorded"),
}
_PROVIDER = re.compile("([a-z][a-z0-9-]{0,31})?")  # It becomes a folder's name on every node.
# Every read must stop here, or it could return an event that a crash would lose.
_DURABLE = "position <= (SELECT lintai.durable_head(%(name)s))"
_OWN = f"log = (SELECT number FROM lintai.logs WHERE name = %(name)s) AND {_DURABLE}"
_COLUMNS = "position, lsn, id, type, version, time, node, scope, provider, session, subject"
_SELECT = f"""SELECT {_COLUMNS}, body
    FROM lintai.events LEFT JOIN lintai.bodies USING (log, position) WHERE {_OWN}"""
_WRITE = f"CALL lintai.write({FORMAT}, %s, %s, %s, %s, %s, %s, %s, %s, %s, NULL, NULL, NULL)"
# This includes the envelope at `after`. The subquery forces one lookup for each body, whatever the
# planner's statistics say.
_FOLLOW = f"""
    SELECT format.number, logs.id, logs.key, tail.* FROM lintai.format, lintai.logs
    LEFT JOIN LATERAL (
        SELECT {_COLUMNS}, (
            SELECT body FROM lintai.bodies b
            WHERE b.log = e.log AND b.position = e.position AND e.position > %(after)s)
        FROM lintai.events e
        WHERE log = logs.number AND position BETWEEN %(after)s AND %(last)s AND {_DURABLE}
    ) AS tail ON true
    WHERE name = %(name)s ORDER BY position"""


class Tail(NamedTuple):
    """The result of `follow`. All fields come from one snapshot of the database."""

    log: str  # The log's id, which changes if the log is created again.
    key: str
    before: Event | None  # The envelope at the position `after`.
    events: list[Event]
    texts: dict[str, str]  # Each body's stored JSON, by id. A newer release may have added fields.


class PostgresLog:
    """Implements `Log`. Connects on first use, and creates what is missing. It is thread-safe."""

    def __init__(
        self, url: str, name: str, node: str, clock: Callable[[], int] = wall_clock
    ) -> None:
        self._pool = pool_for(url)
        self._name = name
        self._clock = clock
        self.node = node

    @property
    def key(self) -> str:
        return self.follow(0, 0).key

    def append(self, drafts: Sequence[Draft], wait: float = LOCK_SECONDS) -> list[Event]:
        return self._append(drafts, wait=wait)

    def append_unless_outdated(self, drafts: Sequence[Draft], seen: int, key: str) -> list[Event]:
        """Appends drafts that were based on the log up to position `seen`, and on `key`.

        Raises `LogBusy` if the key has changed, or a later event has the id or subject of a draft.
        """
        return self._append(drafts, key=key, seen=seen)

    def merge(self, events: Iterable[Event], key: str = "") -> int:
        given = list(events)
        stored = self._append(given, restored=True, key=key)
        return len({event.id for event in stored} & {event.id for event in given})

    def send(self, events: Iterable[Event], texts: Mapping[str, str], deadline: float) -> None:
        """Merges a node's events. If `texts` has an event's id, that JSON is stored as its body."""
        self._append(list(events), texts=texts, restored=True, deadline=deadline)

    def follow(self, after: int, limit: int, deadline: float = inf) -> Tail:
        """Reads up to `limit` events after a position. Creates the log if it does not exist."""
        while not (rows := self._ask(_FOLLOW, deadline, after=after, last=after + limit)):
            self._append([], deadline=deadline)
        found, log, key = rows[0][:3]
        if found > FORMAT:
            raise self._pool.too_new()
        events = [self._event(row[3:]) for row in rows if row[3]]
        before = events.pop(0) if events and events[0].position == after else None
        return Tail(log, key, before, events, {row[5]: row[-1] for row in rows if row[-1]})

    def changes(self, poll_seconds: float) -> Iterator[None]:
        """Yields when listening starts, after appends, and at each poll that the server answers."""
        channel = f'"lintai_{self.follow(0, 0).log}"'
        with self._pool.connection() as db:
            while db.is_pooled:
                db.execute("SELECT 1")
                yield
                time.sleep(min(poll_seconds, POOLED_POLL_SECONDS))
            while True:
                db.execute(f"LISTEN {channel}")  # Repeating this checks that the server is alive.
                yield
                list(db.notifies(timeout=poll_seconds, stop_after=1))

    def read(self, after: int = 0, limit: int = -1, types: Collection[str] = ()) -> list[Event]:
        only = "AND type = ANY(%(types)s)" if types else ""
        rest = f"AND position > %(after)s {only} ORDER BY position LIMIT nullif(%(limit)s, -1)"
        return self._select(rest, after=after, limit=limit, types=list(types))

    def about(self, scope: str, subjects: Collection[str] | None = None) -> Iterator[Event]:
        rest = "AND scope = %(scope)s AND subject != '' AND body NOTNULL"
        if subjects is not None:
            rest += " AND (subject = ANY(%(subjects)s) OR copy_of = ANY(%(subjects)s))"
        named = list(subjects or ())
        return iter(self._select(f"{rest} ORDER BY position", scope=scope, subjects=named))

    def scopes(self) -> list[str]:
        query = f"SELECT DISTINCT scope FROM lintai.events WHERE {_OWN} AND subject != ''"
        return [scope for (scope,) in self._ask(query)]

    def last(self, types: Collection[str]) -> Event | None:
        rest = "AND type = ANY(%(types)s) ORDER BY position DESC LIMIT 1"
        return next(iter(self._select(rest, types=list(types))), None)

    def compact(self, wait: float = LOCK_SECONDS) -> None:
        """Frees erased rows for reuse. Their bytes may remain in pages, the WAL and backups."""
        with self._pool.connection() as db:
            db.execute("VACUUM (SKIP_LOCKED) lintai.bodies")

    def known(self, ids: Collection[str]) -> set[str]:
        query = f"SELECT id FROM lintai.events WHERE id = ANY(%(ids)s) AND {_OWN}"
        return {id for (id,) in self._ask(query, ids=list(ids))}

    def lsn_of(self, id: str) -> int:
        query = f"SELECT max(lsn) FROM lintai.events WHERE id = %(id)s AND {_OWN}"
        return int(self._ask(query, id=id)[0][0] or 0)

    def head(self) -> int:
        return int(self._ask(f"SELECT max(position) FROM lintai.events WHERE {_OWN}")[0][0] or 0)

    def close(self) -> None:
        self._pool.close()

    def _append(
        self,
        items: Sequence[Draft | Event],
        *,
        texts: Mapping[str, str] | None = None,
        wait: float = LOCK_SECONDS,
        restored: bool = False,
        key: str = "",
        seen: int | None = None,
        deadline: float = inf,
    ) -> list[Event]:
        rows = [_row(item, texts.get(item.id, "") if texts else "") for item in items]
        now, wait_ms = self._clock(), max(int(min(wait, LOCK_SECONDS) * 1000), 1)
        drafts = msgspec.json.encode(rows).decode()
        values = (self._name, self.node, now, wait_ms, restored, key, seen, drafts)
        with self._pool.connection(deadline) as db:
            answer = db.write_cursor.execute(_WRITE, (*values, _is_simple(rows)))
            [(position, lsn, stored)] = answer.fetchall()
        if position is None:
            return [self._event(tuple(row.values())) for row in stored or ()]
        # The server has stored every item as it is, so it does not send them back.
        return [
            Event(
                position=position + number,
                lsn=lsn + number,
                id=item.id,
                type=row["type"],
                version=row["version"],
                time=row.get("time", now),
                project=self._name,
                node=row.get("node", self.node),
                scope=item.scope,
                provider=item.provider,
                session=item.session,
                subject=item.subject,
                body=item.body,
            )
            for number, (item, row) in enumerate(zip(items, rows, strict=True), 1)
        ]

    def _select(self, rest: str, **values: Any) -> list[Event]:
        return [self._event(row) for row in self._ask(f"{_SELECT} {rest}", **values)]

    def _ask(self, query: str, deadline: float = inf, **values: object) -> list[tuple[Any, ...]]:
        with self._pool.connection(deadline) as db, db.with_settings():
            return db.execute(query, values | {"name": self._name}).fetchall()

    def _event(self, row: tuple[Any, ...]) -> Event:
        position, lsn, id, kind, version, when, node, scope, provider, session, subject, text = row
        if kind not in BODY_TYPES or version > BODY_VERSION:
            raise self._pool.too_new()
        try:
            body: Body | None = text and msgspec.json.decode(text, type=BODY_TYPES[kind])
            if len(bytes.fromhex(id)) != 16 or not _PROVIDER.fullmatch(provider):
                raise ValueError
        except ValueError:
            raise LogError(
                f"Event {position} of {self._name} in {self._pool.name} is damaged. "
                "Restore a backup of the database."
            ) from None
        origin = (self._name, node, scope, provider, session)
        return Event(position, lsn, id, kind, version, when, *origin, subject, body)


def _is_simple(rows: Sequence[dict[str, Any]]) -> bool:
    """Whether the drafts can be stored as they are if their ids and subjects are new."""
    return 0 < len(rows) == len({row["id"] for row in rows}) <= MAX_SIMPLE_DRAFTS and all(
        "body" in row and "copy_of" not in row and row["type"] not in _ERASING_OR_RECORDED
        for row in rows
    )


def _row(what: Draft | Event, text: str = "") -> dict[str, Any]:
    """Builds a `lintai.draft`. The body stays a string: the server's JSON cannot hold a NUL."""
    kind = what.type if isinstance(what, Event) else type(what.body).__name__
    row: dict[str, Any] = {
        "id": what.id,
        "type": kind,
        "version": BODY_VERSION,
        "scope": what.scope,
        "provider": what.provider,
        "session": what.session,
        "subject": what.subject,
        "kind": _KINDS.get(kind, "other"),
    }
    if isinstance(what, Event):
        row |= {"time": what.time, "node": what.node, "version": what.version}
    if what.body is not None:
        row["body"] = text or msgspec.json.encode(what.body).decode()
    if original := getattr(what.body, "copy_of", ""):
        ends = (tombstone(Forgotten(by_age=age), what.scope, what.subject) for age in (False, True))
        row |= {"copy_of": original, "tombstone_ids": [end.id for end in ends]}
    return row
