"""Projections for a store that cannot be written, as in an agent's sandbox.

SQLite and tantivy write lock files even to read, and new events have to be folded somewhere. So the
live projections are copied to a private temporary folder, which is deleted when they are closed.
"""

import shutil
import weakref
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from lintai_events.log import Log
from lintai_projections.generations.folders import CURRENT, Folders
from lintai_projections.generations.runner import FOLDER, ProjectionRunner
from lintai_projections.read_model import ROWS


class ScratchProjections(ProjectionRunner):
    def __init__(self, store: Path, log: Log) -> None:
        scratch = Path(mkdtemp(prefix="lintai-reading-"))
        self._remove = weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        super().__init__(scratch, log)
        # If another process changes them during the copy, the log is folded from its start instead.
        with suppress(OSError):
            if live := Folders(store / FOLDER).named():
                before, copy = _state(live), self.folders.root / live.name
                shutil.copytree(live, copy, ignore=shutil.ignore_patterns("*-shm"))
                for path in (copy, *copy.rglob("*")):
                    path.chmod(0o700)
                if _state(live) == before:
                    self.folders.point(CURRENT, copy)

    def discard(self) -> None:
        super().discard()
        self._remove()


def _state(folder: Path) -> list[int]:
    return [path.stat().st_mtime_ns for path in (folder / ROWS, *folder.glob(f"{ROWS}-wal"))]
