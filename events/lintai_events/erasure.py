"""Tombstones: the event bodies that erase other bodies."""

from lintai_events.value import Value


class Forgotten(Value, frozen=True, kw_only=True):
    """The tombstone of the subject: its bodies are erased, and none may be stored again.

    It applies only within its scope. Its subject may also be the id of a single event.
    """

    by_age: bool = False  # Caused by this node's age limit. Such a tombstone is not exported.
    # The turns of the session that a rewind abandoned. The erased body may have been the only
    # record of that.
    abandoned: tuple[str, ...] = ()


class RecordingsErased(Value, frozen=True, kw_only=True):
    """The tombstone of all recordings, in every scope, that were made before a time."""

    before: int


Erasure = Forgotten | RecordingsErased
ERASURE_TYPES = (Forgotten.__name__, RecordingsErased.__name__)
# These bodies are never erased. They contain no text, and they also affect other documents.
SPARED_TYPES = (*ERASURE_TYPES, "Superseded")
