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
FORMAT = 3
_CHECKOUT = "checkout"


def locate(store: Path, tree: Tree) -> Path:
    """Returns the path of a checkout's index file, which need not exist."""
    folder = store / runner.FOLDER / FOLDER / digest(ascii(tree.root)).hex()
    # The name depends on these settings, so that what was indexed under others is never used.
    rules = FORMAT, __version__, tree.redact_patterns, tree.exclude_paths
    return folder / f"{digest(ascii(rules)).hex()}.db"


def prepare(store: Path, tree: Tree) -> Path:
    """Returns the path of a checkout's index file, and creates an empty file if there is none.

    Creating one deletes the checkout's older indexes, and those of checkouts that are gone.
    """
    path = locate(store, tree)
    folder = path.parent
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
