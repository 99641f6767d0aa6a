"""Captures the turns that no hook has read yet, so that a request to forget covers them too."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lintai.capture.live_capture import Capture, Ending
from lintai.clients import PROVIDERS
from lintai_events.bodies import TranscriptRead
from lintai_events.event import Draft
from lintai_projections.folds import cursors
from lintai_projections.folds.cursors import Cursor
from lintai_projections.read_model import ReadModel

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService

# This many latest conversations are read even if they have not grown, since a subagent's transcript
# may have.
LATEST_CONVERSATIONS = 5


def capture_unread(memory: MemoryService) -> None:
    for provider, latest in _cursors(memory).items():
        client = memory.for_provider(provider)
        for number, cursor in enumerate(latest):
            with suppress(OSError):  # The client has deleted the transcript.
                if number < LATEST_CONVERSATIONS or os.path.getsize(cursor.path) != cursor.end:
                    _append_new(client, list(_read(client, cursor)))


def _cursors(memory: MemoryService) -> dict[str, list[Cursor]]:
    """Reads all clients' cursors at once, since each read may have to wait for the index's lock."""
    store = memory.store

    def by_provider(read_model: ReadModel) -> dict[str, list[Cursor]]:
        db = read_model.db
        return {name: cursors.latest(db, store.node, name, sys.maxsize) for name in PROVIDERS}

    return store.projections.read(by_provider, memory.deadline)


def _read(memory: MemoryService, cursor: Cursor) -> Iterator[Draft]:
    adapter, factory = memory.adapter, memory.event_factory().in_scope(cursor.scope)
    is_on = factory.switches.memory
    # Capture runs even while memory is off, or a turn from before that would be stored once memory
    # is on again. The switches' timestamps still exclude the turns made while it was off.
    factory = replace(factory, switches=replace(factory.switches, memory=True))
    ending = Ending("unknown", before_forgetting=True)
    for draft in Capture(factory, adapter.translate, cursor, ending).run(inf):
        if is_on or not isinstance(draft.body, TranscriptRead):
            yield draft
    if kind := adapter.inline_subagent:
        yield from Capture(factory, adapter.translate, cursor, replace(ending, subagent=kind)).run(
            inf
        )
    for found in adapter.subagents(Path(cursor.path)):
        own = Cursor(str(found.path), cursor.scope, cursor.provider, cursor.session)
        capture = Capture(factory, adapter.translate, own, replace(ending, subagent=found.subagent))
        yield from capture.run(inf)


def _append_new(memory: MemoryService, drafts: list[Draft]) -> None:
    """A preview that finds nothing new writes nothing."""
    ids = {draft.id for draft in drafts}
    if ids - memory.store.log.known(ids):
        memory.store.log.append(drafts)
