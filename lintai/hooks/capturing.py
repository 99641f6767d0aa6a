"""The capture step of a hook: which transcripts it reads, and from where."""

import os
import time
from contextlib import suppress
from math import inf
from pathlib import Path

from lintai.capture.event_factory import EventFactory
from lintai.capture.live_capture import Capture, Ending, cursor_draft
from lintai.hooks.running_hook import RunningHook
from lintai_events.event import Draft
from lintai_events.log import LogBusy
from lintai_events.recorded import StepRecorded
from lintai_projections.folds import cursors
from lintai_projections.folds.cursors import Cursor

# How many of the latest conversations a new one checks for turns that their hooks missed.
SWEPT_TRANSCRIPTS = 50
# Marks a forked conversation whose transcript is not written yet, so its history is unknown.
UNREAD_HISTORY = "unread"
# The hooks that come when a turn has ended or paused.
ENDING_PHASES = ("answered", "subagent-answered", "compacting", "end")


def capture(hook: RunningHook) -> list[Draft]:
    """Reads what is new. Returns the events to append together with the hook's own event."""
    if hook.in_replay:
        return []
    call, reader = hook.call, _Transcripts(hook)
    match call.phase:
        case "answered":
            return reader.read_own(Ending("answered", call.turn_id, call.text, prompt=call.asked))
        case "subagent-answered":
            return reader.read_own(Ending("answered", call.turn_id, call.text, call.agent_kind))
        case "compacting":
            return reader.read_own(Ending("paused", call.turn_id))
        case "end":
            return reader.read_own(Ending("closed", call.turn_id))
        case "start" | "resume":
            return reader.read_missed(sweep=True)
        case "prompt":
            return reader.read_missed(sweep=call.needs_briefing)
    return []


class _Transcripts:
    def __init__(self, hook: RunningHook) -> None:
        self._hook, self._memory, self._call = hook, hook.memory, hook.call

    def read_own(self, ending: Ending) -> list[Draft]:
        return self._read(self._hook.cursor() or self._hook.new_cursor(), ending)

    def read_missed(self, sweep: bool) -> list[Draft]:
        """Captures the turns that other hooks missed, and appends them so that recall sees them.

        With `sweep`, it also looks at other recent conversations. If this conversation is new,
        it returns the event that registers its transcript.
        """
        own = self._hook.cursor()
        drafts: list[Draft] = []
        registration: list[Draft] = []
        if own is None or own.end == 0:
            fresh = self._hook.new_cursor()
            if os.path.isfile(fresh.path):
                drafts = self._read(fresh, Ending("running"))
            if own is None and fresh.path and not drafts:
                unread = (UNREAD_HISTORY,) if self._call.phase == "resume" else ()
                registration = [cursor_draft(fresh, present=unread)]
        switches = self._hook.factory.switches
        if sweep and (switches.memory or switches.recording):
            for cursor in filter(_has_grown, self._latest_cursors()):
                if time.monotonic() < self._memory.deadline and (cursor.end or cursor != own):
                    drafts += self._read(cursor, Ending("unknown"))
        if drafts:
            with suppress(LogBusy):  # The cursors have not moved, so a later hook reads them again.
                self._hook.append(drafts)
        return registration

    def _read(self, cursor: Cursor, ending: Ending) -> list[Draft]:
        factory = self._hook.factory
        if ending.kind == "unknown":  # Another conversation's turns go to that one's scope.
            factory = factory.in_scope(cursor.scope)
        else:
            cursor = cursor.moved_to(factory.scope, self._call.session)
        own = Capture(factory, self._memory.adapter.translate, cursor, ending)
        drafts = own.run(self._memory.deadline)
        if kind := self._memory.adapter.inline_subagent:
            inline = Capture(factory, own.translate, cursor, Ending("unknown", subagent=kind))
            drafts += inline.run(self._memory.deadline)
        is_unattended = ending.kind == "unknown"
        if is_unattended and not factory.switches.memory and own.doubtful_from < inf:
            # Keep only the recording. The cursor stays, so the turns are read once memory is on.
            drafts = _recorded_steps(drafts)
        is_last_look = ending.kind == "closed" or (is_unattended and _recorded_steps(drafts))
        if is_last_look and factory.switches.recording and cursor.path:
            drafts += self._subagents_steps(factory, cursor)
        return drafts

    def _subagents_steps(self, factory: EventFactory, parent: Cursor) -> list[Draft]:
        """Reads the subagents' transcripts again, in case their hooks were missed or early."""
        adapter, deadline, drafts = self._memory.adapter, self._memory.deadline, []
        for found in adapter.subagents(Path(parent.path)):
            if time.monotonic() < deadline:
                cursor = Cursor(str(found.path), parent.scope, parent.provider, parent.session)
                ending = Ending("unknown", subagent=found.subagent)
                drafts += Capture(factory, adapter.translate, cursor, ending).run(deadline)
        return _recorded_steps(drafts)

    def _latest_cursors(self) -> list[Cursor]:
        store, provider = self._memory.store, self._memory.provider
        return store.projections.read(
            lambda read_model: cursors.latest(
                read_model.db, store.log.node, provider, SWEPT_TRANSCRIPTS
            ),
            self._memory.deadline,
        )


def _recorded_steps(drafts: list[Draft]) -> list[Draft]:
    return [draft for draft in drafts if isinstance(draft.body, StepRecorded)]


def _has_grown(cursor: Cursor) -> bool:
    return os.path.isfile(cursor.path) and os.path.getsize(cursor.path) != cursor.end
