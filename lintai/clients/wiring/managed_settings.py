"""Reads the settings that an administrator has placed on the machine. They are never changed."""

import getpass
import plistlib
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from xml.parsers.expat import ExpatError

from lintai.base.errors import LintaiError

ROOT = Path("/")
IS_MACOS = sys.platform == "darwin"
REMEDY = "Ask whoever manages this machine to allow lintai's hooks."


class Managed(NamedTuple):
    path: Path
    data: dict[str, Any]


def folder(linux: str, macos: str) -> Path:
    return ROOT / (f"Library/Application Support/{macos}" if IS_MACOS else f"etc/{linux}")


def read(parse: Callable[[Path], object], *paths: Path) -> Iterator[Managed]:
    """Parses each file, and skips a missing, empty or broken one. The client reports that."""
    for path in paths:
        with suppress(LintaiError, OSError, ValueError, ExpatError):
            if (data := parse(path)) and isinstance(data, dict):
                yield Managed(path, data)


def preferences(domain: str) -> list[Managed]:
    """Returns what a macOS device profile sets: first for the machine, then for the user."""
    if not IS_MACOS:
        return []
    top = ROOT / "Library/Managed Preferences"
    paths = (each / f"{domain}.plist" for each in (top, top / getpass.getuser()))
    return list(read(lambda path: plistlib.loads(path.read_bytes()), *paths))
