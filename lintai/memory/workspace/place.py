"""Where a checkout's index is kept: in the store, in a folder that a purge removes."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from lintai import __version__
from lintai.memory.workspace.tree import Tree, digest
from lintai_projections.runtime import runner

FOLDER = "workspace"
# Raise it with any change to what is indexed, or to how a file is cut or analysed.
FORMAT = 2
_CHECKOUT = "checkout"


def prepare(store: Path, tree: Tree) -> Path:
    """The index file, which may be empty. Making one clears away those that are of no more use."""
    folder = store / runner.FOLDER / FOLDER / digest(ascii(tree.root)).hex()
    # What was indexed under other rules of redaction must not stay.
    rules = FORMAT, __version__, tree.redact_patterns, tree.exclude_paths
    path = folder / f"{digest(ascii(rules)).hex()}.db"
    if not path.exists():
        for level in (folder.parent.parent, folder.parent, folder):  # But never the store itself.
            level.mkdir(mode=0o700, exist_ok=True)
        (folder / _CHECKOUT).write_bytes(os.fsencode(tree.root))
        for old in folder.glob("*.db*"):
            if old.stem != path.stem:
                old.unlink(missing_ok=True)
        path.touch(0o600)
        for note in folder.parent.glob(f"*/{_CHECKOUT}"):
            with suppress(OSError):
                if (root := note.read_bytes()) and not os.path.isdir(root):
                    shutil.rmtree(note.parent)
    return path


def discard(path: Path) -> None:
    for ending in ("-wal", "-shm", ""):
        Path(f"{path}{ending}").unlink(missing_ok=True)
