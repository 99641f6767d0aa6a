"""Writes recordings as files: `<provider>-sessions/<id>/manifest.json` and `events.jsonl`.

Those folders may hold other programs' files, so only a file that starts with the name of lintai's
format is overwritten or deleted. New steps are appended; any other change rewrites the file.
Writers hold the fold lock.
"""

import json
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from sqlite3 import Connection

from lintai_events.event import digest
from lintai_events.log import Log
from lintai_projections import atomic
from lintai_projections.files.manifest import HEADER, Json, line, manifest
from lintai_projections.folds import recordings
from lintai_projections.folds.recordings import Recording
from lintai_projections.read_model import ReadModel

MANIFEST, EVENTS = "manifest.json", "events.jsonl"
CHECKPOINT = "recordings"
_DRAFT = ".lintai-draft"
_MARKERS = {
    MANIFEST: b'{\n  "format": "lintai-recording"',
    EVENTS: b'{"type": "header", "format": "lintai-recording"',
    _DRAFT: b"",
}
# Only lower case is allowed, because some file systems ignore case. Windows has reserved names.
_PLAIN_NAME = re.compile(r"(?!(?:con|prn|aux|nul|com\d|lpt\d)\Z)[a-z0-9][a-z0-9_-]{0,79}")


def folder_of(store: Path, recording: Recording) -> Path:
    provider, name = (
        text if _PLAIN_NAME.fullmatch(text) else f"_{digest(text)}"
        for text in (recording.provider, recording.session)
    )
    return store / f"{provider}-sessions" / name


def is_due(read_model: ReadModel) -> bool:
    query = "SELECT 1 FROM recordings WHERE changed > ?"
    return bool(read_model.db.execute(query, (read_model.checkpoint(CHECKPOINT),)).fetchone())


def catch_up(read_model: ReadModel, log: Log, store: Path, deadline: float) -> bool:
    """Writes the recordings that have changed. Returns whether it finished."""
    written = read_model.checkpoint(CHECKPOINT)
    due = recordings.changed_since(read_model.db, written)
    for position, changed in groupby(due, lambda recording: recording.changed):
        for recording in changed:  # One tombstone can change several.
            # After a rebuild, no existing file is trusted.
            write(read_model.db, log, store, recording, rewrite=not written)
        read_model.set_checkpoint(CHECKPOINT, position)
        if time.monotonic() > deadline:
            return not is_due(read_model)
    return True


def sweep(db: Connection, store: Path) -> None:
    """Deletes the files that lintai wrote for recordings that are not in the log."""
    wanted = {folder_of(store, recording) for recording in recordings.every(db)}
    for path in list(generated_files(store)):
        if path.parent not in wanted:
            _remove(path.parent)
        elif path.name == _DRAFT:
            path.unlink()


def remove_all(store: Path) -> None:
    for folder in {path.parent for path in generated_files(store)}:
        _remove(folder)


def write(
    db: Connection, log: Log, store: Path, recording: Recording, rewrite: bool = False
) -> None:
    folder, facts = folder_of(store, recording), manifest(db, log, recording)
    if facts is None or is_foreign(folder):
        _remove(folder)
        return
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    folder.mkdir(mode=0o700, exist_ok=True)
    if not rewrite and (after := _written_up_to(db, folder, recording, facts)):
        with (folder / EVENTS).open("ab") as file:
            file.writelines(_lines(db, log, recording, after))
    else:
        atomic.replace(folder / EVENTS, b"".join(_lines(db, log, recording)), _DRAFT)
    text = _manifest_text(facts, (folder / EVENTS).stat().st_size)
    if _content(folder / MANIFEST) != text:
        atomic.replace(folder / MANIFEST, text, _DRAFT)


def differences(db: Connection, log: Log, store: Path) -> Iterator[str]:
    extra = set(generated_files(store))
    for recording in recordings.every(db):
        folder, facts = folder_of(store, recording), manifest(db, log, recording)
        if facts and not is_foreign(folder):
            lines = b"".join(_lines(db, log, recording))
            for name, text in ((MANIFEST, _manifest_text(facts, len(lines))), (EVENTS, lines)):
                extra.discard(folder / name)
                if _content(folder / name) != text:
                    yield f"recordings: {(folder / name).relative_to(store)} differs"
    for path in sorted(extra):
        yield f"recordings: {path.relative_to(store)} is not in the log"


def is_foreign(folder: Path) -> bool:
    """Returns whether another program's file or link is where a recording's files would."""
    for path in (folder.parent, folder):
        if path.is_symlink() or (path.exists() and not path.is_dir()):
            return True
    files = (folder / MANIFEST, folder / EVENTS)
    return any(os.path.lexists(path) and not _is_generated(path) for path in files)


def generated_files(store: Path) -> Iterator[Path]:
    return filter(_is_generated, store.glob("*-sessions/*/*"))


def _is_generated(path: Path) -> bool:
    """Returns whether lintai wrote the file.

    A file that ends within the marker counts too: a crash can leave one, and it has no content.
    """
    is_linked = any(part.is_symlink() for part in (path, path.parent, path.parent.parent))
    if path.name not in _MARKERS or is_linked or not path.is_file():
        return False
    marker = _MARKERS[path.name]
    with path.open("rb") as file:
        return marker.startswith(file.read(len(marker)))


def _written_up_to(db: Connection, folder: Path, recording: Recording, facts: Json) -> int:
    """Returns the position of the file's last step, or 0 if it does not match its manifest."""
    with suppress(OSError, ValueError, LookupError, TypeError, OverflowError):
        old = json.loads(_content(folder / MANIFEST))
        is_intact = old["events_bytes"] == (folder / EVENTS).stat().st_size
        if is_intact and old["erased_events"] == facts["erased_events"]:
            query = """SELECT position FROM recorded_steps WHERE recording = ?
                       AND type IS NOT NULL ORDER BY position LIMIT 1 OFFSET ?"""
            return int(db.execute(query, (recording.number, int(old["events"]) - 1)).fetchone()[0])
    return 0


def _lines(db: Connection, log: Log, recording: Recording, after: int = 0) -> Iterator[bytes]:
    if not after:
        yield _row({"type": "header"} | HEADER | {"session_id": recording.session})
    for _, step in recordings.events(db, log, recording, after=after):
        yield _row(line(step))


def _row(value: Json) -> bytes:
    return f"{json.dumps(value, ensure_ascii=False)}\n".encode()


def _manifest_text(facts: Json, size: int) -> bytes:
    return f"{json.dumps(facts | {'events_bytes': size}, indent=2)}\n".encode()


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _remove(folder: Path) -> None:
    if files := [path for name in _MARKERS if _is_generated(path := folder / name)]:
        for path in files:
            path.unlink()
        with suppress(OSError):  # They stay if they contain other programs' files.
            folder.rmdir()
            folder.parent.rmdir()
