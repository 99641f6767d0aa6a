"""Turns events into documents, keeps the most complete revision of each, and erases them.

This is the fold of the tables in `documents.py` and `segments.py`. Most other folds follow the
changes that it reports.
"""

from collections.abc import Iterable
from sqlite3 import Connection

from msgspec.structs import replace

from lintai_events.bodies import DocumentAdded, Origin, PullRequest, RequestPart, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Event
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document, Part, Voice, compose, failure_line
from lintai_projections.folds.projection import Change, Changed, Erased, Projection

_REQUEST_SECTIONS: dict[Origin, tuple[str, Voice]] = {
    "typed": ("Request", "user"),
    "question": ("Agent asked", "other"),
    "chosen": ("User chose", "user"),
    "pasted": ("Pasted", "other"),
    "plan": ("Plan", "other"),
    "agent": ("From another agent", "other"),
    "notification": ("Notification", "other"),
    "scheduled": ("Scheduled prompt", "other"),
    "script": ("Script's prompt", "other"),
}
_DOCUMENT_EVENTS = (TurnCaptured.__name__, DocumentAdded.__name__)
# A fork may complete a turn, which stays in the session that it began in.
_KEPT_BY_REVISIONS = ("row_id", "session", "rewound", "pinned", "superseded_by")


class SourceDocuments(Projection):
    schema = segments.SCHEMA + documents.SCHEMA

    def __init__(self, db: Connection) -> None:
        super().__init__(db)
        self._scopes: dict[str, int] = {}

    def fold_event(self, event: Event) -> Iterable[Change]:
        if document := from_event(event):
            return self._revise(event, document)
        if isinstance(event.body, Forgotten):
            return self._erase(event, event.body)
        if event.body is None and event.type in _DOCUMENT_EVENTS:
            self._reserve(event)
        return ()

    def _scope_number(self, event: Event) -> int:
        if event.scope not in self._scopes:
            self._scopes[event.scope] = segments.scope_number(self.db, event.scope, event.time)
        return self._scopes[event.scope]

    def _revise(self, event: Event, new: Document) -> list[Changed]:
        """Stores the document, unless a more complete revision of it is already stored."""
        db = self.db
        scope = self._scope_number(event)
        if old := documents.find(db, scope, new.id):
            if not _replaces(new, old):
                return []
            new = _merged(new, old)
        elif row_id := documents.reserved_row_id(db, scope, new.id):
            documents.release(db, scope, new.id)  # Only an earlier revision was erased.
            session = segments.session_of(db, segments.segment_of(row_id))
            new = replace(new, row_id=row_id, session=session)
        else:
            new = replace(new, row_id=_next_row_id(db, scope, event))
        follows, abandoned = "", []
        if isinstance(turn := event.body, TurnCaptured):
            follows, abandoned = turn.follows, _abandoned_by(db, scope, new, turn, is_new=not old)
        changes = save_changes(db, scope, abandoned, event.position)
        documents.store(db, scope, new, follows)
        segments.touch(db, new.row_id, event.position)
        return [*changes, Changed(scope, new)]

    def _reserve(self, event: Event) -> None:
        """Gives an erased document the row id that it had in a fold that saw its text."""
        db, id = self.db, event.subject
        scope = self._scope_number(event)
        if not documents.find_key(db, scope, id) and not documents.reserved_row_id(db, scope, id):
            documents.reserve(db, scope, id, _next_row_id(db, scope, event))

    def _erase(self, event: Event, tombstone: Forgotten) -> list[Change]:
        """Removes the document. The turns that it abandoned by a rewind stay abandoned."""
        db, id = self.db, event.subject
        if (found := segments.find_scope(db, event.scope)) is None:
            return []
        scope = found.number
        if document := documents.find_source(db, scope, id):
            documents.delete(db, document.row_id)
            documents.reserve(db, scope, id, document.row_id)
        changes: list[Change] = []
        if row_id := documents.reserved_row_id(db, scope, id):
            segments.touch(db, row_id, event.position)
            changes.append(Erased(scope, row_id, event.position))
        # Turns that are already marked are saved again, so that their `changed` is the same as
        # in a fold that learns of the rewind only from this tombstone.
        turns = (documents.find_source(db, scope, turn) for turn in tombstone.abandoned)
        abandoned = [replace(turn, rewound=True) for turn in turns if turn]
        return [*changes, *save_changes(db, scope, abandoned, event.position)]


def save_changes(
    db: Connection, scope: int, modified: list[Document], position: int
) -> list[Changed]:
    """Updates stored documents that the event at `position` has pinned, superseded or rewound."""
    changes = [Changed(scope, replace(document, changed=position)) for document in modified]
    for change in changes:
        documents.update(db, change.document)
        segments.touch(db, change.document.row_id, position)
    return changes


def _next_row_id(db: Connection, scope: int, event: Event) -> int:
    segment_id = event.session or event.subject
    return segments.next_row_id(db, scope, segment_id, event.provider, event.session)


def _merged(new: Document, old: Document) -> Document:
    """Returns the new revision with the fields that it inherits from the old one."""
    # Only the hook that saw the turn end knows the state of the checkout.
    is_stamped = old.stamp.revision or old.stamp.files
    stamp = old.stamp if is_stamped and not new.stamp.revision else new.stamp
    return replace(new, stamp=stamp, **{name: getattr(old, name) for name in _KEPT_BY_REVISIONS})


def _abandoned_by(
    db: Connection, scope: int, document: Document, turn: TurnCaptured, is_new: bool
) -> list[Document]:
    """If the user rewound the conversation before this turn, returns the turns left behind."""
    if turn.replaces and (replaced := documents.find_key(db, scope, turn.replaces)):
        first: int | None = replaced.row_id
    else:
        first = documents.earlier_sibling(db, document, turn.follows) if is_new else None
    # If the first is in another segment, a fork was rewound and the original conversation was not.
    if first is None or segments.segment_of(first) != segments.segment_of(document.row_id):
        return []
    return [
        replace(old, rewound=True)
        for old in documents.leading_up_to(db, first, document)
        if not old.rewound and (old.is_turn or _is_dropped_plan(old, document))
    ]


def from_event(event: Event) -> Document | None:
    """Returns the document in an event, without a row id, or None if there is none."""
    body = event.body
    if not isinstance(body, TurnCaptured | DocumentAdded):
        return None
    common = Document(
        id=event.subject,
        concept="",
        content="",
        parts=(),
        at=body.at,
        ingested=event.time,
        changed=event.position,
        scope=event.scope,
        provider=event.provider,
        session=event.session,
        paths=body.paths,
        stamp=body.stamp,
        author=body.author,
    )
    return _turn(common, body) if isinstance(body, TurnCaptured) else _added(common, body)


def winner(revisions: list[Event]) -> Event:
    """Returns the revision that the fold keeps. Pass the unerased ones in the log's order."""
    kept = revisions[0]
    for event in revisions[1:]:
        new, old = from_event(event), from_event(kept)
        if new and old and _replaces(new, old):
            kept = event
    return kept


def _replaces(new: Document, old: Document) -> bool:
    """Returns whether `new` is the better revision.

    Releases measure a turn's extent differently, so the later release's revision wins.
    """
    if new.capture_version != old.capture_version and new.concept == old.concept:
        return new.capture_version > old.capture_version
    return _completeness(new) > _completeness(old)


def _completeness(document: Document) -> tuple[int, bool]:
    return document.extent, document.concept != "checkpoint"


def _is_dropped_plan(document: Document, turn: Document) -> bool:
    """A plan is abandoned with its turn, unless the turn that replaces it repeats the plan."""
    return document.concept == "plan" and f"Plan: {document.title}" not in turn.content


def _turn(common: Document, turn: TurnCaptured) -> Document:
    request = _request_parts(turn)
    sections: list[tuple[str, Voice, str]] = [
        # A subagent's task was written by the model, not by the user.
        ("Task", "assistant", turn.request[part.start : part.end])
        if turn.subagent
        else (*_REQUEST_SECTIONS[part.origin], turn.request[part.start : part.end])
        for part in request
    ]
    sections += [
        ("Result", "assistant", turn.result),
        ("Commits", "facts", "\n".join(f"{c.id} {c.subject}".strip() for c in turn.commits)),
        ("Pull requests", "facts", "\n".join(map(_pull_request_line, turn.pull_requests))),
        ("Tickets", "facts", ", ".join(turn.tickets)),
        ("Failed commands", "facts", "\n".join(map(failure_line, turn.failures))),
        ("Commands that worked", "facts", "\n".join(f"`{line}`" for line in turn.commands)),
        ("Files", "facts", ", ".join(turn.paths)),
    ]
    content, parts = compose(sections, "\n\n")
    return replace(
        common,
        concept="outcome" if turn.finished else "checkpoint",
        content=content,
        parts=parts,
        source=f"{common.provider}:{common.session}",
        subagent=turn.subagent,
        origins=tuple(part.origin for part in request),
        failures=turn.failures,
        commits=turn.commits,
        pull_requests=turn.pull_requests,
        tickets=turn.tickets,
        commands=turn.commands,
        extent=turn.extent,
        capture_version=turn.capture_version,
        answer_at=turn.answer_at,
    )


def _request_parts(turn: TurnCaptured) -> list[RequestPart]:
    """A turn that an earlier release stored has no parts, and its whole request counts as one."""
    whole = RequestPart("agent" if turn.subagent else "typed", 0, len(turn.request))
    return [part for part in turn.request_parts or [whole] if turn.request[part.start : part.end]]


def _pull_request_line(pull: PullRequest) -> str:
    return f"PR #{pull.number} {pull.action}{': ' if pull.title else ''}{pull.title}"


def _added(common: Document, added: DocumentAdded) -> Document:
    label = f"{added.speaker}: "
    start = len(label) if added.speaker and added.content.startswith(label) else 0
    return replace(
        common,
        concept=added.concept,
        content=added.content,
        parts=(Part(added.role, start, len(added.content)),),
        source=added.source,
        speaker=added.speaker,
        title=added.title,
        metadata=added.metadata,
        naming=added.naming,
        expires=added.expires,
        extent=added.revision,
    )
