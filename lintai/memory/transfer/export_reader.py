"""Reads an export. Any problem refuses the whole file, with the line number in the message."""

import codecs
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from lintai.base.errors import LintaiError
from lintai.memory.transfer import export_format
from lintai.memory.transfer.export_format import FORMAT, LOCAL_TYPES, VERSION, End, Entry, Header
from lintai.memory.transfer.validation import Validator
from lintai_events.bodies import BODY_TYPES, BODY_VERSION
from lintai_events.event import Event

# The largest document that any surface takes, with every character escaped, and room to spare.
MAX_LINE_BYTES = 32_000_000
_AGAIN = "Export or copy it again"
_UPGRADE = "Upgrade lintai"


class Refusal(ValueError):
    def __init__(self, cause: str, remedy: str = _AGAIN) -> None:
        super().__init__(cause)
        self.remedy = remedy


class Reader:
    """Yields events that have no position yet. `key` is known after the first."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.key = ""
        self._file = file
        self._name = name
        self._line = 0

    def __iter__(self) -> Iterator[Event]:
        try:
            yield from self._events()
        except (ValueError, OverflowError, RecursionError) as error:
            cause = re.sub(r"Expected `str` matching regex .* - at", "a bad value at", str(error))
            raise LintaiError(
                f"{self._name}, line {self._line}: {cause[:200]}. Nothing was restored. "
                f"{getattr(error, 'remedy', _AGAIN)}."
            ) from error

    def _events(self) -> Iterator[Event]:
        rows, validator = self._rows(), Validator()
        self.key = _header(next(rows, b"")).key
        for count, row in enumerate(rows):
            fields = _checked(row)
            if "end" in fields:
                if (promised := msgspec.convert(fields, End).events) != count:
                    raise Refusal(f"the export had {promised:,} events, but {count:,} are left")
                if next(rows, None):
                    raise Refusal("more follows the export's end", "Restore one export at a time")
                return
            event = _event(msgspec.convert(fields, Entry))
            if event.type not in LOCAL_TYPES:
                validator.check(event)
                yield event
        raise Refusal("the file stops here, before the export's end")

    def _rows(self) -> Iterator[bytes]:
        while row := self._file.readline(MAX_LINE_BYTES + 1):
            self._line += 1
            if len(row) > MAX_LINE_BYTES:
                raise Refusal(f"the line is longer than {MAX_LINE_BYTES:,} bytes")
            if row := row.removeprefix(codecs.BOM_UTF8).strip():
                yield row
        self._line = self._line or 1


def _header(row: bytes) -> Header:
    try:
        fields = msgspec.json.decode(row, type=dict[str, Any])
    except ValueError:
        fields = {}
    if fields.get("format") != FORMAT:
        raise Refusal(
            "this is not the header of a lintai export in UTF-8 JSON Lines, one object a line",
            "Give the file as `lintai export --output FILE` writes it",
        )
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise Refusal(
            f"the export has version {version}, and this lintai reads {VERSION}", _UPGRADE
        )
    return msgspec.convert(_checked(row), Header)


def _checked(row: bytes) -> dict[str, Any]:
    try:
        fields = msgspec.json.decode(row, type=dict[str, Any])
    except ValueError as error:
        raise Refusal("the line is cut short, or is no JSON object in UTF-8") from error
    if fields.pop("check", None) != export_format.checksum(fields):
        raise Refusal("the line does not match its checksum, so it was damaged or edited")
    return fields


def _event(entry: Entry) -> Event:
    kind = BODY_TYPES.get(entry.type)
    # A field that was dropped here could never be restored later.
    if not kind or entry.version > BODY_VERSION or entry.body.keys() - set(kind.__struct_fields__):
        raise Refusal("the event is of a kind that this lintai does not know", _UPGRADE)
    what = (entry.id, entry.type, entry.version, entry.time, "", entry.node)
    origin = (entry.scope, entry.provider, entry.session, entry.subject)
    return Event(0, 0, *what, *origin, msgspec.convert(entry.body, kind))
