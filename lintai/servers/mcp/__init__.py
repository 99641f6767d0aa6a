"""The MCP server on stdio, which also answers the project's hooks."""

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
    listener.start()  # Before the SDK, whose import takes a second.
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
