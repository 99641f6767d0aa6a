"""Records the errors that hooks hide from the agent.

They go to a file beside the event log, because the event log may be what failed.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from lintai.base.locate import LOG, is_private, socket_path

FILES = ("faults.jsonl", "faults.old.jsonl")
MAX_FILE_BYTES = 64_000
MAX_MESSAGE_CHARS = 500
RECENT_SECONDS = 24 * 3600
ERASED = "(its message was erased by a purge)"
UNWRITTEN = "A fault could not be written down. Check the store's permissions and the free space."
_UNWRITTEN_MARK = "unwritten"


def record(store: Path, where: str, message: str) -> None:
    """`message` must be redacted already. Never raises, and never creates a store."""
    current, old = (store / name for name in FILES)
    entry = {"time": int(time.time()), "where": where, "message": message[:MAX_MESSAGE_CHARS]}
    try:
        if store.is_symlink() or current.is_symlink() or not (store / LOG).exists():
            return
        with current.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(entry))  # The row before may have been cut short.
            full = file.tell() > MAX_FILE_BYTES
        if full:
            os.replace(current, old)
    except OSError:
        with suppress(OSError):
            mark = outside(store, _UNWRITTEN_MARK)
            mark.parent.mkdir(mode=0o700, exist_ok=True)
            mark.touch(0o600)


def outside(store: Path, name: str) -> Path:
    """Returns the path of a marker file beside the hook socket, for a store that is unwritable."""
    path = Path(f"{socket_path(str(store.parent))}.{name}")
    if os.path.lexists(path.parent) and not is_private(str(path.parent)):
        raise PermissionError(f"{path.parent} is not private to this user")
    return path


def erase_messages(store: Path, until_ms: int) -> None:
    """Erases the messages up to a time, since they may quote forgotten text. The entries stay."""
    now = time.time()  # An entry from the future was written before the clock was set back.
    kept = [
        entry if until_ms / 1000 < entry["time"] <= now else entry | {"message": ERASED}
        for entry in _read_recent(store)
    ]
    for name in FILES:
        (store / name).unlink(missing_ok=True)
    if kept:
        (store / FILES[0]).write_text("\n".join(map(json.dumps, kept)), encoding="utf-8")


def recent(store: Path) -> list[dict[str, Any]]:
    """Returns the errors of the last 24 hours, oldest first."""
    found = _read_recent(store)
    with suppress(OSError):
        if (at := outside(store, _UNWRITTEN_MARK).stat().st_mtime) > time.time() - RECENT_SECONDS:
            found.append({"time": int(at), "where": "store", "message": UNWRITTEN})
    return sorted(found, key=lambda entry: entry["time"])


def _read_recent(store: Path) -> list[dict[str, Any]]:
    found = []
    for name in reversed(FILES):
        with suppress(OSError):
            for row in (store / name).read_bytes().splitlines():
                with suppress(ValueError, TypeError, KeyError):  # A row that a kill cut short.
                    entry = json.loads(row)
                    if entry["time"] > time.time() - RECENT_SECONDS:
                        found.append({key: entry[key] for key in ("time", "where", "message")})
    return found
