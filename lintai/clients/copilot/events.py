"""Classifies the rows of a transcript, and searches them backwards.

A row is `{"type": ..., "data": ...}`. A subagent's rows also have an `agentId`.
"""

import re
from collections.abc import Iterator
from typing import BinaryIO

from lintai.capture.turns.turn_reader import MAX_ROW_BYTES
from lintai.clients.conventions import json_object
from lintai.clients.fields import Json, object_of, text_of

MESSAGE = "user.message"
SYSTEM_PROMPT = "system.message"
COMPACTION = "session.compaction_complete"
# Rows of these types give the conversation's current folder and branch.
PLACES = ("session.start", "session.resume", "session.context_changed")
CHUNK_BYTES = 256_000
# Longer than the start of any row that is looked for, so that none is lost between two chunks.
OVERLAP_BYTES = 100


def place_in(row: Json) -> Json:
    data = object_of(row, "data")
    return object_of(data, "context") or data


def begins_turn(row: Json) -> bool:
    """Whether it is a message to the main agent that does not just join the running turn."""
    data = object_of(row, "data")
    is_added = data.get("delivery") == "steering" or data.get("isAutopilotContinuation")
    is_skill = text_of(data, "source").startswith("skill")
    return row.get("type") == MESSAGE and not (row.get("agentId") or is_added or is_skill)


def rows_before(file: BinaryIO, end: int, *types: str) -> Iterator[Json]:
    """Yields the rows of these types that start before `end`, newest first.

    For speed, no other row is parsed. The file's position is preserved, because the caller may be
    reading it.
    """
    names = b"|".join(re.escape(name).encode() for name in types)
    opening = re.compile(rb'\n\{"type": ?"(?:%b)"' % names)
    while end > 0:
        start, position = max(end - CHUNK_BYTES, 0), file.tell()
        file.seek(max(start - 1, 0))
        chunk = (b"" if start else b"\n") + file.read(end - start + OVERLAP_BYTES)
        file.seek(position)
        for offset in reversed([start + found.start() for found in opening.finditer(chunk)]):
            if offset < end:
                yield _row_at(file, offset)
        end = start


def _row_at(file: BinaryIO, offset: int) -> Json:
    position = file.tell()
    file.seek(offset)
    line = file.readline(MAX_ROW_BYTES)
    file.seek(position)
    return json_object(line.decode(errors="replace"))
