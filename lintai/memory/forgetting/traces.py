"""Checks, after a purge, whether any file in the store's folders still holds the text.

A purge rewrites the files that lintai maintains. It must not change or delete a sync tool's
"conflicted copy", a damaged log or a git stash, so those are listed for the user instead.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from subprocess import TimeoutExpired
from typing import TYPE_CHECKING

from msgspec import Struct

from lintai.base import git
from lintai.base.locate import LOG, STORE, holds_log, is_in_repository
from lintai.memory.forgetting.scanning import scan
from lintai.memory.forgetting.selection import Selection, select
from lintai.store.disk_usage import files_in
from lintai.store.project_store import Store
from lintai_projections.generations.runner import FOLDER as PROJECTIONS

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService

# Each sample costs a pass over the files.
MAX_SAMPLES = 50
MAX_NAMED = 10
STASH = "stash@"
NO_TRACE = "No trace of it is left in lintai's files."
_DROP_STASH = " For a stash, pop or drop it, then run `git gc --prune=now`."


class Traces(Struct, frozen=True):
    files: tuple[Path, ...] = ()  # Files that lintai does not maintain and that may hold the text.
    is_clean: bool = False  # Everything was checked, and nothing was found.

    def warning(self) -> str:
        if not self.files:
            return ""
        named = ", ".join(map(str, self.files[:MAX_NAMED]))
        more = f" and {len(self.files) - MAX_NAMED} more" if self.files[MAX_NAMED:] else ""
        is_stashed = any(str(path).startswith(STASH) for path in self.files)
        return (
            f"These files may still hold the text, and lintai does not change them: {named}{more}. "
            "Delete them if you do not need them." + (_DROP_STASH if is_stashed else "")
        )


def find_traces(memory: MemoryService, selection: Selection) -> Traces:
    own = _own_logs(memory.store)
    samples = {_searched(sample) for sample in selection.samples[:MAX_SAMPLES] if sample}
    paths = sorted(own | set(_files(memory.store)))
    held = dict(zip(paths, scan([str(path) for path in paths], samples), strict=True))
    # A sample that is still in the log belongs to another memory, so files may rightly contain it.
    remembered = {sample for path in own for sample in held[path]}
    is_clean = not remembered and len(samples) == len(selection.samples) > 0
    if text := selection.matching:
        others = select(memory, matching=text, all_scopes=True).items
        is_clean = not others and _searched(text) not in remembered
    files = [p for p in paths if p not in own and (_is_a_log(p) or held[p] - remembered)]
    # Indexes are binary, and may hold a short text by chance.
    named = tuple(
        path for path in files if not path.is_relative_to(memory.store.folder / PROJECTIONS)
    )
    stashes = tuple(_stashes(memory.store, samples - remembered))
    return Traces(named + stashes, is_clean and not files and not stashes)


def out_of_reach(store: Store) -> Traces:
    """Returns the other logs and the stashes of memory files, without searching any of them."""
    own = _own_logs(store)
    logs = sorted(path for path in _files(store) if _is_a_log(path) and path not in own)
    return Traces((*logs, *_stashes(store, None)))


def _searched(text: str) -> bytes:
    return text.strip().encode(errors="replace").lower()


def _own_logs(store: Store) -> set[Path]:
    logs = [store.folder / LOG, *([store.copy.path] if store.copy else ())]
    if not holds_log(str(store.project.views)):  # An empty log that a move left behind.
        logs.append(store.project.views / LOG)
    return {Path(f"{log}{side}") for log in logs for side in ("", "-wal", "-shm", "-journal")}


def _files(store: Store) -> Iterator[Path]:
    """Yields the store's files. The Markdown views remain even after `.git` has been deleted."""
    for folder in {store.folder, store.project.views}:
        if not folder.is_symlink():
            yield from files_in(folder)


def _stashes(store: Store, samples: set[bytes] | None) -> Iterator[Path]:
    """Yields the stashes in which `git stash -a` saved the text, or which git cannot search.

    With None for the samples, it yields every stash that has memory files.
    """
    root = store.project.root
    if samples == set() or not is_in_repository(str(root)):
        return
    status, listed = git.run(root, "stash", "list", "--format=%P")
    if status < 0:
        yield Path(f"{STASH}{{0}}:{STORE}")
    for number, parents in enumerate(listed.splitlines()):
        if any(_may_hold(root, untracked, samples) for untracked in parents.split()[2:]):
            yield Path(f"{STASH}{{{number}}}:{STORE}")


def _may_hold(root: Path, commit: str, samples: set[bytes] | None) -> bool:
    try:
        if samples is None:
            done = git.call(root, "ls-tree", commit, "--", STORE)
            return bool(done.returncode or done.stdout)
        # git prints every line and Python searches them, so no secret is in a command line.
        done = git.call(root, "grep", "-ah", "--no-color", "-e", "", commit, "--", STORE)
    except (OSError, TimeoutExpired):
        return True
    text = done.stdout.lower()
    return done.returncode > 1 or any(sample in text for sample in samples)


def _is_a_log(path: Path) -> bool:
    """A log is reported without a search, because a database may split a text across pages."""
    return bool(re.fullmatch(r"(?:log|copy)\b.*\.db\b.*(?<!-shm)", path.name))
