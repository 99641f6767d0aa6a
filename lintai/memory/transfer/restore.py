"""Merges an export into a store, completely or not at all."""

from collections.abc import Callable, Iterator
from tempfile import TemporaryFile
from typing import BinaryIO

import msgspec
from msgspec.structs import astuple

from lintai.base.errors import LintaiError
from lintai.memory.forgetting.stored_text import holds_text
from lintai.memory.service import MemoryService
from lintai.memory.transfer.export_format import LOCAL_TYPES
from lintai.memory.transfer.export_reader import Reader
from lintai.memory.transfer.restore_redaction import Redaction
from lintai_events.bodies import BODY_TYPES
from lintai_events.erasure import Forgotten
from lintai_events.event import Event
from lintai_events.log import Log


class Report(msgspec.Struct):
    events: int = 0
    restored: int = 0
    skipped: int = 0  # Events that the store already has, or whose subject it has forgotten.
    erased: int = 0  # How many of the store's memories the file's tombstones erase.


def restore(
    memory: MemoryService,
    file: BinaryIO,
    name: str,
    dry_run: bool,
    before_erasing: Callable[[list[Event]], object],
) -> Report:
    """Restores an export. Checked events wait in a temporary file, to keep the log's lock short.

    `before_erasing` gets one event for each memory that the file's tombstones would erase. It may
    raise an exception to cancel the restore.
    """
    store, rules = memory.store, Redaction(memory.settings)
    if store.storage and not dry_run:  # The key is checked against the shared log's.
        store.create()
    store.sync()
    reader, report = Reader(file, name), Report()
    log = store.log if store.exists() else None
    has_users, to_erase = False, []
    with TemporaryFile() as checked:
        for event in reader:
            checked.write(msgspec.json.encode(astuple(rules.apply(event))) + b"\n")
            has_users |= event.scope.startswith("user:")
            report.events += 1
            report.restored += dry_run and not (log and _would_skip(log, event))
            if log and isinstance(event.body, Forgotten):
                to_erase += [*filter(holds_text, log.about(event.scope, [event.subject]))][:1]
        if (
            has_users
            and log
            and log.key != reader.key
            and log.last(BODY_TYPES.keys() - LOCAL_TYPES - {"Forgotten", "TurnSkipped"})
        ):
            raise LintaiError(
                f"{name} holds users of the HTTP API, whom this store could neither find nor "
                "delete, because it hashes their ids with another key. Restore it into a new store."
            )
        if to_erase:
            before_erasing(to_erase)
        if not dry_run:
            store.create()
            checked.seek(0)
            report.restored = store.log.merge(_read_back(checked), reader.key)
    report.erased = len(to_erase)
    report.skipped = report.events - report.restored
    return report


def _would_skip(log: Log, event: Event) -> bool:
    if log.lsn_of(event.id):
        return True
    own = log.about(event.scope, [event.subject] if holds_text(event) else [])
    return any(isinstance(other.body, Forgotten) for other in own)


def _read_back(checked: BinaryIO) -> Iterator[Event]:
    for row in checked:
        event = Event(*msgspec.json.decode(row))
        body = msgspec.convert(event.body, BODY_TYPES[event.type])
        yield msgspec.structs.replace(event, body=body)
