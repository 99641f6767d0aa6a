"""The command and options that run a lintai module as a child process."""

import os
import sys
from typing import Any


def command(module: str, *arguments: str) -> list[str]:
    return [sys.executable, "-P", "-m", module, *arguments]


def options() -> dict[str, Any]:
    """Gives the child this process's import path, and a process group of its own.

    Ctrl-C then reaches only the parent, which can finish its requests first.
    """
    path = os.pathsep.join(map(os.path.abspath, sys.path))
    return {"env": os.environ | {"PYTHONPATH": path}, "process_group": 0}
