"""Decides which events belong to memory as it was at an earlier time.

The past is a fresh fold of those events. A filter on the live projections would not do: their term
counts, summaries, pins and rewinds all depend on what was said later.

Forgotten text is in no past, because a tombstone erases the bodies in the log itself.
"""

from math import inf

from msgspec import Struct

from lintai_events.bodies import DocumentAdded, RuleStated, TurnCaptured
from lintai_events.event import Event


class Cutoff(Struct, frozen=True):
    time: float = inf
    by_time_said: bool = False  # Otherwise an event counts from when it was stored.

    def includes(self, event: Event) -> bool:
        return (_time_said(event) if self.by_time_said else event.time) <= self.time


EVERYTHING = Cutoff()


def _time_said(event: Event) -> int:
    """Returns when a text was said, or when any other event, such as a pin or a hook, happened.

    A turn has only the time of its prompt, so all of its revisions count from then. Nothing was
    said after it was stored, even if it names a time in the future.
    """
    if isinstance(event.body, TurnCaptured | DocumentAdded | RuleStated):
        return min(event.body.at, event.time)
    return event.time
