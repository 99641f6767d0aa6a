"""Builds a temporary store with the memory that existed when a baseline began."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from lintai.base.processes import Stop
from lintai.base.project import Project
from lintai.evaluation.recordings.recorded_sessions import Session
from lintai.memory.service import MemoryService
from lintai.store import new_events
from lintai.store.project_store import Store
from lintai.store.storage import ONLY_EMBEDDED
from lintai_events.bodies import BODY_TYPES, HookRan, LinesInjected, TextInjected, TranscriptRead
from lintai_events.event import PROJECT_SCOPE, Event
from lintai_events.log import Log
from lintai_events.recorded import RECORDED_TYPES, GapStep, RecordingSet
from lintai_projections.folds import switches
from lintai_projections.generations.runner import BATCH

_HOOK_EVENTS = (body.__name__ for body in (HookRan, LinesInjected, TextInjected, TranscriptRead))
_NOT_MEMORY = {*_HOOK_EVENTS, *switches.EVENT_TYPES, *RECORDED_TYPES}


def build(memory: MemoryService, baseline: Session, folder: Path, stop: Stop) -> Path:
    """Returns the folder of the new store.

    The store is fully folded, has only the scope `project`, and has recording switched on.
    """
    folder.mkdir()
    with closing(Store(Project(folder, folder, None, None), ONLY_EMBEDDED)) as store:
        store.create()
        store.log.merge(_memory_before(memory.store.log, baseline, stop))
        store.log.append([new_events.switched(RecordingSet(on=True), baseline.provider)])
        store.projections.flush(progress=stop.check, embedder=memory.embedder)
        return store.folder


def _memory_before(log: Log, baseline: Session, stop: Stop) -> Iterator[Event]:
    """Yields the memory events from before the baseline, except those erased since."""
    steps = [pair for pair in baseline.events if not isinstance(pair[1], GapStep)]
    first, began = steps[0][0].position, min(step.at for _, step in steps)
    # A replay must not see the baseline's own answers, even if their timestamps are earlier.
    own = {step.turn for _, step in steps}
    position = 0
    while position < first and (
        batch := log.read(position, BATCH, BODY_TYPES.keys() - _NOT_MEMORY)
    ):
        stop.check()
        position = batch[-1].position
        for event in batch:
            is_before = event.position < first and event.time <= began and event.subject not in own
            if is_before and event.body is not None and event.scope == baseline.scope:
                yield replace(event, scope=PROJECT_SCOPE)
