"""Gemini CLI's transcript is a log of changes to a list of messages. This gives the messages.

1. A message is written again, under the same id, as its tool calls progress. The last counts.
2. A compression writes the messages that it keeps again, under new ids, and then a `$patch`.
   What is really said is followed by a `$set`, or names its model.
3. What a `$patch` removes was still said, and stays.
"""

from lintai.capture.entries import Rows
from lintai.clients.fields import Json, objects_in, text_of

# The client's own answer to the summary that it puts in place of the history.
ACKNOWLEDGEMENT = "Got it. Thanks for the additional context!"
COMPRESSION = "compression"  # The type of the row that stands for one.
REPLACES = "replaces"  # In the first prompt after a rewind: the id of the one that was taken back.


def messages(rows: Rows) -> Rows:
    return _latest(_without_copies(_unpacked(rows)))


def _unpacked(rows: Rows) -> Rows:
    """Older versions keep one JSON document. Its messages' places stand in for offsets."""
    for offset, row in rows:
        if "messages" in row:
            yield from enumerate(objects_in(row["messages"]), offset)
        else:
            yield offset, row


def _without_copies(rows: Rows) -> Rows:
    doubtful: list[tuple[int, Json]] = []
    for offset, row in rows:
        if isinstance(row.get("content"), list) and "model" not in row:
            doubtful.append((offset, row))
            continue
        if "$patch" not in row:
            yield from doubtful
        elif any(copy["content"] == [{"text": ACKNOWLEDGEMENT}] for _, copy in doubtful):
            yield offset, {"type": COMPRESSION}
        doubtful = []
        yield offset, row
    yield from doubtful


def _latest(rows: Rows) -> Rows:
    held: list[tuple[int, Json]] = []  # The newest message, which may yet be written again.
    rewind: tuple[int, str] | None = None
    seen: set[str] = set()
    for offset, row in rows:
        id = text_of(row, "id")
        if taken_back := text_of(row, "$rewindTo"):
            rewind = offset, taken_back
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
