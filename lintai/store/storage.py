"""Finds which shared log a store uses, if any, and the author name for its memories."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base import git, settings
from lintai.base.errors import LintaiError
from lintai.base.project import Project

if TYPE_CHECKING:
    from lintai_events.shared.shared_log import SharedLog, Storage
    from lintai_events.sqlite.sqlite_log import SqliteLog

# The environment for a temporary store. It overrides the user's `storage` setting.
ONLY_EMBEDDED = {settings.VARIABLES["storage"]: settings.EMBEDDED}
MAX_AUTHOR_CHARS = 80


def find_storage(
    project: Project, node: str, env: Mapping[str, str], of_users: bool
) -> Storage | None:
    """None for the embedded log."""
    url, name = settings.EMBEDDED, ""
    with suppress(LintaiError):  # The switches work even with settings that cannot be read.
        url, name = settings.storage(project.root, settings.store_id(project, node), env)
    if url == settings.EMBEDDED or env.get("LINT_AI_REPLAY"):
        return None
    from lintai_events.shared.shared_log import Storage

    if of_users:
        return Storage(url, f"users:{name or 'default'}")
    return Storage(url, f"project:{name or _remote(project) or node}")


def unsent_notice(shared: SharedLog | None) -> str:
    """Returns a notice to show after a write if events are still queued, or else ""."""
    if not (shared and shared.outbox.count_unsent()):
        return ""
    cause = shared.outbox.last_failure().message
    return f"It is kept here, and goes to the shared log when that answers. {cause}".strip()


def unsent_erasure_notice(local: SqliteLog, shared: SharedLog | None) -> str:
    """Returns the end of a sentence on why a shared log still has forgotten text, or ""."""
    from lintai_events.shared.outbox import owed_erasures

    if not (names := owed_erasures(local)):
        return ""
    if shared and shared.storage.name in names:
        cause = shared.outbox.last_failure().message
        return f"the deletion has not reached the shared log yet. {cause}".strip()
    return f"the shared log {names[0]} is updated when lintai next runs with its storage setting."


def author_of(project: Project) -> str:
    """git's `user.name`, or else the login name."""
    shared = project.shared_git_dir
    return _ask_author(project.checkout, shared and git.signature(shared / "config"))


def _remote(project: Project) -> str:
    remote = git.remote(project)
    # A relative remote such as `../shop` identifies a repository only together with this path.
    return os.path.normpath(project.root / remote) if remote.startswith(".") else remote


@lru_cache(maxsize=16)
def _ask_author(checkout: Path, _state: object) -> str:
    import getpass  # Only a shared log has authors.

    name = git.run(checkout, "config", "user.name")[1]
    with suppress(KeyError, OSError):  # A container's user may have no name.
        name = name or getpass.getuser()
    return "".join(filter(str.isprintable, " ".join(name.split())))[:MAX_AUTHOR_CHARS]
