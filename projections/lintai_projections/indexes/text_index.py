"""The tantivy index, which proposes the candidates of a search.

It holds term ids prefixed with their scope's number: no text, and nothing that one scope's query
could match in another. Writes are upserts by row id, so repeating one does no harm.
"""

import os
import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tantivy import Document, Index, Occur, Query, SchemaBuilder, Searcher

from lintai_projections.errors import Damaged, Unavailable
from lintai_projections.heap import give_back_memory

WRITER_BYTES = 32_000_000
# tantivy raises ValueError for everything. These messages blame another process or the disk.
_EXTERNAL_ERRORS = re.compile(
    r"LockBusy|No space left|File too large|quota exceeded|Read-only file|Permission ?[Dd]enied"
)

_SCHEMA = (
    SchemaBuilder()
    .add_integer_field("row_id", indexed=True, fast=True)
    .add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    .build()
)


class TextIndex:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._searcher: Searcher | None = None
        self._loaded_at: object = None

    def write(self, records: Iterable[tuple[int, int, bytes]], fresh: bool) -> None:
        """Commits (row_id, scope, term ids) rows. If `fresh`, they replace the whole index."""
        with _guarded():
            if fresh:
                self._folder.mkdir(exist_ok=True)
            # A long-lived handle would not know the files that other processes have committed.
            index = Index(_SCHEMA, str(self._folder)) if fresh else Index.open(str(self._folder))
            writer = index.writer(WRITER_BYTES, 1)
            if fresh:
                writer.delete_all_documents()
            for row_id, scope, ids in records:
                if not fresh:
                    writer.delete_documents_by_term("row_id", row_id)
                document = Document()
                document.add_integer("row_id", row_id)
                document.add_text("terms", _words(scope, ids))
                writer.add_document(document)
            writer.commit()
            writer.wait_merging_threads()
        give_back_memory()  # Each writer takes megabytes, and a server makes thousands of them.

    def search(self, checkpoint: int, scope: int, terms: Sequence[int], limit: int) -> list[int]:
        """Returns the row ids that match best. The index is read as of `checkpoint` or later."""
        with _guarded():
            searcher = self._open(checkpoint)
            words = _words(scope, array("I", terms).tobytes()).split()
            any_word = [
                (Occur.Should, Query.term_query(_SCHEMA, "terms", w, "freq")) for w in words
            ]
            hits = searcher.search(Query.boolean_query(any_word), limit, count=False).hits
            row_ids = searcher.fast_field_values("row_id", [address for _, address in hits])
            return [int(row_id) for row_id in row_ids if row_id is not None]

    def contents(self, checkpoint: int) -> tuple[list[int], list[tuple[str, int]]]:
        """Returns all row ids, and each term with its number of live documents."""
        with _guarded():
            searcher = self._open(checkpoint)
            everything = Query.all_query()
            hits = searcher.search(everything, searcher.num_docs + 1).hits
            row_ids = searcher.fast_field_values("row_id", [address for _, address in hits])
            counts = searcher.terms_with_prefix("terms", "", filter_query=everything)
            return sorted(int(s or 0) for s in row_ids), sorted(c for c in counts if c[1])

    def _open(self, checkpoint: int) -> Searcher:
        """Returns a searcher, which is reopened whenever a file has changed.

        The files are memory-mapped, so reading a truncated one would kill the process.
        """
        state: object
        try:
            state = checkpoint, [_state(file) for file in os.scandir(self._folder)]
        except FileNotFoundError:  # A writer has just merged segments, or the folder is gone.
            state = None
        if self._searcher is None or state is None or state != self._loaded_at:
            self._searcher, self._loaded_at = Index.open(str(self._folder)).searcher(), state
        return self._searcher


def _state(file: os.DirEntry[str]) -> tuple[int, int]:
    """Returns the size and time. A lock file's time is ignored: opening the index changes it."""
    found = file.stat()
    return found.st_size, 0 if file.name.endswith(".lock") else found.st_mtime_ns


def _words(scope: int, ids: bytes) -> str:
    return (" " + ids.hex(" ", 4)).replace(" ", f" {scope:x}_") if ids else ""


@contextmanager
def _guarded() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if isinstance(error, ValueError) and (cause := _EXTERNAL_ERRORS.search(str(error))):
            raise Unavailable(f"the text index cannot be written just now ({cause[0]})") from error
        # A Rust panic on a corrupt file is not an `Exception`, and its class cannot be imported.
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            raise Damaged(f"the text index is unreadable ({error})") from error
        raise
