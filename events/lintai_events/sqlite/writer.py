"""One write transaction on the embedded log. It assigns positions and LSNs, and erases bodies."""

import re
from sqlite3 import Connection

import msgspec
from msgspec.structs import replace

from lintai_events.bodies import BODY_VERSION
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, Event, next_lsn, tombstone
from lintai_events.sqlite import body_erasure as erasure

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def pack(session: str) -> str | bytes:
    """A UUID is stored as its 16 bytes, which saves a tenth of every hook's event."""
    return bytes.fromhex(session.replace("-", "")) if _UUID.fullmatch(session) else session


def unpack(stored: str | bytes) -> str:
    if isinstance(stored, str):
        return stored
    return f"{stored[:4].hex()}-{stored[4:10].hex('-', 2)}-{stored[10:].hex()}"


class Writer:
    def __init__(self, db: Connection, project: str, node: str, now: int) -> None:
        self.db = db
        self._project, self._node, self._now = project, node, now
        last = db.execute("SELECT position, lsn FROM events ORDER BY position DESC LIMIT 1")
        self._position, self._lsn = map(int, last.fetchone() or (0, 0))

    def add(self, draft: Draft) -> list[Event]:
        """Returns the events stored with a body: the draft's, then any tombstones it caused."""
        return self._store(self._to_event(draft), is_restored=False)

    def restore(self, event: Event, text: str = "") -> list[Event]:
        """Stores an event from another log. If `text` is given, it is stored as the body's JSON."""
        return self._store(replace(event, project=self._project), is_restored=True, text=text)

    def _store(self, first: Event, is_restored: bool, text: str = "") -> list[Event]:
        stored, waiting = [], [first]
        while waiting:
            event = self._insert_envelope(waiting.pop())
            if event is None:
                continue
            original = getattr(event.body, "copy_of", "")
            to_forget = []
            if erasure.is_forgotten(self.db, event.scope, original):
                to_forget = [event.subject]
            elif event.body is not None and not erasure.is_barred(self.db, event, is_restored):
                body = (event.id == first.id and text) or msgspec.json.encode(event.body).decode()
                row = (event.position, original or None, body)
                self.db.execute("INSERT INTO bodies VALUES (?, ?, ?)", row)
                stored.append(event)
                to_forget = erasure.erase(self.db, event)
            cause = Forgotten(by_age=getattr(event.body, "by_age", False))
            waiting += [self._to_event(tombstone(cause, event.scope, copy)) for copy in to_forget]
        return stored

    def _to_event(self, draft: Draft) -> Event:
        what = (draft.id, type(draft.body).__name__, BODY_VERSION, self._now)
        origin = (self._project, self._node, draft.scope, draft.provider, draft.session)
        return Event(0, 0, *what, *origin, draft.subject, draft.body)

    def _insert_envelope(self, event: Event) -> Event | None:
        """Returns the event with its position and LSN, or None if the log already has its id."""
        position, lsn = self._position + 1, next_lsn(self._lsn, self._now)
        what = (bytes.fromhex(event.id), event.type, event.version, event.time)
        origin = (event.node, event.scope, event.provider, pack(event.session), event.subject)
        if not self.db.execute(
            "INSERT INTO events VALUES (?,?,?,?,?,?,?,?,?,?,?) ON CONFLICT (id) DO NOTHING",
            (position, lsn, *what, *origin),
        ).rowcount:
            return None
        self._position, self._lsn = position, lsn
        return replace(event, position=position, lsn=lsn)
