"""Removes duplicates from a turn's entries and gives each a stable key, for recording.

A turn is read many times while it grows. An entry has the same key each time, so it is recorded
only once.
"""

from collections import Counter
from collections.abc import Iterator

from lintai.base import times
from lintai.capture.entries import (
    Compacted,
    Entry,
    Interjection,
    Interrupted,
    Prose,
    ToolCall,
    ToolResult,
    Usage,
)
from lintai.capture.turns.turn import MAX_ENTRIES, Turn
from lintai_events.event import digest

Timed = tuple[int, Entry]


def keyed_entries(turn: Turn, answer: str = "") -> dict[str, Timed]:
    """Returns the entries to record, by key. `answer` is the final answer in a hook's payload."""
    found: dict[str, Timed] = {}
    seen: Counter[str] = Counter()
    for at, entry in _with_answer(turn, answer):
        key = type(entry).__name__
        if isinstance(entry, ToolCall | ToolResult | Usage) and entry.id:
            key += entry.id
            at = found.get(key, (at,))[0]
        elif isinstance(entry, ToolCall | ToolResult | Usage | Compacted | Interrupted):
            seen[key] += 1
            key += str(seen[key])
        elif isinstance(entry, Prose | Interjection):
            key += digest(_without_spaces(entry.text))
            seen[key] += 1
            key += str(seen[key])
        else:
            continue
        found[key] = at, entry
    return found


def _with_answer(turn: Turn, answer: str) -> list[Timed]:
    entries = list(_joined(turn.entries))
    if len(turn.entries) == MAX_ENTRIES and turn.finished and not answer:
        # The answer came after `turn.entries` was full.
        answer = "\n\n".join(turn.prose[-max(turn.closing, 1) :])
    if not (given := _without_spaces(answer)):
        return entries
    said = [(n, at, entry.text) for n, (at, entry) in enumerate(entries) if type(entry) is Prose]
    calls = (n for n, (_, entry) in enumerate(entries) if type(entry) is ToolCall)
    if said and said[-1][0] > max(calls, default=-1):
        n, at, text = said[-1]
        if _without_spaces("".join(text for *_, text in said)).endswith(given):
            entries[n] = at, Prose(text)
            return entries
        if given.startswith(_without_spaces(text)):  # The file has only its first blocks so far.
            del entries[n]
    return [
        *entries,
        (turn.ended if len(turn.entries) == MAX_ENTRIES else times.now(), Prose(answer)),
    ]


def _joined(entries: list[Timed]) -> Iterator[Timed]:
    """Joins consecutive blocks of prose into one message."""
    blocks: list[str] = []
    at, may_be_last = 0, False
    for time, entry in entries:
        if type(entry) is Prose:
            if text := entry.text.strip():
                if blocks and text.startswith(blocks[-1]):  # The client wrote the row again.
                    blocks.pop()
                blocks.append(text)
                at, may_be_last = time, entry.may_be_last
            continue
        if blocks and type(entry) is not Usage:
            yield at, Prose("\n\n".join(blocks), may_be_last and type(entry) is not ToolCall)
            blocks = []
        yield time, entry
    if blocks:
        yield at, Prose("\n\n".join(blocks), may_be_last)


def _without_spaces(text: str) -> str:
    """Removes white space, in which a payload and a transcript may differ."""
    return "".join(text.split())
