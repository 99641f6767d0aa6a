"""Replaces a damaged or deleted log with its backup copy."""

from __future__ import annotations

from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from lintai.base.errors import LintaiError
from lintai.base.locate import LOG
from lintai.store.log_copy import open_copy, store_lock
from lintai.store.log_files import new_log, set_aside
from lintai_events.log import LogDamaged
from lintai_events.sqlite.sqlite_log import SALVAGE, SqliteLog

if TYPE_CHECKING:
    from lintai.store.project_store import Store

_HOW = "To merge an export, name it or pipe it in."
_NO_COPY = f"Nothing was restored: this project has no copy of its log. {_HOW}"
_NOTHING_LOST = f"Nothing was restored: the store has all that its copy has. {_HOW}"


class Recovered(Struct):
    events: int = 0
    damaged: Path | None = None  # Where a damaged log was put.


def recover(store: Store, dry_run: bool = False) -> Recovered:
    """Rebuilds the log from its copy. The copy loses nothing, so a rerun after a kill is safe."""
    store.check_trust()
    copy, path, damage = store.copy, store.folder / LOG, _damage(store)
    if not copy or not copy.path.exists():
        raise LintaiError(f"{damage.finding} It has no copy. {SALVAGE}" if damage else _NO_COPY)
    if not damage:
        raise LintaiError(_NOTHING_LOST)
    store.close()
    with store_lock(store.folder):
        with open_copy(copy.path) as saved:
            saved.verify()
        if path.exists() and path.stat().st_size and not dry_run:
            # First save to the copy whatever the damaged log can still provide.
            with suppress(LogDamaged), closing(SqliteLog(path)) as log:
                copy.follow_under_lock(log)
        with open_copy(copy.path) as saved:
            report = Recovered(saved.head())
            if not dry_run:
                with new_log(store.folder) as draft:
                    saved.ask("VACUUM INTO ?", str(draft))
                    report.damaged = set_aside(path, store.folder) if path.exists() else None
    return report


def _damage(store: Store) -> LogDamaged | None:
    try:
        if store.exists():
            store.local_log.verify()
    except LogDamaged as error:
        return error
    return None
