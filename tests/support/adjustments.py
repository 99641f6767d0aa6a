"""The two ways in which lintai runs differently in pytest's workers and in their forks.

Neither applies to a fresh process.
"""

import os
import sqlite3
from functools import partial
from unittest.mock import patch

from lintai.hooks import handler


def install():
    _skip_disk_flushes()
    _let_hooks_finish_their_maintenance()


class _Connection(sqlite3.Connection):
    def execute(self, statement, values=(), /):
        if statement.startswith("PRAGMA synchronous ="):
            statement = "PRAGMA synchronous = OFF"
        return super().execute(statement, values)


def _skip_disk_flushes():
    """A flush takes milliseconds, and a test makes dozens. Only a power cut would show the lack.

    A killed process loses nothing by it. One test checks that a fresh process does flush.
    """
    sqlite3.connect = partial(sqlite3.connect, factory=_Connection)
    os.fsync = os.fstat  # It still refuses a closed descriptor.


def _let_hooks_finish_their_maintenance():
    """A hook leaves to the next one whatever it cannot do in a fraction of a second.

    Tests read the file views and the log's copy right after a hook, also on a busy machine.
    """
    patch.multiple(handler, MAINTENANCE_SECONDS=8.0, COPY_SECONDS=4.0).start()
