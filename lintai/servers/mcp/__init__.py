"""The MCP server on standard input and output. It also answers the project's hooks.

`serve` starts the hook listener, then runs the MCP SDK (`stdio.py`). Tool calls run one at a time
on a worker thread. `calls.py` lists all tools and dispatches each call, so read it first. A tool is
an input model and a function on `MemoryService` (`tool.py`).
"""

import gc
import os
import signal
from collections.abc import Mapping

from lintai.base.project import Project
from lintai.hooks.warm import Listener
from lintai_projections.heap import ONE_THREAD, keep_caches_small


def serve(project: Project, provider: str, env: Mapping[str, str]) -> None:
    """Runs until the client closes stdin or sends a signal; then ends the process."""
    os.environ.update(ONE_THREAD)
    keep_caches_small()
    listener = Listener(project, provider, env)

    def leave(*_: object) -> None:
        # Every write is atomic and every fold resumable, so nothing has to be waited for.
        listener.unlink()
        os._exit(0)

    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, leave)
    listener.start()  # This comes before importing the SDK, which takes a second.
    gc.disable()
    from lintai.servers.mcp.stdio import run

    gc.freeze()
    gc.enable()
    try:
        run(project, provider, env)
    except* BrokenPipeError:
        pass  # The client has gone.
    finally:
        listener.unlink()
    leave()
