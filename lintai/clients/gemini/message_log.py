"""Reduces Gemini CLI's transcript, a log of changes to a list of messages, to the messages.

1. A message is written again, under the same id, as its tool calls progress. The last version
   counts.
2. A compression copies the messages that it keeps, under new ids, and then writes a `$patch`. A
   message that is not such a copy is followed by a `$set`, or names its model.
3. A message that a `$patch` removes was still part of the conversation, so it is kept.
"""

from lintai.capture.entries import Rows
from lintai.clients.fields import Json, objects_in, text_of

# The client's own answer to the summary that it puts in place of the history.
ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
COMPRESSION = "compression"  # The type of the row that this module emits for a compression.
# A field added to the first prompt after a rewind: the id of the prompt that was undone.
REPLACES = "replaces"


def messages(rows: Rows) -> Rows:
    return _latest(_without_copies(_unpacked(rows)))


def _unpacked(rows: Rows) -> Rows:
    """Unpacks the single JSON document of older versions. A message's index serves as offset."""
    for offset, row in rows:
        if "messages" in row:
            yield from enumerate(objects_in(row["messages"]), offset)
        else:
            yield offset, row


def _without_copies(rows: Rows) -> Rows:
    possible_copies: list[tuple[int, Json]] = []
    for offset, row in rows:
        if isinstance(row.get("content"), list) and "model" not in row:
            possible_copies.append((offset, row))
            continue
        if "$patch" not in row:
            yield from possible_copies
        elif any(copy["content"] == [{"text": ACKNOWLEDGEMENT}] for _, copy in possible_copies):
            yield offset, {"type": COMPRESSION}
        possible_copies = []
        yield offset, row
    yield from possible_copies


def _latest(rows: Rows) -> Rows:
    held: list[tuple[int, Json]] = []  # The newest message, which may yet be written again.
    rewind: tuple[int, str] | None = None
    seen: set[str] = set()
    for offset, row in rows:
        id = text_of(row, "id")
        if undone := text_of(row, "$rewindTo"):
            rewind = offset, undone
        elif "type" not in row:
            continue
        elif id and held and held[0][1].get("id") == id:
            held = [(held[0][0], {**held[0][1], **row})]
        else:
            yield from held
            if id in seen:  # A call that ended late, as after a cancellation.
                row = {"id": id, "type": "gemini", "toolCalls": row.get("toolCalls")}
            elif rewind and row["type"] == "user":
                offset, row, rewind = rewind[0], {**row, REPLACES: rewind[1]}, None
            held = [(offset, row)]
            seen.update(filter(None, [id]))
    yield from held
