"""Saves what the user has kept out of memory, so that the project's next store respects it.

The clients' transcripts remain after a new clone or `uninstall --purge`. Without these notes,
`import` would bring back turns that were forgotten or made while memory was off. The notes are in
the user's state folder, and have only ids and times. They are filed under the project's path and
its remote, which is also how transcripts are found. If another project reads them, the worst they
can do is exclude turns.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

import msgspec

from lintai.base import git, times
from lintai.base.errors import LintaiError
from lintai.base.project import Project
from lintai.base.user_folders import user_folder
from lintai_events.bodies import BODY_VERSION, Body, MemoryDisabled, MemoryEnabled, TurnSkipped
from lintai_events.erasure import Forgotten
from lintai_events.event import PROJECT_SCOPE, Event, digest, event_id
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.folds import switches
from lintai_projections.folds.switches import Switches
from lintai_projections.generations import runner

_TYPES = (*switches.EVENT_TYPES, TurnSkipped.__name__, Forgotten.__name__)


class KeptOut(msgspec.Struct, frozen=True, tag=True):
    """A tombstone, or the mark on a turn that was made while memory was off."""

    id: str
    time: int
    scope: str
    subject: str
    is_forgotten: bool


class Off(msgspec.Struct, frozen=True, tag=True):
    """A period in which memory was off. If several have the same start, the latest end counts."""

    provider: str
    start: int
    end: int  # 0 while memory is still off.


def note(project: Project, log: SqliteLog) -> None:
    """Saves the choices that are new in the log, or all of them if the project has moved."""
    last = log.last(_TYPES)
    # Losing this marker costs no more than noting everything again.
    marker = project.store / runner.FOLDER / "choices-noted"
    place, position = digest(str(project.root), log.project), 0
    with suppress(OSError, ValueError):
        noted_place, noted_position, noted_id = marker.read_text().split()
        if noted_place == place and [noted_id] == [
            event.id for event in log.read(int(noted_position) - 1, 1)
        ]:
            position = int(noted_position)
    if last is None or last.position == position:
        return
    events = log.read(position, types=_TYPES)
    notes: list[KeptOut | Off] = [
        KeptOut(event.id, event.time, event.scope, event.subject, event.type == Forgotten.__name__)
        for event in events
        if event.type not in switches.EVENT_TYPES and not getattr(event.body, "by_age", False)
    ]
    if any(event.type in switches.EVENT_TYPES for event in events):
        notes += _times_off(log)
    _add(project, notes)
    marker.parent.mkdir(mode=0o700, exist_ok=True)
    marker.write_text(f"{place} {last.position} {last.id}")


def copy_into(project: Project, log: SqliteLog) -> None:
    """Adds the saved choices to a new log, which still starts with memory on and recording off."""
    notes = {each for path in _files(project) for each in _read(path)}
    ends: dict[tuple[str, int], int] = defaultdict(int)
    events = []
    for each in notes:
        if isinstance(each, Off):
            ends[each.provider, each.start] = max(ends[each.provider, each.start], each.end)
        else:
            body = Forgotten() if each.is_forgotten else TurnSkipped()
            events.append(_event(log, body, each.id, each.time, each.scope, subject=each.subject))
    spans = [Off(*start, end or max(times.now(), start[1])) for start, end in sorted(ends.items())]
    with suppress(OSError):
        _add(project, [span for span in spans if not ends[span.provider, span.start]])
    events.sort(key=lambda event: event.time)
    for span in _joined(spans):
        off, on = MemoryDisabled(), MemoryEnabled(starts_recording=False)
        events.append(_event(log, off, event_id(), span.start, provider=span.provider))
        events.append(_event(log, on, event_id(), span.end, provider=span.provider))
    if events:
        log.merge(events)


def _times_off(log: SqliteLog) -> Iterator[Off]:
    states: dict[str, Switches] = defaultdict(Switches)
    for event in log.read(types=switches.EVENT_TYPES):
        if event.node == log.node:
            states[event.provider] = switches.fold(states[event.provider], event)
    for provider, state in states.items():
        for start, end in zip_longest(state.flips[::2], state.flips[1::2], fillvalue=0):
            yield Off(provider, start, end)


def _joined(spans: list[Off]) -> list[Off]:
    """Merges sorted periods that overlap, as when memory was off in two clones at once."""
    joined: list[Off] = []
    for span in spans:
        if joined and joined[-1].provider == span.provider and span.start <= joined[-1].end:
            joined[-1] = Off(span.provider, joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined


def _event(
    log: SqliteLog,
    body: Body,
    id: str,
    time: int,
    scope: str = PROJECT_SCOPE,
    provider: str = "",
    subject: str = "",
) -> Event:
    what = (id, type(body).__name__, BODY_VERSION, time)
    return Event(0, 0, *what, log.project, log.node, scope, provider, "", subject, body)


def _files(project: Project) -> list[Path]:
    names = [str(project.root)]
    with suppress(LintaiError):
        # A relative remote such as `../shop` does not identify one repository.
        if (remote := git.remote(project)) and not remote.startswith("."):
            names.append(f"remote {remote}")
    folder = user_folder("state") / "kept-out"
    return [folder / f"{digest(name)}.jsonl" for name in names]


def _add(project: Project, notes: list[KeptOut | Off]) -> None:
    for path in _files(project) if notes else ():
        known = set(_read(path))
        if new := [each for each in notes if each not in known]:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with path.open("ab", buffering=0) as file:
                # The row before may have been cut short.
                file.write(b"".join(b"\n" + msgspec.json.encode(each) for each in new))
                os.fsync(file.fileno())


def _read(path: Path) -> Iterator[KeptOut | Off]:
    decoder = msgspec.json.Decoder(KeptOut | Off)
    with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
        for row in path.read_bytes().splitlines():
            with suppress(msgspec.DecodeError):  # A row that a kill cut short.
                yield decoder.decode(row)
