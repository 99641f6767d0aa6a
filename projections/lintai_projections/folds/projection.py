"""The interface that every fold into SQLite implements.

To add a projection, write a subclass in a file of its own, with its tables and their query
functions, and add it to `PROJECTIONS` in `read_model.py`. Then raise the package's `VERSION`.
An SQL error in a fold counts as a damaged file and starts a rebuild, so test the fold directly.
"""

from collections.abc import Iterable
from sqlite3 import Connection
from typing import ClassVar

from msgspec import Struct

from lintai_events.event import Event
from lintai_projections.folds.documents import Document


class Changed(Struct, frozen=True):
    """A document was added or modified."""

    scope: int
    document: Document


class Erased(Struct, frozen=True):
    """A document was forgotten. A fold that never saw its text has no rows for it."""

    scope: int
    row_id: int
    position: int  # The position of the tombstone in the log.


Change = Changed | Erased


class Projection:
    """Folds one batch of events into its own tables, inside the batch's transaction.

    A subclass overrides only the methods that it needs. After an erasure, its tables must be the
    same as if it had only ever seen the erased events without their bodies.
    """

    schema: ClassVar[str] = ""  # The SQL that creates its tables.

    def __init__(self, db: Connection) -> None:
        self.db = db

    def fold_event(self, event: Event) -> Iterable[Change]:
        """Is called for every event. Returns the changes that it made to documents, if any."""
        return ()

    def put_document(self, scope: int, document: Document) -> None:
        """Is called for every document that an event added or modified."""

    def remove_document(self, erased: Erased) -> None:
        """Is called for every document that was forgotten."""

    def finish(self) -> None:
        """Is called at the end of the batch, to write what the projection has collected."""
