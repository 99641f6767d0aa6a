"""The capture step of a hook: which transcripts it reads, and from where.

`reading.py` loads all the capture code, so it is imported only if there is something to read.
"""

import os
import time
from contextlib import suppress

from lintai.hooks.running_hook import RunningHook
from lintai_events.bodies import TranscriptRead
from lintai_events.event import Draft, event_id
from lintai_events.log import LogBusy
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
    call = hook.call
    if hook.in_replay:
        return []
    if call.phase in ENDING_PHASES:
        from lintai.hooks import reading

        return reading.ended_turn(hook)
    if call.phase in ("start", "resume", "prompt"):
        return _read_missed(hook, sweep=call.phase != "prompt" or call.needs_briefing)
    return []


def _read_missed(hook: RunningHook, sweep: bool) -> list[Draft]:
    """Captures the turns that other hooks missed, and appends them so that recall sees them.

    With `sweep`, it also looks at other recent conversations. If this conversation is new, it
    returns the event that registers its transcript.
    """
    own, fresh = hook.cursor(), hook.new_cursor()
    drafts: list[Draft] = []
    registration: list[Draft] = []
    if (own is None or own.end == 0) and _has_grown(fresh):
        from lintai.hooks import reading

        drafts = reading.running_conversation(hook, fresh)
    if own is None and fresh.path and not drafts:
        unread = (UNREAD_HISTORY,) if hook.call.phase == "resume" else ()
        read = TranscriptRead(path=fresh.path, resume=0, end=0, present=unread)
        registration = [Draft(read, event_id(), fresh.scope, fresh.provider, fresh.session)]
    if sweep and (hook.switches.memory or hook.switches.recording):
        for cursor in filter(_has_grown, _latest_cursors(hook)):
            if time.monotonic() < hook.memory.deadline and (cursor.end or cursor != own):
                from lintai.hooks import reading

                drafts += reading.other_conversation(hook, cursor)
    if drafts:
        with suppress(LogBusy):  # The cursors have not moved, so a later hook reads them again.
            hook.append(drafts)
    return registration


def _latest_cursors(hook: RunningHook) -> list[Cursor]:
    store, provider = hook.memory.store, hook.memory.provider
    return hook.memory.promptly().read_any_scope(
        lambda read_model: cursors.latest(
            read_model.db, store.log.node, provider, SWEPT_TRANSCRIPTS
        )
    )


def _has_grown(cursor: Cursor) -> bool:
    return os.path.isfile(cursor.path) and os.path.getsize(cursor.path) != cursor.end
