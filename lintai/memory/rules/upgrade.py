"""Extracts the unmistakable rules from the turns that an earlier release stored on this node."""

import time
from contextlib import suppress
from itertools import takewhile

from lintai.memory.service import MemoryService
from lintai_events.bodies import TurnCaptured
from lintai_events.event import Draft, Event
from lintai_events.log import LogBusy, LogUnwritable
from lintai_projections.generations.runner import FOLDER

BATCH = 200
WAIT_SECONDS = 0.05


def adopt_old_rules(memory: MemoryService) -> None:
    """Scans old turns until the deadline, or until this node's first turn from a newer release."""
    if not memory.store.exists():
        return
    log = memory.store.log
    # If this marker is lost, the turns are only scanned again.
    marker, position = memory.store.folder / FOLDER / "rules-adopted", 0
    with suppress(OSError, ValueError):
        position = int(marker.read_text())

    def is_old(event: Event) -> bool:
        return event.node != log.node or not getattr(event.body, "capture_version", 0)

    limit = 1  # Most stores have no old turns, and reading one event shows that.
    with suppress(OSError, LogBusy, LogUnwritable):
        while old := list(takewhile(is_old, log.read(position, limit, [TurnCaptured.__name__]))):
            if drafts := [d for event in old if event.node == log.node for d in _rules_of(event)]:
                log.append(drafts, WAIT_SECONDS)
            position, limit = old[-1].position, BATCH
            marker.parent.mkdir(mode=0o700, exist_ok=True)
            marker.write_text(str(position))
            if time.monotonic() > memory.deadline:
                return


def _rules_of(event: Event) -> list[Draft]:
    if not isinstance(turn := event.body, TurnCaptured):
        return []
    from lintai.capture.record.typed_rules import typed_rules  # Most stores have no old turns.

    origin = (event.scope, event.provider, event.session, event.subject)
    return list(typed_rules(turn, Draft(turn, event.id, *origin)))
