"""Turns exceptions into one-line messages for the user, and records them in the error log."""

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

# lintai writes these errors' messages for the user, and they quote no conversation.
USER_ERRORS = (LintaiError, LogError, Unavailable)


def explain(error: Exception) -> str | None:
    """Returns a message for the user, or None if the error can only be a bug."""
    if isinstance(error, USER_ERRORS):
        return str(error)
    if isinstance(error, sqlite3.Error):
        return (
            f"The index cannot be used ({error}). "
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
    """Records the error in the store's error log, and returns the recorded message.

    An unexpected error's message might quote a prompt, so only its type and location are kept.
    """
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
    """Records one error when a shared log's database goes down, not one for each attempt."""
    before = shared.outbox.last_failure().message
    yield
    if not before and (message := shared.outbox.last_failure().message):
        report_error(store, "storage", LogError(message))
