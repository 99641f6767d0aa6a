"""Finds, creates and deletes index files. They are in the store, and are deleted along with it."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from lintai import __version__
from lintai.memory.workspace.tree import Tree, digest
from lintai_projections.generations import runner

FOLDER = "workspace"
# Raise this with any change to the tables, to what is indexed, or to how files are cut or analysed.
FORMAT = 3
# A file of this name, beside each index, holds the path of the index's checkout.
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
        # `parents=True` would bring back a store that has just been deleted.
        for level in (folder.parent.parent, folder.parent, folder):
            level.mkdir(mode=0o700, exist_ok=True)
        (folder / _CHECKOUT).write_bytes(os.fsencode(tree.root))
        for old in folder.glob("*.db*"):
            if old.stem != path.stem:
                old.unlink(missing_ok=True)
        path.touch(0o600)
        for marker in folder.parent.glob(f"*/{_CHECKOUT}"):
            with suppress(OSError):
                if (root := marker.read_bytes()) and not os.path.isdir(root):
                    shutil.rmtree(marker.parent)
    return path


def discard(path: Path) -> None:
    for ending in ("-wal", "-shm", ""):
        Path(f"{path}{ending}").unlink(missing_ok=True)
