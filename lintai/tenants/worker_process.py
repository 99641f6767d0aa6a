"""Running a module of ours as a process."""

import os
import sys
from typing import Any


def command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def options() -> dict[str, Any]:
    """It imports what this process does, and Ctrl-C reaches only this one, which then drains."""
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return {"env": os.environ | {"PYTHONPATH": path}, "process_group": 0}
