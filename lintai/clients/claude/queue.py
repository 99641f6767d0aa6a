"""Tracks the messages that the user typed while Claude Code was working.

Some versions record these only in queue rows. `enqueue` adds a message. `remove` hands the oldest
to the running turn. `dequeue` makes the oldest the next prompt, which has a row of its own.
`popAll` gives them all back to the user for editing.
"""

from typing import BinaryIO

from lintai.clients.conventions import json_object
from lintai.clients.fields import Json, objects_in, text_of

ROW_TYPE = "queue-operation"
# A message may have been queued during the turn before the one where reading begins.
LOOK_BACK_BYTES = 200_000
MAX_WAITING = 100


class Queue:
    def __init__(self, file: BinaryIO, offset: int) -> None:
        self._waiting: list[str] = []
        start = file.seek(max(offset - LOOK_BACK_BYTES, 0))
        for line in file.read(offset - start).split(b"\n"):
            if ROW_TYPE.encode() in line and (row := json_object(line)).get("type") == ROW_TYPE:
                self.apply(row)

    def apply(self, row: Json) -> str:
        """Returns the message that the row hands to the running turn, if any."""
        blocks = objects_in(row.get("content"))
        text = text_of(row, "content") or "\n".join(text_of(block, "text") for block in blocks)
        match row.get("operation"):
            case "enqueue":
                self._waiting = [*self._waiting[-MAX_WAITING:], text]
            case "popAll":
                self._waiting = []
            case "dequeue" | "popOne":
                self._take(text)
            case "remove":
                taken = self._take(text)
                # Versions that give a reason also write an attachment, which says who sent it.
                return "" if "reason" in row else taken
        return ""

    def _take(self, text: str) -> str:
        if text in self._waiting and text:
            self._waiting.remove(text)
        elif self._waiting and not text:
            return self._waiting.pop(0)
        return text
