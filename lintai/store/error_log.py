"""Faults that a hook swallowed, kept beside the log because the log may be what failed."""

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
    fault = {"time": int(time.time()), "where": where, "message": message[:MAX_MESSAGE_CHARS]}
    try:
        if store.is_symlink() or current.is_symlink() or not (store / LOG).exists():
            return
        with current.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps(fault))  # The row before may have been cut short.
            full = file.tell() > MAX_FILE_BYTES
        if full:
            os.replace(current, old)
    except OSError:
        with suppress(OSError):
            mark = outside(store, _UNWRITTEN_MARK)
            mark.parent.mkdir(mode=0o700, exist_ok=True)
            mark.touch(0o600)


def outside(store: Path, name: str) -> Path:
    """Where an empty file can tell of a store that takes no writes: beside the hooks' socket."""
    path = Path(f"{socket_path(str(store.parent))}.{name}")
    if os.path.lexists(path.parent) and not is_private(str(path.parent)):
        raise PermissionError(f"{path.parent} is not private to this user")
    return path


def erase_messages(store: Path, until_ms: int) -> None:
    """A message may name a path or a value that is being forgotten. That it failed stays known."""
    now = time.time()  # One that is later was written before the clock was set back.
    kept = [
        fault if until_ms / 1000 < fault["time"] <= now else fault | {"message": ERASED}
        for fault in _written(store)
    ]
    for name in FILES:
        (store / name).unlink(missing_ok=True)
    if kept:
        (store / FILES[0]).write_text("\n".join(map(json.dumps, kept)), encoding="utf-8")


def recent(store: Path) -> list[dict[str, Any]]:
    """The last day's faults, oldest first."""
    found = _written(store)
    with suppress(OSError):
        if (at := outside(store, _UNWRITTEN_MARK).stat().st_mtime) > time.time() - RECENT_SECONDS:
            found.append({"time": int(at), "where": "store", "message": UNWRITTEN})
    return sorted(found, key=lambda fault: fault["time"])


def _written(store: Path) -> list[dict[str, Any]]:
    found = []
    for name in reversed(FILES):
        with suppress(OSError):
            for row in (store / name).read_bytes().splitlines():
                with suppress(ValueError, TypeError, KeyError):  # A row that a kill cut short.
                    fault = json.loads(row)
                    if fault["time"] > time.time() - RECENT_SECONDS:
                        found.append({key: fault[key] for key in ("time", "where", "message")})
    return found
