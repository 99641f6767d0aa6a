"""Reads the embedded log from an event loop. Appends stay with the one synchronous writer."""

import sqlite3
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Self

import aiosqlite
import anyio

from lintai_events.log import LogError
from lintai_events.sqlite.sqlite_log import DEFAULT_WAIT

_HEAD = "SELECT max(position) FROM events"
# `type != 'HookRan'` lets SQLite use the partial index on the type.
_LAST_OF_TYPE = f"{_HEAD} WHERE type = ? AND type != 'HookRan'"


class AsyncLogReader:
    """Follows the log even if its file is moved, replaced or deleted. Use it with `async with`."""

    def __init__(self, find_log: Callable[[], Path | None]) -> None:
        """`find_log` returns the log's current path, or None while there is nothing to read."""
        self._find_log = find_log
        self._opening = anyio.Lock(fast_acquire=True)
        self._db: aiosqlite.Connection | None = None
        self._file: tuple[Path, int] | None = None  # The path and inode that are open.

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._close()

    async def head(self, types: Collection[str] = ()) -> int:
        """Returns the position of the last event, or of the last one of these types, or 0."""
        queries: list[tuple[str, tuple[str, ...]]]
        queries = [(_LAST_OF_TYPE, (name,)) for name in types] or [(_HEAD, ())]
        try:
            if (db := await self._opened()) is None:
                return 0
            rows = [row for query in queries for row in await db.execute_fetchall(*query)]
        except sqlite3.Error as error:
            raise LogError(f"The log cannot be read ({error}).") from error
        return max(position or 0 for (position,) in rows)

    async def tail(self, known: int, poll_seconds: float, types: Collection[str] = ()) -> int:
        """Waits until `head` differs from `known`, and returns it.

        SQLite does not announce other processes' commits, so it polls.
        """
        while True:
            await anyio.sleep(poll_seconds)
            with suppress(LogError):  # Whoever uses the log next reports what is wrong with it.
                if (head := await self.head(types)) != known:
                    return head

    async def _opened(self) -> aiosqlite.Connection | None:
        file = None
        with suppress(OSError):
            file = (path, path.stat().st_ino) if (path := self._find_log()) else None
        async with self._opening:
            if file != self._file:
                await self._close()
                if file:  # With `mode=rw`, SQLite does not create a file that has just vanished.
                    address = f"{file[0].as_uri()}?mode=rw"
                    with anyio.CancelScope(shield=True):
                        self._db = await aiosqlite.connect(address, uri=True, timeout=DEFAULT_WAIT)
                    self._file = file
        return self._db

    async def _close(self) -> None:
        db, self._db, self._file = self._db, None, None
        if db:
            with anyio.CancelScope(shield=True):  # An open connection's thread blocks the exit.
                await db.close()
