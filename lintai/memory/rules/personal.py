"""The user's personal log, whose rules apply in all of their projects."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from lintai.base.user_folders import user_folder
from lintai_events.erasure import Forgotten
from lintai_events.event import PROJECT_SCOPE, Draft, tombstone
from lintai_events.sqlite.sqlite_log import SqliteLog
from lintai_projections.folds import rules
from lintai_projections.folds.rules import Rule

SCOPE = PROJECT_SCOPE  # The personal log has only this scope.
_REMEDY = "Move it away, and add your personal rules again."


def path() -> Path:
    return user_folder("data") / "personal" / "rules.db"


def read() -> list[Rule]:
    if not path().exists():
        return []
    with closing(SqliteLog(path(), remedy=_REMEDY)) as log:
        return [replace(rule, is_personal=True) for rule in rules.read(log, SCOPE).rules]


def append(drafts: Sequence[Draft]) -> None:
    path().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with closing(SqliteLog(path(), remedy=_REMEDY)) as log:
        log.append(drafts)


def erase(id: str) -> None:
    """Erases a personal rule's text at once, because `lintai forget` only works on projects."""
    with closing(SqliteLog(path(), remedy=_REMEDY)) as log:
        log.append([tombstone(Forgotten(), SCOPE, id)])
        log.compact()
