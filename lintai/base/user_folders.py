"""lintai's folders in the user's home: for settings, data and state."""

import os
import sys
from pathlib import Path
from typing import Literal

_ON_LINUX = {"config": ".config", "data": ".local/share", "state": ".local/state"}


def user_folder(kind: Literal["config", "data", "state"]) -> Path:
    """Returns what platformdirs does. Importing that takes a cold hook as long as its own work.

    So the plain case on Linux is answered here, and all others by the library.
    """
    base = os.environ.get(f"XDG_{kind.upper()}_HOME")
    base = base or os.path.join(os.environ.get("HOME", ""), _ON_LINUX[kind])
    if sys.platform == "linux" and os.path.isabs(base) and base == base.strip():
        return Path(base, "lintai")
    import platformdirs

    return Path(getattr(platformdirs, f"user_{kind}_dir")("lintai", appauthor=False))
