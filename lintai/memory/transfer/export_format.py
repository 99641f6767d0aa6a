"""The three kinds of line in an export, and the checksum that each ends with."""

import json
import zlib
from typing import Annotated, Any

from msgspec import Meta, Struct, to_builtins

from lintai.base.settings import MAX_SCOPE_CHARS
from lintai_events.event import MAX_SESSION_CHARS

FORMAT, VERSION = "lintai-export", 1
# These events have an effect only on the node that wrote them.
LOCAL_TYPES = frozenset(
    (
        "HookRan",
        "LinesInjected",
        "TextInjected",
        "TranscriptRead",
        "MemoryEnabled",
        "MemoryDisabled",
        "RecordingSet",
        "RecordingsErased",
        "RuleAccepted",
    )
)
# The years 1 and 9999, less a day for time zones: a date outside them could not be shown.
FIRST_MS, LAST_MS = -62_135_510_400_000, 253_402_214_400_000
_NAMED_SCOPE = rf"name:[^\x00-\x1f\x7f-\x9f]{{0,{MAX_SCOPE_CHARS}}}"


def _whole(pattern: str) -> Meta:
    return Meta(pattern=rf"\A(?:{pattern})\Z")


class Header(Struct, frozen=True):
    format: str
    version: int
    key: Annotated[str, _whole("[0-9a-f]{32}")]


class Entry(Struct, frozen=True, forbid_unknown_fields=True):
    id: Annotated[str, _whole("[0-9a-f]{32}")]
    type: str
    version: Annotated[int, Meta(ge=1)]
    time: Annotated[int, Meta(ge=0, le=LAST_MS)]
    node: Annotated[str, _whole("[0-9a-f]{1,32}")]
    scope: Annotated[str, _whole(rf"project|(branch|user):[0-9a-f]{{1,64}}|{_NAMED_SCOPE}")]
    provider: Annotated[str, _whole("([a-z][a-z0-9-]{0,31})?")]  # It becomes a folder's name.
    session: Annotated[str, _whole(f"[ -~]{{0,{MAX_SESSION_CHARS}}}")]
    subject: Annotated[str, _whole("[0-9a-f]{0,64}")]
    body: dict[str, Any]


class End(Struct, frozen=True):
    end: bool
    events: int


def checksum(fields: dict[str, Any]) -> str:
    """Hashes the content, so that spacing, escapes and key order may change in transit."""
    canonical = json.dumps(fields, sort_keys=True, separators=(",", ":"))
    return f"{zlib.crc32(canonical.encode()):08x}"


def encode(line: Header | Entry | End) -> bytes:
    """Encodes a line as ASCII, which survives a wrong encoding and is safe in a terminal."""
    fields = to_builtins(line)
    return json.dumps(fields | {"check": checksum(fields)}, separators=(",", ":")).encode() + b"\n"
