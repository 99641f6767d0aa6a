"""Turns events into documents, and keeps the most complete revision of each."""

from sqlite3 import Connection

from msgspec.structs import replace

from lintai_events.bodies import DocumentAdded, Origin, PullRequest, RequestPart, TurnCaptured
from lintai_events.event import Event
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document, Part, Voice, compose, failure_line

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
# A fork may complete a turn, which stays in the session that it began in.
_KEPT_BY_REVISIONS = ("row_id", "session", "rewound", "pinned", "superseded_by")


def from_event(event: Event) -> Document | None:
    """The document that an event states, not yet given a row_id."""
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


def fold(db: Connection, event: Event) -> list[tuple[int, Document]]:
    """Returns the documents that the event changed, each with its scope's number."""
    new = from_event(event)
    if new is None:
        return []
    scope = segments.scope_number(db, event.scope, event.time)
    turn = event.body if isinstance(event.body, TurnCaptured) else TurnCaptured(at=0)
    if old := documents.find(db, scope, new.id):
        if not _replaces(new, old):
            return []
        # Only the hook that saw the turn end knows the state of the checkout.
        is_seen = old.stamp.revision or old.stamp.files
        stamp = old.stamp if is_seen and not new.stamp.revision else new.stamp
        new = replace(new, stamp=stamp, **{name: getattr(old, name) for name in _KEPT_BY_REVISIONS})
    else:
        row_id = segments.next_row_id(db, scope, new.group_id, new.provider, new.session)
        new = replace(new, row_id=row_id)
    replaced = documents.find(db, scope, turn.replaces) if turn.replaces else None
    first = (
        replaced.row_id
        if replaced
        else None
        if old
        else documents.earlier_sibling(db, new, turn.follows)
    )
    rewound = [] if first is None else _rewind(db, first, new)
    documents.store(db, scope, new, turn.follows)
    for document in (*rewound, new):
        segments.touch(db, document.row_id, event.position)
    return [(scope, document) for document in (*rewound, new)]


def winner(revisions: list[Event]) -> Event:
    """Of a document's unerased events, in the log's order, the one that the fold keeps."""
    kept = revisions[0]
    for event in revisions[1:]:
        new, old = from_event(event), from_event(kept)
        if new and old and _replaces(new, old):
            kept = event
    return kept


def _replaces(new: Document, old: Document) -> bool:
    """Releases measure a turn's extent differently, so between two the later one wins."""
    if new.capture_version != old.capture_version and new.concept == old.concept:
        return new.capture_version > old.capture_version
    return _completeness(new) > _completeness(old)


def _completeness(document: Document) -> tuple[int, bool]:
    return document.extent, document.concept != "checkpoint"


def _rewind(db: Connection, first: int, turn: Document) -> list[Document]:
    """Marks the turns from the row_id `first` up to this one."""
    if segments.segment_of(first) != segments.segment_of(turn.row_id):
        return []  # A fork went back, and the conversation that it came from did not.
    marked = [
        replace(old, rewound=True, changed=turn.changed)
        for old in documents.leading_up_to(db, first, turn)
        if not old.rewound and (old.is_turn or _is_dropped_plan(old, turn))
    ]
    for document in marked:
        documents.update(db, document)
    return marked


def _is_dropped_plan(document: Document, turn: Document) -> bool:
    """A plan goes with its turn, unless the turn that takes its place hands it over again."""
    return document.concept == "plan" and f"Plan: {document.title}" not in turn.content


def _turn(common: Document, turn: TurnCaptured) -> Document:
    request = _request_parts(turn)
    sections: list[tuple[str, Voice, str]] = [
        # A subagent's task was written by the model, and is not the user's word.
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
