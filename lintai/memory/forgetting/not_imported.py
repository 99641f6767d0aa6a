"""Finds a text in past conversations that are not imported, so that no import brings it back.

Only the ids of the matching turns are ever stored, as tombstones.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from lintai.capture.importer import Transcript
from lintai.capture.record.forgotten_text import may_be_forgetting
from lintai.capture.turns.turn import Turn
from lintai.capture.turns.turn_reader import Reader
from lintai.clients import PROVIDERS
from lintai.memory.forgetting.finder import Item
from lintai.memory.forgetting.stored_text import place_of
from lintai_events.erasure import Forgotten
from lintai_events.event import session_name, tombstone
from lintai_projections.folds import cursors

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService

# The text is not shown, because the user has not allowed lintai to import it.
PREVIEW = "(In a past conversation that is not imported. No import will take this turn.)"


def not_imported(memory: MemoryService, needles: tuple[str, ...]) -> Iterator[Item]:
    for provider in PROVIDERS:
        client = memory.for_provider(provider)
        followed = _followed(client)
        for transcript in client.adapter.wiring().transcripts(client.project):
            if str(transcript.path) not in followed:
                with suppress(OSError):  # The client has just deleted it.
                    yield from _matches(client, transcript, needles)


def _followed(memory: MemoryService) -> set[str]:
    """Returns the paths of the transcripts that hooks already read."""
    store = memory.store
    found = store.projections.read(
        lambda read_model: cursors.latest(read_model.db, store.node, memory.provider, sys.maxsize),
        memory.deadline,
    )
    return {cursor.path for cursor in found}


def _matches(
    memory: MemoryService, transcript: Transcript, needles: tuple[str, ...]
) -> Iterator[Item]:
    factory, log, scope = memory.event_factory(), memory.store.log, memory.scope
    for turn in _turns(memory, transcript):
        id = factory.document_id(turn)
        is_known = any(log.about(scope, [id])) or log.known([tombstone(Forgotten(), scope, id).id])
        if is_known or turn.forgets or may_be_forgetting(turn) or factory.was_made_while_off(turn):
            continue
        session = session_name(turn.prompt.session or transcript.path.stem)
        drafts = factory.captured(turn, session, transcript.subagent)
        if any(place_of(draft.body, needles) for draft in drafts):
            yield Item(id, scope, "turn", turn.began, session, PREVIEW)


def _turns(memory: MemoryService, transcript: Transcript) -> Iterator[Turn]:
    written = transcript.path.stat().st_mtime_ns // 1_000_000
    with transcript.path.open("rb") as file:
        reader = Reader(file, memory.adapter.translate, 0, written, bool(transcript.subagent))
        yield from reader
        if reader.last:
            yield reader.last
