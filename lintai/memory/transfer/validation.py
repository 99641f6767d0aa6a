"""Checks that a restored event meets the conditions that lintai's own writers guarantee.

The folds rely on those conditions. Every rebuild reads the whole log, so one event that a fold
cannot handle would make the store unusable.
"""

import re

import msgspec

from lintai.memory.forgetting.stored_text import KINDS
from lintai.memory.transfer.export_format import FIRST_MS, LAST_MS
from lintai_events.event import Event, digest
from lintai_projections.folds import documents, records, revisions

# Several times what capture keeps of a turn, and of a recorded step.
MAX_BODY_BYTES = {"turn": 64_000, "rule": 16_000, "recording": 1_000_000}
MAX_NESTING = 100
_TIMES = ("at", "expires")
_FREE_FORM = ("metadata", "value")
_REVISION = re.compile("[0-9a-f]{0,64}")  # It is handed to git.
_CONTROL = re.compile(r"[\x00\r\n]")


class Validator:
    """Validates the events of one file. `check` raises ValueError for an invalid event."""

    def __init__(self) -> None:
        self._documents: set[str] = set()
        self._summaries: set[str] = set()

    def check(self, event: Event) -> None:
        _check_values(msgspec.to_builtins(event.body))
        if not event.subject and event.type in (*KINDS, "Forgotten"):
            raise ValueError("the event has no subject, by which it could be forgotten")
        limit = MAX_BODY_BYTES.get(KINDS.get(event.type, ""))
        if limit and len(msgspec.json.encode(event.body)) > limit:
            raise ValueError(f"the body is larger than {limit:,} bytes")
        if document := revisions.from_event(event):
            self._check_document(document)

    def _check_document(self, document: documents.Document) -> None:
        stamp = document.stamp
        msgspec.msgpack.encode(document.metadata)  # Raises for a number that no row could hold.
        if not records.passages(document):
            raise ValueError("the memory has no text")
        if not _REVISION.fullmatch(stamp.revision):
            raise ValueError("the revision is no commit id")
        if any(map(_CONTROL.search, (stamp.branch, *stamp.files))):
            raise ValueError("a path or the branch holds a control character")
        summary = digest("summary", document.provider, document.session)
        self._documents.add(document.id)
        self._summaries.add(summary)
        if document.id in self._summaries or summary in self._documents:
            raise ValueError("a memory has the id of a conversation's summary")


def _check_values(value: object, name: str = "", depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise ValueError(f"the body is nested more than {MAX_NESTING} deep")
    if isinstance(value, dict):
        for key, inner in value.items():
            _check_values(inner, name if name in _FREE_FORM else key, depth + 1)
    elif isinstance(value, list | tuple):
        for inner in value:
            _check_values(inner, name, depth + 1)
    elif isinstance(value, int) and name not in _FREE_FORM:
        least, most = (FIRST_MS, LAST_MS) if name in _TIMES else (-(2**63), 2**63 - 1)
        if not least <= value <= most:
            raise ValueError(f"`{name}` is out of range")
