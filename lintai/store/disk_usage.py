"""Measures how much disk space a store uses."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from lintai.base import git
from lintai.base.locate import LOG
from lintai.store.project_store import Store
from lintai_projections.generations import runner

# Each part's name in `lintai status`, and the pattern of its top-level files and folders.
_PARTS = {
    "log": f"{LOG}*",
    "indexes": runner.FOLDER,
    "markdown": "*-memory",
    "recordings": "*-sessions",
}


def disk_bytes(store: Store) -> int:
    return sum(disk_parts(store).values())


def disk_parts(store: Store) -> dict[str, int]:
    """Returns the bytes of each part, and of everything else under "other"."""
    parts = dict.fromkeys((*_PARTS, "other"), 0)
    for top in (top for folder in store.places() for top in folder.glob("*")):
        part = next((name for name, pattern in _PARTS.items() if top.match(pattern)), "other")
        sizes = map(git.signature, files_in(top))
        parts[part] += sum(found[1] for found in sizes if found)
    return parts


def files_in(top: Path) -> Iterator[Path]:
    """Yields `top` if it is a file, or else the files below it.

    A purge may delete a folder meanwhile. `os.walk` skips that, where `Path.rglob` would raise.
    """
    below = (Path(folder, name) for folder, _, names in os.walk(top) for name in names)
    return filter(Path.is_file, chain([top], below))
