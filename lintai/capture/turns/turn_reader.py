"""Reads the turns of a JSON Lines transcript, from any offset, in bounded memory."""

import json
import time
from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping
from functools import partial
from math import inf
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from lintai.base.fence import injected_ids
from lintai.capture.entries import (
    Compacted,
    Entry,
    Injected,
    Later,
    PerFile,
    Prompt,
    Prose,
    Rows,
    Switched,
    ToolCall,
    Translate,
)
from lintai.capture.truncation import HUGE_ROW_BYTES, TRUNCATE_ABOVE_CHARS, truncated
from lintai.capture.turns.turn import Turn
from lintai_projections.heap import give_back_memory
from lintai_projections.language.patterns import lazy_pattern

# Rows with inline images reach 12 MB.
MAX_ROW_BYTES = 48_000_000
SKIPPED_BYTES = 1_000_000  # A longer row is skipped in pieces of this size.
OPENING_BYTES = 1000  # Enough of a row to tell its kind.
# A hook reads this much in about a quarter of a second.
LONG_TURN_BYTES = 50_000_000

_DOCUMENT = lazy_pattern(rb"\s*\{[ \t\r]*\n")
# How each client names the kind of row that holds a prompt.
_PROMPT_ROW = lazy_pattern(rb'"(?:user|user[._]message|UserMessage|USER_INPUT)"')
_decode = msgspec.json.Decoder().decode


class Reader:
    """Yields each turn once the next has begun. `last` is the turn that is still open."""

    def __init__(
        self,
        file: BinaryIO,
        translate: Translate,
        offset: int,
        now: int,
        subagent: bool = False,
        deadline: float = inf,
    ) -> None:
        """After `deadline`, reading stops inside a very long turn, and that turn is left out."""
        self._start, self._deadline = offset, deadline
        self.timed_out = False
        self._file = file
        form = translate if isinstance(translate, PerFile) else PerFile(lambda *_: translate)
        self._translate, self._sift = form.begin(file, offset), form.sift
        self.is_document = form.documents and _is_document(file)
        self._subagent = subagent
        self._time = now  # Used for rows that have no time.
        self._is_dated = False
        self.end = offset  # The offset after the last whole row.
        self.last: Turn | None = None
        self.unreadable = self.too_long = self._rows_read = 0
        self.first_unreadable = 0  # A row number, counted from where reading began.
        self.is_cut = False  # The file ends in the middle of a row.
        self.injected: list[str] = []  # The ids injected since the last compaction.
        self.compacted_at = -1
        self._lost_prompt = inf  # The offset of an unreadable row that may be a prompt.

    def __iter__(self) -> Iterator[Turn]:
        for offset, row in self._sift(self._document() if self.is_document else self._rows()):
            try:
                at, translated = self._translate(row, self._subagent)
                entries = list(translated)
            except (TypeError, ValueError, LookupError, AttributeError, RecursionError):
                # A shape that no client was known to write must not end the reading.
                self._skip(self._rows_read, offset, may_be_prompt=True)
                continue
            if at:
                self._time, self._is_dated = at, True
            for entry in (
                map(truncated, entries) if self.end - offset > TRUNCATE_ABOVE_CHARS else entries
            ):
                if type(entry) is Later:
                    self._time = max(self._time, entry.at)
                    continue
                if offset > self._lost_prompt and (closed := self._after_lost_prompt(entry)):
                    yield closed
                if closed := self._add_entry(entry, offset):
                    yield closed
        if self.timed_out:
            self.last = None

    def _add_entry(self, entry: Entry, offset: int) -> Turn | None:
        closed = None
        if type(entry) is Prompt and not self._continues_turn(entry):
            closed = self.last
            before = closed.prompt.id if closed and closed.only_asks_to_forget() else ""
            if self._subagent:
                entry = replace(entry, origin="agent")
            self.last = Turn(entry, offset, self._time, self._time, self._is_dated, before)
            if closed:
                closed.next_offset = offset
                self.last.question_before = closed.question_for_secret()
        elif type(entry) is Switched:
            if self.last:
                self.last.prompt = replace(self.last.prompt, branch=entry.branch)
            return None
        elif type(entry) is Injected:
            self.injected += injected_ids(entry.text)
        elif type(entry) is Compacted:
            self.injected, self.compacted_at = [], offset
        if last := self.last:
            if self._time > last.ended:
                last.ended = self._time
            last.add(entry)
        return closed

    def _after_lost_prompt(self, entry: Entry) -> Turn | None:
        """Begins a new turn at the first answer after an unreadable prompt.

        Otherwise that answer would be attributed to the previous turn. Returns the turn that this
        closes.
        """
        if type(entry) not in (Prompt, Prose, ToolCall):
            return None
        last, offset, self._lost_prompt = self.last, int(self._lost_prompt), inf
        if type(entry) is Prompt or not (last and last.finished):
            return None
        was = last.prompt
        prompt = Prompt(f"after {was.id}", "", session=was.session, branch=was.branch, cwd=was.cwd)
        return self._add_entry(prompt, offset)

    def _skip(self, number: int, offset: int, may_be_prompt: bool) -> None:
        self.unreadable += 1
        self.first_unreadable = self.first_unreadable or number
        if may_be_prompt:
            self._lost_prompt = min(self._lost_prompt, offset)

    def _continues_turn(self, prompt: Prompt) -> bool:
        last = self.last
        return bool(last and (prompt.id == last.prompt.id or prompt.reports_on in last.calls))

    def _document(self) -> Rows:
        """Yields a JSON document as one row.

        The client rewrites it in place, so it is read whole.
        """
        self._file.seek(0)
        if (row := _parse(self._file.read(MAX_ROW_BYTES))) is None:
            self.is_cut = True
        else:
            self.end = self._file.tell()
            yield 0, row

    def _rows(self) -> Rows:
        file = self._file
        file.seek(self.end)
        for line in lines_in(file):
            self._rows_read += 1
            offset = self.end
            is_long = offset - (self.last.offset if self.last else self._start) > LONG_TURN_BYTES
            if is_long and time.monotonic() > self._deadline:
                self.timed_out = True
                return
            end = offset + len(line)
            row: Mapping[str, Any] | None = None
            opening = line[:OPENING_BYTES]
            if len(line) == MAX_ROW_BYTES:
                while line and not line.endswith(b"\n"):
                    line = file.readline(SKIPPED_BYTES)
                end = file.tell()
                self.too_long += 1
            elif line.isspace():
                row = {}
            else:
                row = _parse(line)
            if row is None and not line.endswith(b"\n"):  # The client is still writing it.
                self.is_cut = True
                return
            self.end = end
            if end - offset > HUGE_ROW_BYTES:
                give_back_memory()
            if row is None:
                self._skip(self._rows_read, offset, bool(_PROMPT_ROW.search(opening)))
            elif row:
                yield offset, row


def lines_in(file: BinaryIO, limit: int = MAX_ROW_BYTES) -> Iterator[bytes]:
    """Yields the file's lines. A line past `limit` comes in pieces, none of which is JSON."""
    return iter(partial(file.readline, limit), b"")


def _is_document(file: BinaryIO) -> bool:
    file.seek(0)
    return _DOCUMENT.match(file.read(100).removeprefix(BOM_UTF8)) is not None


def _parse(line: bytes) -> Mapping[str, Any] | None:
    try:
        row = _decode(line)
    except (msgspec.DecodeError, ValueError, RecursionError):
        # The standard library is slower, but accepts the lone surrogates that JavaScript writes.
        try:
            row = json.loads(line.removeprefix(BOM_UTF8).strip().decode(errors="replace"))
        except (ValueError, RecursionError):
            return None
    return row if isinstance(row, dict) else None
