"""Captures a running conversation by reading its transcript from the stored cursor."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from math import inf
from pathlib import Path
from typing import BinaryIO, Literal

from msgspec import Struct
from msgspec.structs import replace

from lintai.base import times
from lintai.capture.entries import Prompt, Translate
from lintai.capture.event_factory import EventFactory
from lintai.capture.record.earlier_secrets import EarlierSecrets
from lintai.capture.record.forgotten_text import may_be_forgetting, only_forgets
from lintai.capture.recorder import Recorder
from lintai.capture.scope_resolution import ScopeResolver
from lintai.capture.turns.turn import Turn
from lintai.capture.turns.turn_reader import Reader
from lintai_events.bodies import MemoryDisabled, MemoryEnabled, TranscriptRead
from lintai_events.event import Draft, digest, event_id
from lintai_projections.folds.cursors import Cursor

# With more than this unread, the newest turn is read first and the rest as time allows.
BACKLOG_BYTES = 200_000
# The next hook can fold about this many in time.
MAX_BACKLOG_TURNS = 1000
# This many bytes at each end of a cursor are hashed, to detect that a transcript was rewritten.
FINGERPRINT_BYTES = 1000
_SWITCHES = (MemoryEnabled.__name__, MemoryDisabled.__name__)


class Ending(Struct, frozen=True):
    """What a hook knows about the transcript's last turn.

    - `answered`: the turn has just ended.
    - `paused`: a compaction has cut the turn off.
    - `closed`: the session is ending.
    - `unknown`: nothing is known.
    - `running`: the turn may be the prompt that is being submitted.
    """

    kind: Literal["answered", "paused", "closed", "unknown", "running"]
    turn_id: str = ""
    answer: str = ""
    subagent: str = ""
    prompt: str = ""  # Used only where there is no transcript.
    # Whether the transcript is read just before an erasure, so that the erasure covers its turns.
    before_forgetting: bool = False


class Capture(Struct, dict=True):
    """One pass over a transcript. It only reads; the caller appends `drafts` atomically."""

    factory: EventFactory
    translate: Translate
    cursor: Cursor
    ending: Ending
    drafts: list[Draft] = []
    passed: list[tuple[int, str]] = []  # Each turn's offset and document id.
    # Turns from this offset on may have been made while memory was off.
    doubtful_from: float = inf

    def run(self, deadline: float) -> list[Draft]:
        with _opened(self.cursor.path) as file:
            if file is None:
                self._capture_from_payload()
                return self.drafts
            start, subagent = self._start(file), bool(self.ending.subagent)
            self._learn_earlier_secrets(file, start, deadline)
            reader = tail = Reader(file, self.translate, start, times.now(), subagent, deadline)
            if os.fstat(file.fileno()).st_size - start > BACKLOG_BYTES:
                is_own = self.ending.kind not in ("unknown", "running")
                tail = _tail(file, self.translate, start, subagent, inf if is_own else deadline)
                is_whole = self._read_backlog(reader, tail, deadline)
            else:
                is_whole = True
                for turn in reader:
                    self._capture(turn)
            if tail.last:
                self._capture_last(tail.last)
            if not subagent:
                present = self._inherited(reader, tail) if start == 0 else ()
                self._move_cursor(file, tail if is_whole else reader, present)
        return self.drafts

    def _start(self, file: BinaryIO) -> int:
        """Returns the cursor's offset, or 0 if the file was rewritten since the cursor was set."""
        cursor, flips = self.cursor, len(self.factory.switches.flips)
        fingerprint = _fingerprint(file, cursor.resume, cursor.end)
        ids = [self._cursor_id(fingerprint, count) for count in range(flips + 1)]
        known = self.factory.log.known(ids)
        # A resumed or forked conversation already has turns at its first prompt.
        is_history = not cursor.end and self.ending.kind == "running"
        if flips and ids[-1] not in known and not is_history:
            self.doubtful_from = cursor.end if known else 0
        return cursor.resume if known else 0

    def _learn_earlier_secrets(self, file: BinaryIO, start: int, deadline: float) -> None:
        position = self.cursor.position if start else 0
        read = self.factory.log.read(position - 1, 1)[0].body if position else None
        for offset in read.secrets_at if isinstance(read, TranscriptRead) else ():
            if offset < start:
                reader = Reader(file, self.translate, offset, times.now(), deadline=deadline)
                if turn := next(iter(reader), None):
                    self._secrets.pass_on(turn)

    @cached_property
    def _secrets(self) -> EarlierSecrets:
        return EarlierSecrets(self.factory.redact)

    def _cursor_id(self, fingerprint: str, flips: int) -> str:
        """Returns the id of a cursor's event.

        If the log has this id, neither the file nor the memory switch has changed since.
        """
        return event_id("read", self.factory.log.node, self.cursor.path, fingerprint, str(flips))

    def _read_backlog(self, reader: Reader, tail: Reader, deadline: float) -> bool:
        """Captures the turns before the newest. Returns whether it finished them in time."""
        newest = tail.last
        if not tail.timed_out and (newest is None or newest.offset == reader.end):
            return True
        for turn in reader:
            self._capture(turn)
            if newest and reader.last and reader.last.offset == newest.offset:
                return True
            if time.monotonic() > deadline or len(self.drafts) >= MAX_BACKLOG_TURNS:
                return False
        return not (reader.timed_out or tail.timed_out)

    def _capture_last(self, turn: Turn) -> None:
        kind = self.ending.kind
        is_named = turn.answers_to(self.ending.turn_id)
        if kind == "answered" and is_named:
            turn.conclude(self.ending.answer)
        elif kind == "paused" and is_named:
            turn.finished = False
        elif kind == "running" and not turn.finished:
            return
        elif self.ending.before_forgetting and may_be_forgetting(turn):
            return  # The turn quotes the text to forget, so the erasure would match it.
        elif kind == "unknown" and self._has_been_on_since_the_start():
            self.doubtful_from = inf  # A skip marker would keep its own hook from storing the turn.
        # A conversation may be resumed and closed again, long after its last turn.
        is_fresh = kind == "closed" and (
            bool(self.ending.turn_id) or turn.offset >= self.cursor.end
        )
        self._capture(turn, just_now=is_named and (kind in ("answered", "paused") or is_fresh))

    def _has_been_on_since_the_start(self) -> bool:
        """Whether a hook saw this conversation begin empty, and nothing was switched since."""
        cursor, log = self.cursor, self.factory.log
        if cursor.end or not cursor.position or not self.factory.switches.memory:
            return False
        start = log.read(cursor.position - 1, 1)[0].body
        has_no_history = isinstance(start, TranscriptRead) and not start.present
        return has_no_history and not log.read(cursor.position, 1, _SWITCHES)

    def _capture_from_payload(self) -> None:
        """Builds the turn from the hook's payload, for a client that keeps no transcript."""
        if self.ending.kind == "answered" and self.ending.answer:
            prompt = self.ending.prompt
            id = self.ending.turn_id or f"{self.cursor.session}:{prompt}{self.ending.answer}"
            self._capture_last(Turn(Prompt(id, prompt), 0, times.now(), times.now()))

    def _capture(self, turn: Turn, just_now: bool = False) -> None:
        self._secrets.pass_on(turn)
        if self._resolver.is_in_other_project(turn, Path(self.cursor.path)):
            return
        factory = self.factory if just_now else self._resolver.factory_for(turn)
        session = self.cursor.session
        self.passed.append((turn.offset, factory.document_id(turn)))
        if turn.forgets or (just_now and factory.has_just_forgotten(turn)):
            # Tombstones go first, so that they also block the drafts that were just read.
            self.drafts[:0] = factory.erasures(turn)
            if not turn.forgets or only_forgets(turn):
                if factory.switches.was_recording(turn.began, turn.ended):
                    self.drafts.append(Recorder(factory, session).forgetting(turn))
                return
        if factory.switches.recording_flips:
            self._record(factory, turn, just_now)
        is_witnessed = just_now and self.ending.kind != "closed"
        if self._may_be_private(turn, just_now):
            self.drafts.append(factory.skipped(turn, session))
        elif factory.switches.memory and not factory.was_made_while_off(turn, is_witnessed):
            drafts = factory.captured(turn, session, self.ending.subagent, just_now)
            self.passed += [(turn.offset, plan.subject) for plan in drafts[1:]]
            is_new = drafts and not factory.log.known([drafts[0].id])
            if is_new and (just_now or not self._resolver.is_in_other_scope(turn)):
                self.drafts += drafts

    @cached_property
    def _resolver(self) -> ScopeResolver:
        return ScopeResolver(self.factory, self.translate)

    def _record(self, factory: EventFactory, turn: Turn, just_now: bool) -> None:
        ending = self.ending
        recorder = Recorder(factory, self.cursor.session, ending.subagent)
        is_witnessed = just_now and ending.kind != "closed"
        was_on = factory.switches.was_recording(turn.began, turn.ended)
        if was_on and (is_witnessed or factory.trusts_times(turn)):
            self.drafts += recorder.steps(turn, ending.answer if just_now else "")
        elif factory.switches.recording and ending.kind != "unknown":
            self.drafts += recorder.gap(turn)

    def _may_be_private(self, turn: Turn, just_now: bool) -> bool:
        """Whether the turn needs a skip marker because memory may have been off during it.

        Without the marker, a later read could trust the turn's times and capture it.
        """
        is_on = self.factory.switches.memory
        if just_now and self.ending.kind != "closed":
            return not is_on
        is_doubtful = not is_on or turn.offset >= self.doubtful_from
        return is_doubtful and not self.factory.trusts_times(turn)

    def _inherited(self, reader: Reader, tail: Reader) -> tuple[str, ...]:
        """Returns the ids of the turns and injected memories that the agent's context has.

        A fork begins with a copy of its parent's turns, and of what was injected there.
        """
        # Some clients create the file only with the first turn, so `answered` counts too.
        if self.ending.kind not in ("running", "answered"):
            return ()
        compacted_at = max(reader.compacted_at, tail.compacted_at)
        turns = [id for offset, id in self.passed if offset > compacted_at]
        injected = reader.injected if reader.compacted_at == compacted_at else []
        return tuple(dict.fromkeys(turns + injected + tail.injected))

    def _move_cursor(self, file: BinaryIO, reader: Reader, present: tuple[str, ...]) -> None:
        resume, end = reader.last.offset if reader.last else reader.end, reader.end
        if end:
            id = self._cursor_id(_fingerprint(file, resume, end), len(self.factory.switches.flips))
            # The cursor goes first, so that the next hook sees it even if some turns are not yet
            # folded.
            draft = cursor_draft(self.cursor, resume, end, present, self._secrets.offsets)
            self.drafts.insert(0, replace(draft, id=id))


def cursor_draft(
    cursor: Cursor,
    resume: int = 0,
    end: int = 0,
    present: tuple[str, ...] = (),
    secrets_at: tuple[int, ...] = (),
) -> Draft:
    read = TranscriptRead(
        path=cursor.path, resume=resume, end=end, present=present, secrets_at=secrets_at
    )
    return Draft(read, event_id(), cursor.scope, cursor.provider, cursor.session)


def open_turn(cursor: Cursor, translate: Translate) -> Turn | None:
    """Returns the running turn, as far as the transcript has it."""
    with _opened(cursor.path) as file:
        if file is None:
            return None
        return _tail(file, translate, 0, subagent=False).last


def _tail(
    file: BinaryIO, translate: Translate, start: int, subagent: bool, deadline: float = inf
) -> Reader:
    """Returns a reader that has read to the end, from far enough back to have the last turn."""
    size, reach = os.fstat(file.fileno()).st_size, BACKLOG_BYTES
    while True:
        offset = max(size - reach, start)
        reader = Reader(file, translate, offset, times.now(), subagent, deadline)
        closed = sum(1 for _turn in reader)
        if offset == start or closed or reader.timed_out:
            return reader
        # A report of a background task may belong to the turn before it.
        if reader.last and not reader.last.prompt.reports_on:
            return reader
        reach *= 8


def _fingerprint(file: BinaryIO, resume: int, end: int) -> str:
    parts = [str(resume), str(end)]
    for offset in (resume, max(end - FINGERPRINT_BYTES, 0)):
        file.seek(offset)
        parts.append(file.read(min(end - offset, FINGERPRINT_BYTES)).hex())
    return digest(*parts)


@contextmanager
def _opened(path: str) -> Iterator[BinaryIO | None]:
    if not os.path.isfile(path):
        yield None
        return
    with open(path, "rb") as file:
        yield file
