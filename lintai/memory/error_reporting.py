"""Which errors are the user's or the machine's, and how to say each in a line."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base.errors import LintaiError, with_remedy
from lintai.capture.redaction.redactor import Redactor
from lintai.store import error_log
from lintai.store.project_store import Store
from lintai_events.log import LogError
from lintai_projections.errors import Unavailable, is_disk_error

if TYPE_CHECKING:
    from lintai_events.shared.shared_log import SharedLog

# Errors whose message is ours, is meant for the user, and quotes no conversation.
USER_ERRORS = (LintaiError, LogError, Unavailable)


def explain(error: Exception) -> str | None:
    """None for what can only be a bug."""
    if isinstance(error, USER_ERRORS):
        return str(error)
    if isinstance(error, sqlite3.Error):
        return (
            f"The projections cannot be used ({error}). "
            "Check the store's permissions and space, or run `lintai doctor`."
        )
    if not isinstance(error, OSError):
        return None
    if error.errno == errno.ENOENT and not _has_working_folder():
        return "The working directory has been deleted. Change to another."
    return with_remedy(error)


def _has_working_folder() -> bool:
    try:
        return bool(os.getcwd())
    except OSError:
        return False


def report_error(store: Store | None, where: str, error: Exception) -> str:
    """Of an unforeseen error, whose message might quote a prompt, only the kind is kept."""
    message = str(error)
    if is_disk_error(error):
        message = (
            f"The store cannot be written ({error}). Check its permissions and the free space."
        )
    elif isinstance(error, OSError):
        message = with_remedy(error)
    elif not isinstance(error, USER_ERRORS):
        frame = error.__traceback__
        while frame and frame.tb_next:
            frame = frame.tb_next
        place = frame and f"{Path(frame.tb_frame.f_code.co_filename).name}:{frame.tb_lineno}"
        message = f"{type(error).__name__} {getattr(error, 'sqlite_errorname', '')} at {place}"
    message = " ".join(Redactor(by_look=False)(message, error_log.MAX_MESSAGE_CHARS).split())
    with suppress(Exception):
        if store:
            store.check_trust()
            error_log.record(store.folder, where, message)
    return message


@contextmanager
def reporting_outage(store: Store, shared: "SharedLog") -> Iterator[None]:
    """One fault when a shared log's database goes away, and not one for each attempt."""
    before = shared.outbox.last_failure().message
    yield
    if not before and (message := shared.outbox.last_failure().message):
        report_error(store, "storage", LogError(message))
