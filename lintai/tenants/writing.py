"""Builds each write's events. The caller holds the write lock and has folded the whole log."""

from collections.abc import Sequence
from sqlite3 import Connection

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from lintai.base import times
from lintai.base.errors import Refused, RequestConflict
from lintai.memory import forgetting
from lintai.memory.forgetting.erasing import tombstones
from lintai.memory.service import MemoryService
from lintai.store import new_events
from lintai.tenants.event_bodies import Prepared
from lintai.tenants.field_index import FieldIndex, session_key
from lintai.tenants.names import UNNAMED, User, visible
from lintai.tenants.schemas import (
    AddRequest,
    AddResult,
    Changed,
    EraseRequest,
    SupersedeRequest,
    Upserted,
)
from lintai_events.bodies import DocumentAdded, Naming
from lintai_events.event import Draft, digest
from lintai_events.log import Log
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document

# The most events in a commit, well within a shared log's statement timeout. An `add` is never
# split.
COMMIT_EVENTS = 20_000


class Change(Struct, frozen=True):
    answer: object
    drafts: Sequence[Draft] = ()


class Writer:
    """Builds the events for one group of writes, which are appended together."""

    def __init__(self, log: Log, db: Connection) -> None:
        self._log = log
        self._db = db
        self._drafted: set[str] = set()

    def add(self, user: User, prepared: Prepared) -> Change:
        """Adds messages.

        The log keeps the ids of erased events, so a retry is always recognised.
        """
        request: AddRequest = prepared.request
        # The first key is needed even if every message is skipped, to detect a reused request id.
        count = max(len(prepared.bodies), 1)
        keys = [user.event("add", request.request_id, str(n)) for n in range(count)]
        receipt = user.event("accepted", request.request_id, prepared.fingerprint)
        ids = dict(zip(prepared.places, map(digest, keys), strict=False))
        answer = AddResult(
            success=True,
            request_id=request.request_id,
            user_id=request.user_id,
            session_id=request.session,
            ids=tuple(map(ids.get, range(len(request.messages)))),
            redactions=prepared.redactions,
            skipped=len(request.messages) - len(ids),
            skipped_parts=prepared.skipped_parts,
        )
        if self._is_known(keys[0]):
            if not self._is_known(receipt):
                cause = "request_id: Already used for other content. Use a new id."
                raise RequestConflict(cause, "request_id", 409)
            return Change(answer)
        if not ids:
            return Change(answer)
        origin = (user.scope, "", user.session(request.session))
        drafts = [new_events.request_accepted(receipt, user.scope)]
        keyed: dict[str, Naming] = {}
        for key, (place, id), body in zip(keys, ids.items(), prepared.bodies, strict=True):
            message = request.messages[place]
            if body.naming and (agent := message.agent_id or request.agent_id):
                if agent not in keyed:
                    keyed[agent] = replace(body.naming, agent_key=user.agent(agent))
                body = replace(body, naming=keyed[agent])
            drafts.append(new_events.added(body, *origin, id=key, subject=id))
            # If the old memory has been deleted, the new one is still stored.
            if message.supersedes_id and (old := user.find(self._db, message.supersedes_id)):
                drafts += new_events.superseded(old, id)
        self._drafted |= {keys[0], receipt}
        return Change(answer, drafts)

    def upsert(self, user: User, prepared: Prepared) -> Change:
        given, (body,) = prepared.request.document, prepared.bodies
        old = user.find(self._db, given.doc_id)
        keys = {
            "agent_key": user.agent(given.agent_id),
            "session_key": user.session(given.group_id),
        }
        body = replace(body, naming=replace(body.naming or UNNAMED, **keys))
        if old and old.concept == "message":
            body = _corrected(old, body, user)
        body = replace(body, revision=max(old.extent + 1 if old else 0, times.now()))
        subject = old.id if old else user.subject(given.doc_id)
        session = user.session(given.group_id)
        drafts = [new_events.added(body, user.scope, session=session, subject=subject)]
        if given.pinned and not (old and old.pinned):
            drafts.append(new_events.pinned(subject, user.scope))
        return Change(Upserted(True, prepared.redactions), drafts)

    def pin(self, user: User, prepared: Prepared) -> Change:
        """Handles both `pin` and `unpin`."""
        pins = prepared.operation == "pin"
        if (document := visible(user.find(self._db, prepared.request.doc_id))) is None:
            raise _no_such_memory("doc_id")
        if document.pinned == pins:
            return Change(Changed(True, 0))
        draft = new_events.pinned(document.id, user.scope, is_pinned=pins)
        return Change(Changed(True, 1), [draft])

    def supersede(self, user: User, prepared: Prepared) -> Change:
        request: SupersedeRequest = prepared.request
        old, new = user.find(self._db, request.old_id), user.find(self._db, request.replacement_id)
        if old is None or new is None:
            raise _no_such_memory("replacement_id" if old else "old_id")
        if old.id == new.id:
            raise Refused("replacement_id: A memory cannot supersede itself.", "replacement_id")
        if old.superseded_by == new.id:
            return Change(Changed(True, 0))
        return Change(Changed(True, 1), new_events.superseded(old, new.id))

    def _is_known(self, id: str) -> bool:
        return id in self._drafted or bool(self._log.known([id]))


def _no_such_memory(field: str) -> Refused:
    return Refused(f"{field}: This user has no such memory. Search for an id.", field, 404)


def _corrected(old: Document, body: DocumentAdded, user: User) -> DocumentAdded:
    """Returns a corrected message that keeps its speaker, and any session or agent left out.

    Otherwise a later deletion of its session or its agent would miss it.
    """
    before, naming = old.naming or UNNAMED, body.naming or UNNAMED
    # A caller may send back a masked label that it read. That must not count as a new name.
    if naming.session in ("", before.session):
        naming = replace(naming, session=before.session, session_key=session_key(old, user))
    if naming.agent in ("", before.agent):
        naming = replace(naming, agent=before.agent, agent_key=before.agent_key)
    return replace(
        body,
        concept="message",
        role="assistant" if old.parts[0].voice == "assistant" else "user",
        speaker=old.speaker,
        metadata=body.metadata or old.metadata,
        naming=naming,
    )


def _to_erase(db: Connection, user: User, prepared: Prepared) -> list[str] | None:
    """Returns the ids of the documents to erase, or None for all of the user's documents."""
    request: EraseRequest = prepared.request
    if prepared.operation == "delete-user" and request == EraseRequest(request.user_id):
        return None
    if (scope := segments.find_scope(db, user.scope)) is None:
        return []
    if prepared.operation == "expire":
        keys = documents.expired_keys(db, scope.number, times.now())
    elif doc_id := getattr(request, "doc_id", None):
        if (found := user.find(db, doc_id)) is None:
            return []
        keys = [documents.Key(found.id, found.row_id, found.at)]
    else:
        keys = documents.keys_of_scope(db, scope.number)
    row_ids = np.array([key.row_id for key in keys], np.int64)
    at = np.array([key.at for key in keys], np.int64)
    passing = FieldIndex().passing(db, user, request, row_ids, at)
    return [key.id for number, key in enumerate(keys) if passing is None or passing[number]]


def write_tombstones(
    memory: MemoryService, db: Connection, user: User, prepared: Prepared
) -> Changed:
    """Appends the tombstones for `delete`, `expire` and `delete-user`. The purge runs later."""
    ids = _to_erase(db, user, prepared)
    items = forgetting.select(memory, ids=ids or (), everything=ids is None, scope=user.scope).items
    drafts = tombstones(db, items)
    # They are appended in parts, so that other writers can use the log in between.
    parts = (drafts[at : at + COMMIT_EVENTS] for at in range(0, len(drafts), COMMIT_EVENTS))
    return Changed(True, sum(len(memory.store.log.append(part)) for part in parts))
