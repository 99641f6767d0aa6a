"""Finds when each client was last active, from the events that this machine wrote."""

from collections import defaultdict
from typing import NamedTuple

from msgspec import Struct

from lintai_events.bodies import HookRan, TurnCaptured
from lintai_events.log import Log

BATCH = 2000


class Activity(Struct):
    """When a client last ran a hook, captured and recalled, in Unix milliseconds. 0 is never."""

    hook: int = 0
    captured: int = 0
    recalled: int = 0


class History(NamedTuple):
    events: int
    clients: dict[str, Activity]


def read_history(log: Log) -> History:
    """Decodes every event, so it raises if any is damaged."""
    clients: dict[str, Activity] = defaultdict(Activity)
    count = position = 0
    while batch := log.read(position, BATCH):
        count, position = count + len(batch), batch[-1].position
        for event in (event for event in batch if event.node == log.node):
            if isinstance(event.body, HookRan):
                clients[event.provider].hook = event.time
                if event.body.shown:
                    clients[event.provider].recalled = event.time
            elif event.type == TurnCaptured.__name__:
                clients[event.provider].captured = event.time
    return History(count, dict(clients))
