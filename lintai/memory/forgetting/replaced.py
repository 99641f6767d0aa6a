"""Erases a turn's old revision if it shows a secret that the current revision masks.

Other old revisions stay, because each tombstone costs a purge. After the erasure, a rebuild first
meets the turn at a later position in the log. The events that came in between, such as a pin, are
therefore written again in the same append.
"""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lintai.capture.redaction.pattern import MASK
from lintai.capture.redaction.redactor import Redactor
from lintai.memory.forgetting.stored_text import texts_of
from lintai_events.bodies import Body, Pinned, RuleStated, Superseded, TurnCaptured
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, Event, event_id, tombstone
from lintai_events.log import LogError
from lintai_events.recorded import StepRecorded
from lintai_projections.errors import Unavailable
from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.revisions import winner
from lintai_projections.generations.runner import FOLDER
from lintai_projections.read_model import ReadModel

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService

BATCH = 200
# This many characters on each side of a mask locate the secret in another revision.
CONTEXT_CHARS = 12
MAX_MASKS = 100
SHORTEST_SECRET = 4


def erase_replaced(memory: MemoryService) -> bool:
    """Checks the turns that are new since the last call. Returns False if time ran out."""
    store = memory.store
    # If this marker is lost, the turns are only checked again.
    marker, position = store.folder / FOLDER / "revisions-compared", 0
    with suppress(OSError, ValueError):
        noted, noted_id = marker.read_text().split()
        if [noted_id] == [event.id for event in store.log.read(int(noted) - 1, 1)]:
            position = int(noted)
    # If the log, its database or the projections are unavailable, the next call tries again.
    with suppress(OSError, LogError, Unavailable):
        while batch := store.log.read(position, BATCH, [TurnCaptured.__name__]):
            if time.monotonic() > memory.deadline:
                return False
            for events in _revised(memory, batch):
                _erase(memory, events)
            position = batch[-1].position
            marker.write_text(f"{position} {batch[-1].id}")
    return True


def _revised(memory: MemoryService, batch: list[Event]) -> list[list[Event]]:
    """Returns the events of each local turn that has several revisions, including its copies'."""
    log = memory.store.log
    subjects: dict[str, set[str]] = defaultdict(set)
    for event in batch:
        if event.node == log.node:
            subjects[event.scope].add(event.subject)
    found: dict[tuple[str, str], list[Event]] = defaultdict(list)
    for scope, ids in subjects.items():
        for event in log.about(scope, ids):
            found[scope, getattr(event.body, "copy_of", "") or event.subject].append(event)
    return [events for events in found.values() if len(_revisions(events)) > 1]


def _revisions(events: list[Event]) -> list[Event]:
    turns = (event for event in events if isinstance(event.body, TurnCaptured))
    return sorted(turns, key=lambda event: event.position)


def _erase(memory: MemoryService, events: list[Event]) -> None:
    revisions = _revisions(events)
    present = winner(revisions)
    shown = {
        old.id: _exposed_secrets(old, present, memory.redact)
        for old in revisions
        if old is not present
    }
    if not (secrets := set().union(*shown.values())):
        return
    ids = [id for id, own in shown.items() if own]
    for event in events:
        is_quote = isinstance(event.body, StepRecorded | RuleStated)
        if is_quote and any(secret in text for text in texts_of(event) for secret in secrets):
            ids.append(event.id)
    store = memory.store
    query = partial(_drafts, present=present, ids=ids, head=store.log.head())
    store.log.append(store.projections.read(query, memory.deadline))


def _exposed_secrets(old: Event, present: Event, redact: Redactor) -> set[str]:
    """Returns the secrets that only the old revision shows."""
    was, now = "\n".join(texts_of(old)), "\n".join(texts_of(present))
    found: set[str] = set()
    assert isinstance(old.body, TurnCaptured) and isinstance(present.body, TurnCaptured)
    if old.body.capture_version < present.body.capture_version:
        for text in (old.body.request, old.body.result):
            found.update(text[start:end] for start, end in redact.spans(text))
    # Other secrets were recognised only from their conversation, so the masks must locate them.
    pieces = now.split(MASK)[: MAX_MASKS + 1]
    for before, after in pairwise(pieces):
        before = before[-CONTEXT_CHARS:].rpartition("\n")[2]
        after = after[:CONTEXT_CHARS].partition("\n")[0]
        place = rf"(?m){re.escape(before) or '^'}(\S{{1,300}}?){re.escape(after) or '$'}"
        found.update(re.findall(place, was))
    return {s for s in found if len(s) >= SHORTEST_SECRET and MASK not in s and s not in now}


def _drafts(read_model: ReadModel, present: Event, ids: list[str], head: int) -> list[Draft]:
    scope = segments.find_scope(read_model.db, present.scope)
    turn = scope and documents.find(read_model.db, scope.number, present.subject)
    if not scope or not turn or read_model.checkpoint() < head:
        raise Unavailable("the index is behind the log.")
    assert isinstance(present.body, TurnCaptured)
    again: list[tuple[str, Body]] = []
    if (turn.stamp, turn.session) != (present.body.stamp, present.session):
        # The stamp and session come from the first revision, so the current revision is replaced by
        # a copy that has them.
        again, ids = [(turn.id, replace(present.body, stamp=turn.stamp))], [*ids, present.id]
    again += _curation(read_model, scope.number, turn)
    origin = (turn.scope, turn.provider, turn.session)
    drafts = [
        Draft(body, event_id("stated again", ids[0], str(number)), *origin, subject)
        for number, (subject, body) in enumerate(again)
    ]
    session = documents.of_segment(read_model.db, segments.segment_of(turn.row_id))
    erasure = Forgotten(abandoned=tuple(other.id for other in session if other.rewound))
    return drafts + [tombstone(erasure, turn.scope, id) for id in ids]


def _curation(read_model: ReadModel, scope: int, turn: Document) -> Iterator[tuple[str, Body]]:
    """Yields the turn's pin and its whole chain of successors, to be written again.

    Superseding a memory makes its successor current, so each later link must be repeated too.
    """
    if turn.pinned:
        yield turn.id, Pinned()
    link: Document | None = turn
    seen = set()
    while link and link.superseded_by and link.id not in seen:
        seen.add(link.id)
        yield link.id, Superseded(by=link.superseded_by)
        link = documents.find(read_model.db, scope, link.superseded_by)
