"""Replaces a file atomically: a reader sees the old content or the new, and never a part."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(
    path: Path, draft_name: str = "", *, mode: int = 0o666, sync: bool = False
) -> Iterator[BinaryIO]:
    """Yields a new file beside `path`, and renames it to `path` if the block succeeds.

    The draft's name is random by default, so concurrent writers do not collide. A caller that holds
    a lock should pass a fixed `draft_name`: the next write then removes a draft that a killed
    process left, which may contain forgotten text. The umask applies to `mode`. With `sync`, the
    content is on disk before the rename.
    """
    draft = path.with_name(draft_name or f".lintai-{os.urandom(6).hex()}")
    draft.unlink(missing_ok=True)
    try:
        # Exclusive creation never follows a symbolic link.
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            if sync:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def replace(path: Path, content: bytes, draft_name: str = "") -> None:
    """Writes without syncing, for a file that is written again if a power cut damages it."""
    with replacing(path, draft_name) as file:
        file.write(content)
