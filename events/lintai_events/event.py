"""An event before it is appended (`Draft`) and after (`Event`), and the functions that make ids."""

import os

from msgspec import Struct

from lintai_events.bodies import Body
from lintai_events.erasure import Forgotten

try:  # This is the class that `hashlib` exports. Importing that would also load OpenSSL.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

PROJECT_SCOPE = "project"
LSN_COUNTER_BITS = 16
MAX_SESSION_CHARS = 128


class Draft(Struct, frozen=True):
    """An event that has not been appended yet."""

    body: Body
    id: str
    scope: str = PROJECT_SCOPE
    provider: str = ""
    session: str = ""
    subject: str = ""  # The document that the event is about.


class Event(Struct, frozen=True):
    position: int  # 1, 2, 3 and so on, without gaps.
    lsn: int  # Log sequence number: a timestamp that always increases. See `next_lsn`.
    id: str
    type: str
    version: int
    time: int  # Unix milliseconds of ingestion.
    project: str
    node: str
    scope: str
    provider: str
    session: str
    subject: str
    body: Body | None  # None once erased.


def digest(*parts: str, size: int = 8) -> str:
    """A stable id of `size` bytes, in hex."""
    joined = "\0".join(parts).encode(errors="replace")
    return blake2b(joined, digest_size=size).hexdigest()


def event_id(*dedupe_key: str) -> str:
    """Returns the id for a dedupe key, or a random id if there is no key."""
    return digest(*dedupe_key, size=16) if dedupe_key else os.urandom(16).hex()


def tombstone(body: Forgotten, scope: str, subject: str) -> Draft:
    """Builds a tombstone. It has no provider or session, so every node builds the same event."""
    return Draft(
        body, event_id("forgotten", scope, subject, str(body.by_age)), scope, subject=subject
    )


def next_lsn(last: int, now_ms: int) -> int:
    """Returns an LSN that follows the wall clock, but increases even if the clock is set back."""
    return max(last + 1, now_ms << LSN_COUNTER_BITS)


def format_lsn(lsn: int) -> str:
    wall_ms, counter = divmod(lsn, 1 << LSN_COUNTER_BITS)
    return f"{wall_ms}:{counter}"


def session_name(given: str) -> str:
    """Returns a client's id as it is, or a digest if it is too long or not printable ASCII."""
    is_plain = given.isascii() and given.isprintable() and len(given) <= MAX_SESSION_CHARS
    return given if is_plain else digest(given)
