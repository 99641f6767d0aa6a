"""Checks of the log's copy."""

from collections.abc import Iterator

from lintai.backup.copy import open_copy, store_lock
from lintai.doctor.exam import Exam, Finding


def backup(exam: Exam) -> Iterator[Finding]:
    store = exam.memory.store
    if not (store.exists() and (copy := store.copy)):
        return
    copy.follow(store.local_log)
    with store_lock(store.folder), open_copy(copy.path) as saved:
        saved.verify()
    yield Finding("backup", "ok", f"{copy.path} is up to date with the log.")
    for folder in store.damaged_logs():
        message = f"{folder} holds a damaged log, which `forget` does not reach."
        yield Finding("backup", "note", f"{message} Delete it once nothing is missing.")
