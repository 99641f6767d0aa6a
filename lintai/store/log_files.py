"""Replaces a store's log file safely, and sets a damaged one aside."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base.locate import DAMAGED, LOG, NEW_LOG
from lintai.store.log_copy import delete
from lintai_events.sqlite.sqlite_log import files_of

if TYPE_CHECKING:
    pass


@contextmanager
def new_log(folder: Path) -> Iterator[Path]:
    """An empty file, which becomes the log once it is whole. The caller holds the store's lock."""
    draft, path = folder / NEW_LOG, folder / LOG
    try:
        delete(draft)
        draft.touch(0o600)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        for file in files_of(path)[1:]:  # SQLite would apply a deleted log's last pages.
            file.unlink(missing_ok=True)
        os.replace(draft, path)
    finally:
        delete(draft)


def set_aside(path: Path, store: Path) -> Path:
    folder = Path(tempfile.mkdtemp(prefix=DAMAGED, dir=store))
    for file in files_of(path):
        with suppress(FileNotFoundError):
            shutil.move(file, folder)
    return folder
