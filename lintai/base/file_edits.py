"""A planned change to one file: shown as a diff, or backed up and written atomically."""

import difflib
import errno
import os
import stat
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lintai.base.errors import LintaiError
from lintai.base.user_folders import user_folder
from lintai_events.event import digest
from lintai_projections import atomic

BACKUPS_KEPT = 5


class Edit(NamedTuple):
    """A change to one file. `before` or `after` is None if the file does not exist then."""

    path: Path
    before: bytes | None
    after: bytes | None
    private: bool = False  # A new file is readable by its owner only.
    # The old and new text to show in the diff, if the whole file may have other programs' secrets.
    excerpts: tuple[str, str] | None = None
    # The old content has a password. It is not backed up, and earlier backups are deleted.
    has_password: bool = False

    @property
    def changes(self) -> bool:
        return self.before != self.after

    def diff(self) -> str:
        sides = self.before, self.after
        texts = self.excerpts or [(data or b"").decode(errors="replace") for data in sides]
        old, new = (text.splitlines() for text in texts)
        names = [os.devnull if data is None else str(self.path) for data in sides]
        context = len(old) if self.excerpts else 0
        rows = difflib.unified_diff(old, new, names[0], names[1], n=context, lineterm="")
        return "\n".join(rows)


def distinct(*paths: Path) -> list[Path]:
    """Returns one path for each file, where links make several paths lead to the same file."""
    return list({os.path.realpath(path): path for path in paths}.values())


def read_bytes(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise LintaiError(f"Cannot read {path}: {error.strerror}. Nothing was changed.") from error


def check(edits: Sequence[Edit]) -> None:
    """Raises any error that would predictably stop `apply` halfway."""
    for edit in edits:
        if read_bytes(edit.path) != edit.before:
            raise LintaiError(f"{edit.path} just changed, so nothing was written. Try again.")
        _check_writable(edit.path.resolve())
        if edit.before is not None:
            _check_writable(_backup_folder(edit.path) / "next.bak")


def apply(edits: Sequence[Edit]) -> list[Path | None]:
    """Checks, backs up and writes the files. Returns each edit's backup, if one was made."""
    check(edits)
    saved = [_back_up(edit) for edit in edits]
    for edit in edits:
        if edit.after is None:
            edit.path.unlink()
        else:  # If the path is a link, write to its target and keep the link.
            _write(edit.path.resolve(), edit.after, edit.private)
    return saved


def state_folder() -> Path:
    return user_folder("state")


def backups(path: Path) -> list[Path]:
    """Returns the file's backups, newest first."""
    return sorted(_backup_folder(path).glob("*.bak"), reverse=True)


def _check_writable(target: Path) -> None:
    folder = next(parent for parent in target.parents if parent.exists())
    for path in (folder, target) if target.exists() else (folder,):
        # Check the mode too, because root can write a file that its owner made read-only.
        if not os.access(path, os.W_OK) or not path.stat().st_mode & 0o222:
            what = path if path == target else f"Cannot write {target}: {path}"
            raise LintaiError(f"{what} is read-only. Make it writable; nothing was changed.")


def _backup_folder(path: Path) -> Path:
    """Backups go to the state folder. Beside the file, they would show up in a repository."""
    name = f"{path.name.lstrip('.')}-{digest(str(path.absolute()), size=4)}"
    return state_folder() / "backups" / name


def _back_up(edit: Edit) -> Path | None:
    path, content = edit.path, edit.before
    if edit.has_password:
        for old in backups(path):
            old.unlink()
    if content is None or edit.has_password:
        return None
    backup = _backup_folder(path) / f"{time.time_ns()}.bak"
    _write(backup, content, private=True)
    for old in backups(path)[BACKUPS_KEPT:-1]:  # The oldest predates lintai's changes, and stays.
        old.unlink()
    return backup


def _write(target: Path, content: bytes, private: bool) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o600 if private or target.exists() else 0o666
    try:
        with atomic.replacing(target, mode=mode, sync=True) as draft:
            draft.write(content)
            if target.exists():
                found = target.stat()
                os.fchmod(draft.fileno(), stat.S_IMODE(found.st_mode))
                with suppress(PermissionError):
                    os.fchown(draft.fileno(), found.st_uid, found.st_gid)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        # A file that is bind-mounted, as into a container, cannot be replaced. Write it in place.
        with target.open("r+b") as file:
            file.write(content)
            file.truncate()
            os.fsync(file.fileno())


class Plan(NamedTuple):
    edits: list[Edit]
    notes: list[str]
    folders: tuple[Path, ...] = ()  # Removed afterwards, in this order, if they are empty.
