"""Puts a turn's entries in the form that is recorded: each thing once, under a key of its own.

A turn is read again and again while it grows, and a key stays the same through all of that.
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
from lintai.capture.turns.turn import MAX_TRAIL, Turn
from lintai_events.event import digest

Timed = tuple[int, Entry]


def keyed(turn: Turn, answer: str = "") -> dict[str, Timed]:
    """`answer` is what a hook was told that the turn ended with."""
    found: dict[str, Timed] = {}
    seen: Counter[str] = Counter()
    for at, entry in _concluded(turn, answer):
        key = type(entry).__name__
        if isinstance(entry, ToolCall | ToolResult | Usage) and entry.id:
            key += entry.id
            at = found.get(key, (at,))[0]
        elif isinstance(entry, ToolCall | ToolResult | Usage | Compacted | Interrupted):
            seen[key] += 1
            key += str(seen[key])
        elif isinstance(entry, Prose | Interjection):
            key += digest(_squeezed(entry.text))
            seen[key] += 1
            key += str(seen[key])
        else:
            continue
        found[key] = at, entry
    return found


def _concluded(turn: Turn, answer: str) -> list[Timed]:
    entries = list(_joined(turn.trail))
    if len(turn.trail) == MAX_TRAIL and turn.finished and not answer:
        answer = "\n\n".join(turn.prose[-max(turn.closing, 1) :])  # It lies past the trail's end.
    if not (given := _squeezed(answer)):
        return entries
    said = [(n, at, entry.text) for n, (at, entry) in enumerate(entries) if type(entry) is Prose]
    calls = (n for n, (_, entry) in enumerate(entries) if type(entry) is ToolCall)
    if said and said[-1][0] > max(calls, default=-1):
        n, at, text = said[-1]
        if _squeezed("".join(text for *_, text in said)).endswith(given):
            entries[n] = at, Prose(text)
            return entries
        if given.startswith(_squeezed(text)):  # The file has only its first blocks so far.
            del entries[n]
    return [*entries, (turn.ended if len(turn.trail) == MAX_TRAIL else times.now(), Prose(answer))]


def _joined(trail: list[Timed]) -> Iterator[Timed]:
    """Blocks of prose that follow each other are one message."""
    blocks: list[str] = []
    at, may_be_last = 0, False
    for time, entry in trail:
        if type(entry) is Prose:
            if text := entry.text.strip():
                if blocks and text.startswith(blocks[-1]):  # A row that was written again.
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


def _squeezed(text: str) -> str:
    """A payload and a transcript may differ in white space."""
    return "".join(text.split())
