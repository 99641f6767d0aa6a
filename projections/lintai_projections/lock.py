"""A lock between processes that is released when its holder dies.

It is a write transaction on an empty SQLite file, which has a timeout, is portable, and needs no
further import.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path


@contextmanager
def locked(path: Path, wait: float) -> Iterator[bool]:
    """Yields whether the lock was acquired within `wait` seconds."""
    if path.exists() and path.stat().st_size:
        os.truncate(path, 0)  # Nothing is ever committed, so any content is damage.
    with closing(sqlite3.connect(path, timeout=max(wait, 0), isolation_level=None)) as db:
        try:
            db.execute("PRAGMA journal_mode = MEMORY")
            db.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        yield db.in_transaction
