"""`lintai statusline`."""

import json
import os
import select
import sys
import time
from contextlib import suppress
from pathlib import Path

from lintai.cli.opening import open_memory
from lintai.cli.options import OptionalProject, Provider, SettingsFile
from lintai.clients import DEFAULT_PROVIDER, adapter_for
from lintai.memory.error_reporting import USER_ERRORS
from lintai.setup.client import hook_status
from lintai.store import error_log

# An error stays in the status line this long, and in `lintai status` for a day.
FAULT_SECONDS = 600
STDIN_SECONDS = 0.2


def statusline(
    project: OptionalProject = None,
    provider: Provider = DEFAULT_PROVIDER,
    settings_file: SettingsFile = None,
) -> None:
    """Print the switches on one line, for the client's status bar. Both show OFF if no hook runs.

    Examples:
      lintai statusline
    """
    try:
        folder = adapter_for(provider).status_folder(_client_status())
        memory = open_memory(provider, project or Path(folder if os.path.isdir(folder) else "."))
        line = hook_status(memory, settings_file)["status_line"]
        recent = error_log.recent(memory.store.folder)
        if recent and recent[-1]["time"] > time.time() - FAULT_SECONDS:
            line += " | fault: see `lintai status`"
    except (*USER_ERRORS, OSError):
        line = "Lint-AI:ERROR | see `lintai status`"
    print(line)


def _client_status() -> dict[str, object]:
    """Returns the JSON that the client pipes in, or nothing for a terminal or an idle pipe."""
    with suppress(OSError, ValueError, AttributeError):
        if not sys.stdin.isatty() and select.select([sys.stdin], [], [], STDIN_SECONDS)[0]:
            status = json.loads(os.read(0, 1 << 20))
            return status if isinstance(status, dict) else {}
    return {}
