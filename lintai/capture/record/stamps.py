"""Stamps a record with the state of the checkout: branch, revision and file hashes."""

from __future__ import annotations

import stat
from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from lintai.base import git
from lintai.base.project import Project
from lintai.base.text import one_row
from lintai_events.bodies import Stamp

if TYPE_CHECKING:
    from lintai.capture.redaction.redactor import Redactor

# Larger files are data or build output, and hashing them would eat a hook's budget.
MAX_HASHED_BYTES = 2_000_000
BRANCH_BYTES = 200


def stamp_now(project: Project, paths: Iterable[str], redact: Redactor) -> Stamp:
    branch, revision = git.head(project)
    files = {path: found for path in paths if (found := content_hash(project, path))}
    return Stamp(branch=branch_name(branch, redact), revision=revision, files=files)


def branch_name(branch: str, redact: Redactor) -> str:
    return one_row(redact.name(branch), BRANCH_BYTES)


def content_hash(project: Project, path: str) -> str:
    """Returns a file's hash, or "" unless it is a readable, regular file in the checkout."""
    if Path(path).is_absolute() or ".." in Path(path).parts:
        return ""
    file = project.checkout / path
    return _hash(file, state) if (state := git.signature(file)) else ""


@lru_cache(maxsize=4096)
def _hash(file: Path, _state: object) -> str:
    try:
        found = file.stat()
        if not stat.S_ISREG(found.st_mode) or found.st_size > MAX_HASHED_BYTES:
            return ""
        # Line endings differ between checkouts of the same content.
        return blake2b(file.read_bytes().replace(b"\r\n", b"\n"), digest_size=6).hexdigest()
    except OSError:
        return ""
