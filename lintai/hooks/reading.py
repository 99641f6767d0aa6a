"""Reads a transcript for a hook, and returns the events to append."""

import time
from math import inf
from pathlib import Path

from lintai.capture.event_factory import EventFactory
from lintai.capture.live_capture import Capture, Ending
from lintai.hooks.running_hook import RunningHook
from lintai_events.event import Draft
from lintai_events.recorded import StepRecorded
from lintai_projections.folds.cursors import Cursor


def ended_turn(hook: RunningHook) -> list[Draft]:
    """Reads the hook's own conversation, in which a turn has just ended or paused."""
    call = hook.call
    match call.phase:
        case "answered":
            ending = Ending("answered", call.turn_id, call.text, prompt=call.asked)
        case "subagent-answered":
            ending = Ending("answered", call.turn_id, call.text, call.agent_kind)
        case "compacting":
            ending = Ending("paused", call.turn_id)
        case _:
            ending = Ending("closed", call.turn_id)
    return _read(hook, hook.cursor() or hook.new_cursor(), ending)


def running_conversation(hook: RunningHook, cursor: Cursor) -> list[Draft]:
    return _read(hook, cursor, Ending("running"))


def other_conversation(hook: RunningHook, cursor: Cursor) -> list[Draft]:
    return _read(hook, cursor, Ending("unknown"))


def _read(hook: RunningHook, cursor: Cursor, ending: Ending) -> list[Draft]:
    factory, adapter, deadline = hook.factory, hook.memory.adapter, hook.memory.deadline
    is_unattended = ending.kind == "unknown"
    if is_unattended:  # Another conversation's turns go to that one's scope.
        factory = factory.in_scope(cursor.scope)
    else:
        cursor = cursor.moved_to(factory.scope, hook.call.session)
    own = Capture(factory, adapter.translate, cursor, ending)
    drafts = own.run(deadline)
    if kind := adapter.inline_subagent:
        inline = Capture(factory, own.translate, cursor, Ending("unknown", subagent=kind))
        drafts += inline.run(deadline)
    if is_unattended and not factory.switches.memory and own.doubtful_from < inf:
        # Keep only the recording. The cursor stays, so the turns are read once memory is on.
        drafts = _recorded_steps(drafts)
    is_last_look = ending.kind == "closed" or (is_unattended and _recorded_steps(drafts))
    if is_last_look and factory.switches.recording and cursor.path:
        drafts += _subagents_steps(hook, factory, cursor)
    return drafts


def _subagents_steps(hook: RunningHook, factory: EventFactory, parent: Cursor) -> list[Draft]:
    """Reads the subagents' transcripts again, in case their hooks were missed or early."""
    adapter, deadline, drafts = hook.memory.adapter, hook.memory.deadline, []
    for found in adapter.subagents(Path(parent.path)):
        if time.monotonic() < deadline:
            cursor = Cursor(str(found.path), parent.scope, parent.provider, parent.session)
            ending = Ending("unknown", subagent=found.subagent)
            drafts += Capture(factory, adapter.translate, cursor, ending).run(deadline)
    return _recorded_steps(drafts)


def _recorded_steps(drafts: list[Draft]) -> list[Draft]:
    return [draft for draft in drafts if isinstance(draft.body, StepRecorded)]
