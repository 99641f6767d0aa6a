"""Derives the scopes, subjects and event ids in the log from the ids that a caller chose.

Stored data depends on these derivations, so they must not change.
"""

from collections.abc import Collection, Iterator
from sqlite3 import Connection

from lintai.base import times
from lintai_events.bodies import Naming
from lintai_events.erasure import Forgotten
from lintai_events.event import Event, digest, event_id, tombstone
from lintai_events.log import Log
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document

UNNAMED = Naming()


class User:
    def __init__(self, log: Log, key: str, user_id: str) -> None:
        self._log = log
        self._secret = key, user_id
        self.scope = f"user:{digest(*self._secret, size=16)}"

    def session(self, session_id: str | None) -> str:
        return digest(*self._secret, "session", session_id) if session_id else ""

    def agent(self, agent_id: str | None) -> str:
        return digest(*self._secret, "agent", agent_id) if agent_id else ""

    def events(self, subjects: Collection[str] | None = None) -> Iterator[Event]:
        """Yields the unerased events about the given documents, or about all of the user's."""
        return self._log.about(self.scope, subjects)

    def event(self, *key: str) -> str:
        return event_id(*self._secret, *key)

    def subject(self, doc_id: str) -> str:
        """Returns the log's subject for a caller's document id.

        A forgotten subject can never be used again, so an id that is reused gets the next subject
        in a sequence.
        """

        def nth(number: int) -> str:
            return digest(*self._secret, "document", doc_id, str(number))

        def is_forgotten(number: int) -> bool:
            return bool(self._log.known([tombstone(Forgotten(), self.scope, nth(number)).id]))

        number = 0
        while is_forgotten(number):
            number += 1
        return nth(number)

    def find(self, db: Connection, id: str) -> Document | None:
        """Finds a document by the id that lintai gave it, or by the id that the caller chose."""
        if (scope := segments.find_scope(db, self.scope)) is None:
            return None
        own = documents.find(db, scope.number, id)
        return own or documents.find(db, scope.number, self.subject(id))


def public_id(document: Document) -> str:
    return (document.naming and document.naming.id) or document.id


def public_id_of(db: Connection, user: User, subject: str) -> str:
    """Returns the caller's id for a subject, or the subject itself if the document is erased."""
    document = user.find(db, subject)
    return public_id(document) if document else subject


def visible(document: Document | None) -> Document | None:
    """Returns the document, or None if it has expired."""
    has_expired = document and document.expires is not None and document.expires <= times.now()
    return None if has_expired else document
