"""Writes and reads the log's record of what a hook injected.

It is one `HookRan` event, followed by a `LinesInjected` event for each memory that was quoted.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from lintai_events.bodies import HookRan, LinesInjected
from lintai_events.event import Draft, Event, event_id
from lintai_events.log import Log


def drafts(ran: HookRan, scope: str, provider: str, session: str) -> list[Draft]:
    shown, held = (tuple(replace(each, lines=()) for each in own) for own in (ran.shown, ran.held))
    found = [Draft(replace(ran, shown=shown, held=held), event_id(), scope, provider, session)]
    for place, memory in enumerate(ran.shown):
        if memory.lines:
            lines = LinesInjected(place=place, agent=ran.agent, checksums=memory.lines)
            found.append(Draft(lines, event_id(), scope, provider, session, memory.id))
    return found


def read(log: Log, positions: Iterable[int]) -> Iterator[tuple[Event, HookRan]]:
    """Yields the hook events at these positions, with the line checksums of each shown memory.

    A memory that has been forgotten has no checksums.
    """
    for position in positions:
        for event in log.read(position - 1, 1):
            if isinstance(ran := event.body, HookRan):
                shown = list(ran.shown)
                for later in log.read(position, len(shown)):
                    if later.type != LinesInjected.__name__:
                        break
                    if isinstance(lines := later.body, LinesInjected):
                        shown[lines.place] = replace(shown[lines.place], lines=lines.checksums)
                yield event, replace(ran, shown=tuple(shown))
