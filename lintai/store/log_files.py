"""Replaces a store's log file safely, and sets a damaged one aside."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lintai.base.locate import DAMAGED, LOG, NEW_LOG
from lintai.store.log_copy import delete
from lintai_events.sqlite.sqlite_log import files_of
from lintai_projections import atomic


@contextmanager
def new_log(folder: Path) -> Iterator[Path]:
    """Yields an empty file, which becomes the folder's log if the block succeeds.

    The caller holds the store's lock, and closes its connection to the file inside the block.
    """
    draft, path = folder / NEW_LOG, folder / LOG
    delete(draft)
    try:
        with atomic.replacing(path, NEW_LOG, mode=0o600, sync=True):
            yield draft
            # SQLite would apply the old log's journal to the new file.
            for file in files_of(path)[1:]:
                file.unlink(missing_ok=True)
    finally:
        delete(draft)


def set_aside(path: Path, store: Path) -> Path:
    """Moves a damaged log into a new folder in the store, and returns that folder."""
    folder = Path(tempfile.mkdtemp(prefix=DAMAGED, dir=store))
    for file in files_of(path):
        with suppress(FileNotFoundError):
            shutil.move(file, folder)
    return folder
