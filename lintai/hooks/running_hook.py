"""What the steps of one hook call share."""

from __future__ import annotations

import time
from functools import cached_property
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from lintai.clients.hook_call import Call
from lintai.memory.service import MemoryService
from lintai_events.event import Draft, digest
from lintai_projections.folds import cursors
from lintai_projections.folds.cursors import Cursor
from lintai_projections.folds.switches import Switches

if TYPE_CHECKING:
    from lintai.capture.event_factory import EventFactory

# The part of the remaining time that a hook waits for a locked log.
WAIT_SHARE = 0.25


class RunningHook(Struct, frozen=True, kw_only=True, dict=True):
    call: Call
    memory: MemoryService
    switches: Switches  # As they were when the hook started.
    started: float  # When the hook's process started, on `time.monotonic`.
    deadline: float  # When the installed hook stops waiting for the answer.
    in_replay: bool  # A replay recalls, but captures nothing.

    @classmethod
    def simulated(cls, call: Call, memory: MemoryService, timeout: float) -> Self:
        """A hook that no client has called, to see what it would recall."""
        now = time.monotonic()
        return cls(
            call=call,
            memory=memory,
            switches=memory.switches() if memory.store.exists() else Switches(),
            started=now,
            deadline=now + timeout,
            in_replay=True,
        )

    @cached_property
    def factory(self) -> EventFactory:
        """Using it loads the capture and redaction code, which most prompts do not need."""
        return self.memory.event_factory(state=self.switches)

    @property
    def turn(self) -> str:
        """A digest of the client's id for this turn, if it has one."""
        return digest(self.call.turn_id, size=4) if self.call.turn_id else ""

    def cursor(self) -> Cursor | None:
        """How far this conversation's transcript has been captured, if any hook has seen it."""
        store, path = self.memory.store, self.call.transcript
        return self.memory.promptly().read_any_scope(
            lambda read_model: cursors.find(read_model.db, store.log.node, path)
        )

    def new_cursor(self) -> Cursor:
        memory = self.memory
        return Cursor(self.call.transcript, memory.scope, memory.provider, self.call.session)

    def append(self, drafts: list[Draft]) -> None:
        self.memory.store.log.append(drafts, (self.deadline - time.monotonic()) * WAIT_SHARE)
