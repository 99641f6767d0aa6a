"""Connections to one database, shared by a process's threads. Every wait has a timeout.

psycopg_pool is not used because it connects in the background. If the server refuses the connection
at once, a caller would still wait for its whole timeout, and would not learn the cause.
"""

import os
import select
import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, cached_property
from math import inf
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict

from lintai_events.address import shown
from lintai_events.log import LogAway, LogBusy, LogError, LogTooNew
from lintai_events.postgres import schema
from lintai_events.postgres.first_format import OUTDATED, TOO_NEW

T = TypeVar("T")

# A server that sends nothing for this long counts as unreachable. A slow transfer may take longer.
SILENCE_SECONDS = 5.0
LOCK_SECONDS = SILENCE_SECONDS - 1
MAX_IDLE = 2
# After this long, a router may have silently dropped an idle connection.
MAX_IDLE_SECONDS = 120.0
# The URL's own parameters win over these.
_PARAMETERS = {"fallback_application_name": "lintai", "connect_timeout": "10"}
# These override the server's defaults, so that a commit is durable and a statement sees all
# earlier commits.
_SETTINGS = """
    SELECT set_config('statement_timeout', '60s', {local}), set_config('jit', 'off', {local}),
        set_config('idle_in_transaction_session_timeout', '10s', {local});
    SELECT set_config('synchronous_commit', 'on', {local})
    WHERE current_setting('synchronous_commit') = 'off'"""
_FOR_SESSION = "SET default_transaction_isolation = 'read committed';" + _SETTINGS.format(
    local=False
)
_FOR_TRANSACTION = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;" + _SETTINGS.format(local=True)


class Connection(psycopg.Connection[Any]):
    deadline = inf  # On `time.monotonic`.
    # A pooler such as PgBouncer may lend the server's session to another client after each
    # transaction. So nothing may outlast one: no setting, prepared statement or LISTEN.
    is_pooled = False

    @cached_property
    def write_cursor(self) -> psycopg.Cursor[Any]:
        """A cursor that repeats one statement keeps its type adapters, which saves CPU time."""
        return self.cursor()

    @contextmanager
    def with_settings(self) -> Iterator[None]:
        """Applies `_SETTINGS` to the block. Behind a pooler, that takes a transaction."""
        with self.transaction() if self.is_pooled else nullcontext():
            if self.is_pooled:
                self.execute(_FOR_TRANSACTION)
            yield

    def wait(self, gen: Generator[Any, Any, T], *args: Any, **kwargs: Any) -> T:
        """Adds a client-side timeout, because a frozen or unreachable server enforces none."""
        return super().wait(gen if kwargs.get("timeout") else self._timed(gen), *args, **kwargs)

    def _timed(self, steps: Generator[Any, Any, T]) -> Generator[Any, Any, T]:
        heard, ready = time.monotonic(), None
        while True:
            try:
                ready = yield steps.send(ready)
            except StopIteration as done:
                result: T = done.value
                return result
            now = time.monotonic()
            heard = now if ready else heard
            if now > min(heard + SILENCE_SECONDS, self.deadline):
                self.close()
                raise TimeoutError


class Pool:
    def __init__(self, url: str) -> None:
        self._url = url
        self.name = shown(url)
        self._idle: list[tuple[Connection, float]] = []

    @contextmanager
    def connection(self, deadline: float = inf) -> Iterator[Connection]:
        """Yields an autocommit connection to a migrated database. An error closes it."""
        with self._translating_errors():
            db = self._reused() or self._new(deadline)
            db.deadline = deadline
            try:
                yield db
            except BaseException:
                db.close()
                raise
            if len(self._idle) < MAX_IDLE:
                self._idle.append((db, time.monotonic()))
            else:
                db.close()

    def close(self) -> None:
        while db := self._reused():
            db.close()

    def too_new(self) -> LogTooNew:
        return LogTooNew(f"A newer release has written to {self.name}. Upgrade lintai.")

    def _reused(self) -> Connection | None:
        with suppress(IndexError):
            while True:
                db, since = self._idle.pop()
                poller = select.poll()
                poller.register(db, select.POLLIN)
                # Data on an idle connection means that the server is closing it.
                is_closing = poller.poll(0)
                if not is_closing and time.monotonic() - since < MAX_IDLE_SECONDS:
                    return db
                db.close()
        return None

    def _new(self, deadline: float) -> Connection:
        """Connects on a thread: a DNS lookup has no timeout, and libpq's minimum is 2 seconds."""
        made: Future[Connection] = Future()

        def connect() -> None:
            try:
                made.set_result(self._connect())
            except Exception as error:
                made.set_exception(error)

        threading.Thread(target=connect, name="connect", daemon=True).start()
        try:
            return made.result(min(SILENCE_SECONDS, deadline - time.monotonic()))
        except TimeoutError:
            made.add_done_callback(lambda late: None if late.exception() else late.result().close())
            raise

    def _connect(self) -> Connection:
        try:
            given: dict[str, Any] = _PARAMETERS | conninfo_to_dict(self._url)
        except (psycopg.ProgrammingError, UnicodeError):  # Its message would quote the URL.
            raise LogError(
                f"The URL of {self.name} has a parameter that PostgreSQL does not know, "
                "or a character that must be percent-encoded."
            ) from None
        given["client_encoding"] = "UTF8"
        db = Connection.connect(autocommit=True, **given)
        try:
            if db.info.parameter_status("server_encoding") != "UTF8":
                raise LogError(f"{self.name} cannot hold all text. Make one with ENCODING 'UTF8'.")
            # A pooler reports a made-up process id, which differs from the server's.
            if db.execute("SELECT pg_backend_pid()").fetchone() == (db.info.backend_pid,):
                db.execute(_FOR_SESSION)
            else:
                db.is_pooled, db.prepare_threshold = True, None
            with db.with_settings():
                if (found := schema.stored_format(db)) > schema.FORMAT:
                    raise self.too_new()
                if found < schema.FORMAT:
                    schema.migrate(db)
        except BaseException:
            db.close()
            raise
        return db

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise LogAway(f"{self.name} does not answer. Check it and the network.") from None
        except psycopg.Error as error:
            if error.sqlstate == TOO_NEW:
                raise self.too_new() from None
            if error.sqlstate in (OUTDATED, psycopg.errors.LockNotAvailable.sqlstate):
                raise LogBusy(f"Another node is writing to {self.name}. Try again.") from None
            # The lines after the first are hints, or quote what was being written.
            cause = (error.diag.message_primary or str(error)).partition("\n")[0]
            cause = " ".join(cause.rpartition("failed: ")[2].split())
            raise LogAway(
                f"{self.name} cannot be used ({cause}). Check the server and the storage setting."
            ) from None


def pool_for(url: str) -> Pool:
    return _pool(url, os.getpid())  # A forked child must not use its parent's connections.


@cache
def _pool(url: str, _pid: int) -> Pool:
    return Pool(url)
