"""Source documents: what was captured or added, each at its most complete revision."""

from collections.abc import Iterator
from sqlite3 import Connection
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from lintai_events.bodies import (
    Commit,
    DocumentAdded,
    Failure,
    Naming,
    Origin,
    PullRequest,
    RequestPart,
    Stamp,
    TurnCaptured,
)
from lintai_events.event import Event
from lintai_events.value import Value
from lintai_projections.folds import segments

SCHEMA = f"""
CREATE TABLE documents (
    row_id INTEGER PRIMARY KEY, scope INTEGER, id TEXT, concept TEXT, at INTEGER, follows TEXT,
    pinned INTEGER, source TEXT, expires INTEGER, document BLOB, UNIQUE (id, scope)
);
CREATE INDEX documents_by_time ON documents (scope, at);
CREATE INDEX documents_by_segment ON documents (row_id >> {segments.PLACE_BITS}, at);
CREATE INDEX documents_by_concept ON documents (scope, concept, at);
CREATE INDEX documents_by_source ON documents (scope, source);
CREATE INDEX documents_pinned ON documents (scope, at) WHERE pinned;
CREATE INDEX documents_expiring ON documents (scope, expires) WHERE expires NOT NULL;
CREATE INDEX documents_by_parent ON documents (follows) WHERE follows != '';
"""
SUMMARY = "session-summary"
# "other" is text in a request that is not the user's own word, such as a paste.
Voice = Literal["user", "assistant", "other", "facts"]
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


class Part(Value, frozen=True, array_like=True, kw_only=False):
    """A span of a document's content, without its label, and who it comes from."""

    voice: Voice
    start: int
    end: int


class Document(Value, frozen=True, kw_only=True):
    id: str
    concept: str
    content: str
    parts: tuple[Part, ...]
    at: int  # When it was said.
    ingested: int
    changed: int  # Position of the last event that changed it.
    row_id: int = 0
    scope: str = ""
    provider: str = ""
    session: str = ""
    source: str = ""
    speaker: str = ""
    subagent: str = ""
    title: str = ""
    origins: tuple[Origin, ...] = ()  # Of a turn's first parts, which are its request.
    paths: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    commits: tuple[Commit, ...] = ()
    pull_requests: tuple[PullRequest, ...] = ()
    tickets: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    stamp: Stamp = Stamp()
    extent: int = 0
    capture_version: int = 0
    answer_at: int = 0  # Where in its result the final answer begins.
    rewound: bool = False  # The user went back to before this turn and took another way.
    pinned: bool = False
    superseded_by: str = ""
    metadata: dict[str, Any] = {}
    naming: Naming | None = None
    expires: int | None = None
    author: str = ""

    @property
    def group_id(self) -> str:
        return self.session or self.id

    @property
    def is_turn(self) -> bool:
        return self.concept in ("outcome", "checkpoint")

    def labels(self) -> list[str]:
        """One for each part."""
        starts = (0, *(part.end for part in self.parts))
        spans = zip(starts, self.parts, strict=False)
        return [self.content[start : part.start].strip(": \n") for start, part in spans]

    def said_by(self, voice: Voice) -> str:
        return "\n".join(self.content[p.start : p.end] for p in self.parts if p.voice == voice)

    def final_answer(self) -> str:
        """A turn's result without the prose that came before its last tool call."""
        results = (p for p, at in zip(self.parts, self.labels(), strict=True) if at == "Result")
        return "".join(self.content[part.start + self.answer_at : part.end] for part in results)


# A fork may complete a turn, which stays in the session that it began in.
_KEPT_BY_REVISIONS = ("row_id", "session", "rewound", "pinned", "superseded_by")
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Document).decode


def compose(sections: list[tuple[str, Voice, str]], gap: str) -> tuple[str, tuple[Part, ...]]:
    """Joins labelled sections into a document's content and parts. Empty ones are left out."""
    content, parts = "", []
    for label, voice, text in sections:
        if text:
            content += f"{gap if content else ''}{label}: "
            parts.append(Part(voice, len(content), len(content) + len(text)))
            content += text
    return content, tuple(parts)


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
    if old := find(db, scope, new.id):
        if not _replaces(new, old):
            return []
        # Only the hook that saw the turn end knows the state of the checkout.
        is_seen = old.stamp.revision or old.stamp.files
        stamp = old.stamp if is_seen and not new.stamp.revision else new.stamp
        new = replace(new, stamp=stamp, **{name: getattr(old, name) for name in _KEPT_BY_REVISIONS})
    else:
        row_id = segments.next_row_id(db, scope, new.group_id, new.provider, new.session)
        new = replace(new, row_id=row_id)
    replaced = find(db, scope, turn.replaces) if turn.replaces else None
    first = replaced.row_id if replaced else None if old else _sibling(db, new, turn.follows)
    rewound = [] if first is None else _rewind(db, first, new)
    store(db, scope, new, turn.follows)
    for document in (*rewound, new):
        segments.touch(db, document.row_id, event.position)
    return [(scope, document) for document in (*rewound, new)]


def store(db: Connection, scope: int, document: Document, follows: str = "") -> None:
    columns = (document.row_id, scope, document.id, document.concept, document.at, follows)
    row = (*columns, document.pinned, document.source, document.expires, _encode(document))
    db.execute("REPLACE INTO documents VALUES (?,?,?,?,?,?,?,?,?,?)", row)


def update(db: Connection, document: Document) -> None:
    row = (document.pinned, _encode(document), document.row_id)
    db.execute("UPDATE documents SET pinned = ?, document = ? WHERE row_id = ?", row)


def select(db: Connection, where: str, *values: object) -> Iterator[Document]:
    rows = db.execute(f"SELECT document FROM documents WHERE {where}", values)
    return (_decode(document) for (document,) in rows)


def find(db: Connection, scope: int, id: str) -> Document | None:
    return next(select(db, "id = ? AND scope = ?", id, scope), None)


def at_row_id(db: Connection, row_id: int) -> Document | None:
    return next(select(db, "row_id = ?", row_id), None)


def of_segment(db: Connection, segment: int) -> Iterator[Document]:
    return select(db, "row_id BETWEEN ? AND ? ORDER BY row_id", *segments.row_ids(segment))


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


def _sibling(db: Connection, turn: Document, follows: str) -> int | None:
    """The row_id of an earlier turn of the conversation that has the same predecessor."""
    if not follows:
        return None
    first, _ = segments.row_ids(segments.segment_of(turn.row_id))
    (sibling,) = db.execute(
        """SELECT max(row_id) FROM documents INDEXED BY documents_by_parent
           WHERE follows = ? AND follows != '' AND row_id BETWEEN ? AND ? AND at <= ?""",
        (follows, first, turn.row_id, turn.at),
    ).fetchone()
    return None if sibling is None else int(sibling)


def _rewind(db: Connection, first: int, turn: Document) -> list[Document]:
    """Marks the turns from the row_id `first` up to this one."""
    if segments.segment_of(first) != segments.segment_of(turn.row_id):
        return []  # A fork went back, and the conversation that it came from did not.
    # Slots follow capture, and the newest turn is captured ahead of a long backlog.
    in_time = "+at BETWEEN (SELECT at FROM documents WHERE row_id = ?1) AND ?3"
    between = select(db, f"row_id BETWEEN ?1 AND ?2 AND {in_time}", first, turn.row_id - 1, turn.at)
    marked = [
        replace(old, rewound=True, changed=turn.changed)
        for old in between
        if not old.rewound and (old.is_turn or _is_dropped_plan(old, turn))
    ]
    for document in marked:
        update(db, document)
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


def failure_line(failure: Failure) -> str:
    line = f"`{failure.command}` -> {failure.error}"
    if failure.passed_as:
        return f"{line} (passed as `{failure.passed_as}`)"
    return f"{line} (passed later)" if failure.resolved else line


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
