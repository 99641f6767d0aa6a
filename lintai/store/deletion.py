"""Deletes a whole store, for `lintai uninstall --purge`."""

import shutil
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.locate import DAMAGED, LOG, NEW_LOG, SETTINGS_ID, WITH_SUBFOLDERS
from lintai.store import error_log, view_folder
from lintai.store.log_copy import COPY, delete, store_lock
from lintai.store.project_store import Store
from lintai_projections.files import file_views
from lintai_projections.generations import runner


def delete_store(store: Store) -> None:
    """Deletes all of lintai's files. `.lint-ai/` stays if other programs have files in it."""
    store.check_trust()
    store.note_choices()
    store.close()
    views = store.project.views
    folders = dict.fromkeys((store.folder, views))
    if views != store.folder and not view_folder.may_change(store.project):
        del folders[views]
    for folder in filter(Path.is_dir, folders):
        _delete_files(folder)
        if folder == views:
            view_folder.remove_or_mark_deleted(folder)
        else:
            shutil.rmtree(folder)


def _delete_files(folder: Path) -> None:
    shutil.rmtree(folder / runner.FOLDER, onerror=_stop_if_denied)
    with store_lock(folder):  # A process that is waiting for the lock then finds no log to copy.
        for name in (LOG, NEW_LOG, COPY, SETTINGS_ID, WITH_SUBFOLDERS, *error_log.FILES):
            delete(folder / name)
        file_views.remove_all(folder)
        for damaged in folder.glob(f"{DAMAGED}*"):
            shutil.rmtree(damaged, ignore_errors=True)
        (folder / "lock").unlink()


def _stop_if_denied(_call: object, path: str, raised: tuple[object, BaseException, object]) -> None:
    """Ignores other errors: they mean that the file is gone, or that a server is still writing."""
    if isinstance(raised[1], PermissionError):
        raise LintaiError(
            f"You may not delete {path}, so the memory stays. `lintai doctor` has the remedy."
        )
