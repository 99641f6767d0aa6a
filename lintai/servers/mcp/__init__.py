"""The MCP server on standard input and output. It also answers the project's hooks.

`serve` starts the runtime with the hook listener (`hook_listener.py`), and then runs the MCP SDK in
it (`stdio.py`). Tool calls run one at a time on a thread. `calls.py` lists all tools and dispatches
each call, so read it first. A tool is an input model and a function on `MemoryService` (`tool.py`).
"""

from __future__ import annotations

import gc
import os
import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio
from anyio import to_thread

from lintai.base.project import Project
from lintai.runtime.maintainer import Maintainer
from lintai.runtime.task_group import running
from lintai.servers.mcp.hook_listener import Listener
from lintai_projections.heap import ONE_THREAD, keep_caches_small, map_large_blocks

if TYPE_CHECKING:
    from lintai.store.project_store import Store

# A busy thread releases the interpreter's lock this soon, so that a hook is greeted in time.
SWITCH_SECONDS = 0.0005


def serve(project: Project, provider: str, env: Mapping[str, str]) -> None:
    """Runs until the client closes stdin or sends a signal; then ends the process."""
    os.environ.update(ONE_THREAD)
    sys.setswitchinterval(SWITCH_SECONDS)
    keep_caches_small()
    map_large_blocks()
    anyio.run(_serve, project, provider, env)


async def _serve(project: Project, provider: str, env: Mapping[str, str]) -> None:
    async def after_maintenance() -> None:
        if not maintainer.problem:
            listener.resume_after_worker()

    def after_tool_call(store: Store) -> None:
        """Starts any purge here, because another window's server may be the one that listens."""
        from lintai.memory.forgetting import is_pending

        with suppress(Exception):  # The call itself has reported what is wrong with the store.
            if is_pending(store):
                maintainer.request(store)
        listener.news.set()

    def leave(*_: object) -> None:
        # Every write is atomic and every fold resumable, so nothing has to be waited for.
        listener.socket.unlink()
        maintainer.finish_purge_after_exit()
        os._exit(0)

    async with running() as runtime:
        maintainer = Maintainer(env, after_maintenance)
        listener = Listener(runtime, maintainer, project, provider, env)
        for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(stop, leave)
        runtime.start(maintainer.run)
        runtime.start(listener.run)
        try:
            await to_thread.run_sync(_load_sdk)  # Hooks are answered meanwhile.
            from lintai.servers.mcp import calls, stdio

            await stdio.serve(calls.Calls(project, provider, env, after_tool_call))
        except* BrokenPipeError:
            pass  # The client has gone.
        finally:
            listener.socket.unlink()
        leave()


def _load_sdk() -> None:
    gc.disable()  # Collecting during imports only costs time.
    from pydantic import BaseModel

    # The SDK defines hundreds of models and uses few. Building each at its first use saves 6 MB.
    BaseModel.model_config["defer_build"] = True
    import lintai.servers.mcp.stdio  # noqa: F401

    gc.freeze()
    gc.enable()
