"""Replacing a file so that a reader finds its old content or its new, and never a part."""

import os
from pathlib import Path


def replace(path: Path, content: bytes, draft_name: str) -> None:
    """One name will do for a folder's drafts, because writers hold the fold lock.

    Nothing is synced: a projection that a power cut has damaged is made again.
    """
    draft = path.with_name(draft_name)
    draft.unlink(missing_ok=True)  # A link there would aim the write elsewhere.
    draft.write_bytes(content)
    os.replace(draft, path)
