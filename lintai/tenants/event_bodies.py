"""Turns a validated request into the event bodies to store. All redaction happens here."""

from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from lintai.base import times
from lintai.base.errors import LintaiError, Refused
from lintai.base.fence import without_blocks
from lintai.base.text import head_and_tail, one_row, printable
from lintai.capture.redaction.json_values import storable
from lintai.capture.redaction.pattern import MASK
from lintai.capture.redaction.redactor import Redactor
from lintai.tenants.conditions import conditions, parse_filters
from lintai.tenants.messages import spoken_text
from lintai.tenants.schemas import (
    MAX_BODY_BYTES,
    MAX_METADATA_BYTES,
    MAX_METADATA_VALUES,
    MAX_MS,
    MIN_MS,
    AddRequest,
    Message,
    Narrowed,
    UpsertRequest,
    UserRequest,
    milliseconds,
)
from lintai.tenants.speaker_labels import leading_name
from lintai_events.bodies import DocumentAdded, Naming


class Prepared(Struct, frozen=True):
    operation: str
    request: Any  # Its type is `OPERATIONS[operation].request`.
    bodies: list[DocumentAdded] = []
    redactions: int = 0
    fingerprint: str = ""
    places: Sequence[int] = ()  # For each body of an `add`, the index of its message.
    skipped_parts: int = 0

    def release(self) -> None:
        """Frees the text once it is in the log, because folding needs the memory."""
        self.bodies.clear()
        if isinstance(self.request, AddRequest):
            self.request.messages.clear()


class NoRedaction(Redactor):
    """Keeps secrets, but still removes unprintable characters and quoted blocks of memory."""

    def __call__(self, text: str, limit: int = 0, by_look: bool | None = None) -> str:
        text = without_blocks(printable(text))
        return head_and_tail(text, limit) if limit else text


def prepare(operation: str, request: UserRequest, redact: Redactor) -> Prepared:
    if isinstance(request, AddRequest):
        return _messages(request, redact)
    if isinstance(request, UpsertRequest):
        return _document(request, redact)
    if isinstance(request, Narrowed) and request.filters:
        _check_filters(request.filters, redact)
    return Prepared(operation, request)


def _messages(request: AddRequest, redact: Redactor) -> Prepared:
    now = times.now()
    naming = Naming(session=redact(request.session), agent=redact(request.agent_id or ""))
    metadata = _MessageMetadata(request, redact)
    bodies, places, stated, skipped_parts = [], [], [], 0
    for index, message in enumerate(request.messages):
        field = f"messages[{index}]"
        text, other_parts = spoken_text(message, f"{field}.content")
        # The request stays in memory until it is answered, so its copy of the text is dropped.
        request.messages[index] = Message(
            message.role, supersedes_id=message.supersedes_id, agent_id=message.agent_id
        )
        if not text:
            continue
        content = _content(text, redact)
        name = " ".join(redact(message.name).split()) if message.name else ""
        at = _ms(message.timestamp, f"{field}.timestamp")
        own = metadata.own(message.metadata, f"{field}.metadata")
        bodies.append(
            DocumentAdded(
                at=now if at is None else at,
                content=content,
                concept="message",
                role="user" if message.role == "user" else "assistant",
                speaker=name or leading_name(content),
                metadata=metadata.shared | own if own else metadata.shared,
                naming=replace(naming, agent=redact.name(message.agent_id))
                if message.agent_id
                else naming,
                expires=message.expires_at_ms,
            )
        )
        places.append(index)
        skipped_parts += other_parts
        # Stored fingerprints depend on this order. They hash redacted text, so that they cannot
        # reveal a secret.
        facts = (message.role, content, name, at, message.expires_at_ms, message.supersedes_id)
        stated.append((*facts, message.agent_id, own) if message.agent_id or own else facts)
    shared = [(request.agent_id, metadata.shared)] if request.agent_id or metadata.shared else []
    fingerprint = _fingerprint(request.session, [*stated, *shared])
    return Prepared("add", request, bodies, redact.count, fingerprint, places, skipped_parts)


def _fingerprint(session: str, stated: Sequence[object]) -> str:
    """Returns `digest` of the session and the JSON, without copying the JSON into a string."""
    fingerprint = blake2b(f"{session}\0".encode(), digest_size=16)
    fingerprint.update(msgspec.json.encode(stated, order="sorted"))
    return fingerprint.hexdigest()


class _MessageMetadata:
    """A request's metadata is stored with each message, so the limits count every copy."""

    def __init__(self, request: AddRequest, redact: Redactor) -> None:
        self.shared = _json(request.metadata or {}, redact, "metadata")
        self._size, self._values = len(msgspec.json.encode(self.shared)), _values(self.shared) - 1
        self._bytes_left, self._values_left = MAX_BODY_BYTES, MAX_METADATA_VALUES
        self._redact = redact

    def own(self, given: dict[str, Any] | None, field: str) -> dict[str, Any]:
        """Counts one more message against the limits, and returns its own metadata, redacted."""
        self._bytes_left -= self._size
        self._values_left -= self._values + _values(given) - 1
        if self._bytes_left < 0 or self._values_left < 0:
            limits = f"{MAX_BODY_BYTES:,} bytes or {MAX_METADATA_VALUES:,} values"
            cause = f"More than {limits} over all messages. Send the messages in parts"
            raise Refused(f"metadata: {cause}.", "metadata")
        return _json(given, self._redact, field) if given else {}


def _values(value: object) -> int:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return 1 + sum(map(_values, inner))


def _check_filters(filters: dict[str, Any], redact: Redactor) -> None:
    """Refuses a filter on a value that redaction would mask, since it could never match."""
    for condition in conditions(parse_filters(filters)):
        if condition.operator in ("object", "exists") or condition.operand == MASK:
            continue
        name = condition.path[-1]
        probe = {name: condition.operand}
        try:
            stored = _json(probe, redact, "filters")
        except Refused:  # No memory can contain such a value, so an empty result is correct.
            continue
        if stored != probe:
            field = one_row(printable(".".join(["filters", *map(redact, condition.path)])), 80)
            cause = "This value looks like a secret. Secrets are stored masked, so it cannot match"
            raise Refused(f"{field}: {cause}.", field)


def _document(request: UpsertRequest, redact: Redactor) -> Prepared:
    given = request.document
    if redact(given.doc_id) != printable(given.doc_id):
        field = "document.doc_id"
        cause = "It looks like a secret, and ids are stored unmasked. Choose another id"
        raise Refused(f"{field}: {cause}.", field)
    at = _ms(given.timestamp, "document.timestamp")
    body = DocumentAdded(
        at=times.now() if at is None else at,
        content=_content(given.content, redact),
        source=redact(given.source),
        paths=tuple(map(redact, given.links)),
        metadata=_json(given.metadata, redact, "document.metadata"),
        naming=Naming(
            id=given.doc_id,
            session=redact(given.group_id or ""),
            concept=redact(given.concept),
            author=redact(given.author_agent or ""),
            headings=tuple(map(redact, given.headings)),
            filters=_json(given.filters, redact, "document.filters"),
            agent=redact(given.agent_id or ""),
        ),
        expires=given.expires_at_ms,
    )
    return Prepared("upsert", request, [body], redact.count)


def _content(text: str, redact: Redactor) -> str:
    clean = redact(text, by_look=True)
    return clean if clean.strip() else MASK


def _json(value: dict[str, Any], redact: Redactor, field: str) -> Any:
    if _values(value) - 1 > MAX_METADATA_VALUES:
        raise Refused(f"{field}: More than {MAX_METADATA_VALUES:,} values. Shorten it.", field)
    try:
        return storable(value, redact, field, MAX_METADATA_BYTES)
    except LintaiError as error:
        raise Refused(str(error), field) from None


def _ms(time: float | datetime | None, field: str) -> int | None:
    if time is None:
        return None
    ms = milliseconds(time)
    if not MIN_MS <= ms <= MAX_MS:
        raise Refused(f"{field}: Expected a time in the years 1 to 9999.", field)
    return ms
