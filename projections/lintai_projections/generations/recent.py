"""A small, temporary generation with the latest work, for when the live one is far behind.

It is a fold of the end of the log. That is safe to recall from, because whatever changes a fact
comes after it. Every pin and correction is folded too, with the memory that it names. Recordings
and the scratchpad are left out, so only recall may read it.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

from lintai_events.bodies import DocumentAdded, TurnCaptured
from lintai_events.event import Event
from lintai_events.log import Log
from lintai_projections.errors import is_damage
from lintai_projections.folds import contexts
from lintai_projections.generations.folders import RECENT, Folders, in_use, made_at
from lintai_projections.read_model import ROWS, ReadModel

T = TypeVar("T")

# A cold hook must fold and embed this much within its time limit.
MAX_DOCUMENTS, MAX_CHARS = 200, 500_000
# Of this many latest events, it also folds what hooks have read and injected. After as many more,
# it is made again, which keeps it small.
WINDOW = 2000
_DOCUMENTS = ("TurnCaptured", "DocumentAdded")
_CURATION = ("Pinned", "Unpinned", "Superseded")
_HOOKS = contexts.EVENT_TYPES


def read(folders: Folders, log: Log, query: Callable[[ReadModel], T], wait: float) -> T:
    """Runs the query on an up-to-date recent generation, which no other process uses meanwhile.

    If the existing one stays in use for `wait` seconds, it makes another.
    """
    if folder := folders.named(RECENT):
        try:
            with _followed(folder, log, wait) as recent:
                if recent:
                    return query(recent)
        except Exception as error:
            if not is_damage(error):
                raise
    with folders.new(head := log.head()) as folder:
        folders.point(RECENT, folder)
        folders.remove_unused()
        with closing(ReadModel(folder, create=True)) as recent:
            _fold(recent, log, _latest_events(log, head))
            return query(recent)


@contextmanager
def _followed(folder: Path, log: Log, wait: float) -> Iterator[ReadModel | None]:
    """Yields the generation with the new events folded, or None if a new one is needed."""
    with in_use(folder, wait) as is_locked:
        if not (is_locked and (folder / ROWS).exists()) or log.head() - made_at(folder) > WINDOW:
            yield None
            return
        with closing(ReadModel(folder)) as recent:
            position, last = recent.last_event()
            events = log.read(position, types=(*_DOCUMENTS, *_CURATION, *_HOOKS, "Forgotten"))
            is_usable = [event.id for event in log.read(position - 1, 1)] == [last]
            if is_usable := is_usable and _too_old(events) == 0:
                _fold(recent, log, events)
            yield recent if is_usable else None


def _latest_events(log: Log, head: int) -> list[Event]:
    """Returns the events up to `head` that a new recent generation folds."""
    start, documents = head, list[Event]()
    while start and not _too_old(documents):
        start = max(start - max((head - start) // 4, MAX_DOCUMENTS + 1), 0)
        documents = log.read(start, types=_DOCUMENTS)
    start = _too_old(documents)
    events = [
        *(event for event in documents if event.position > start),
        *log.read(types=_CURATION),
        *log.read(start, types=["Forgotten"]),  # A tombstone also names abandoned turns.
        *log.read(max(head - WINDOW, 0), types=_HOOKS),
    ]
    # Each read may have seen more new events than the one before, so all are cut at one position.
    return [event for event in events if event.position <= head]


def _too_old(events: list[Event]) -> int:
    """Returns the position of the newest document that no longer fits, or 0 if all do."""
    count = chars = 0
    for event in reversed(events):
        match event.body:
            case TurnCaptured(request=request, result=result):
                count, chars = count + 1, chars + len(request) + len(result)
            case DocumentAdded(content=content):
                count, chars = count + 1, chars + len(content)
        if count > MAX_DOCUMENTS or chars > MAX_CHARS:
            return event.position
    return 0


def _fold(recent: ReadModel, log: Log, events: list[Event]) -> None:
    """Folds the events, and the earlier revisions of the memories that they pin or supersede."""
    by_position = {event.position: event for event in events}
    last = max(by_position, default=0)
    for scope, id in {(e.scope, e.subject) for e in events if e.type in _CURATION}:
        for event in log.about(scope, [id]):
            if event.type in _DOCUMENTS and event.subject == id and event.position < last:
                by_position[event.position] = event
    if by_position:
        recent.fold([by_position[position] for position in sorted(by_position)])
