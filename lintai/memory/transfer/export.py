"""Writes an export."""

from collections import Counter
from collections.abc import Iterator
from typing import BinaryIO

from msgspec import to_builtins

from lintai.memory.transfer.export_format import (
    FORMAT,
    LOCAL_TYPES,
    VERSION,
    End,
    Entry,
    Header,
    encode,
)
from lintai_events.erasure import Forgotten
from lintai_events.event import Event
from lintai_events.log import Log
from lintai_events.recorded import RECORDED_TYPES

BATCH = 200


def export(
    log: Log, file: BinaryIO, with_recordings: bool = False, scope: str = ""
) -> Counter[str]:
    """Exports every scope, or only `scope`. Returns the number of events for each scope."""
    left_out = LOCAL_TYPES.union(() if with_recordings else RECORDED_TYPES)
    written: Counter[str] = Counter()
    file.write(encode(Header(FORMAT, VERSION, log.key)))
    for event in _events(log):
        is_local = event.type in left_out or (
            isinstance(event.body, Forgotten) and event.body.by_age
        )
        # An erased event is skipped, because its tombstone is all that another store needs.
        if event.body is not None and not is_local and scope in ("", event.scope):
            what = (event.id, event.type, event.version, event.time, event.node)
            origin = (event.scope, event.provider, event.session, event.subject)
            file.write(encode(Entry(*what, *origin, to_builtins(event.body))))
            written[event.scope] += 1
    file.write(encode(End(True, written.total())))
    return written


def _events(log: Log) -> Iterator[Event]:
    """Reads to the current end, so an event forgotten during the export gets its tombstone too."""
    position = 0
    while batch := log.read(position, BATCH):
        yield from batch
        position = batch[-1].position
