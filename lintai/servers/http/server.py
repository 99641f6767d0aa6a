"""Serves the API until a signal stops it."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import anyio
from anyio import to_thread

from lintai.base.locate import LOG
from lintai.runtime.task_group import running
from lintai.servers import serving
from lintai.servers.http.access import Access
from lintai.servers.http.routes import Api
from lintai.servers.http.search_pool import SearchPool
from lintai.store.project_store import Store
from lintai.tenants.engine import Engine
from lintai.tenants.tenant_store import open_store
from lintai_events.aio import AsyncLogReader
from lintai_projections.heap import map_large_blocks

DRAIN_SECONDS = 60
# How often an idle server looks for events that other processes have appended.
POLL_SECONDS = 2.0
# The cap on the default number of workers. With more, the one HTTP process is the bottleneck.
MAX_WORKERS = 4
# This is longer than the idle timeouts of proxies and client pools, so that they close first.
KEEP_ALIVE_SECONDS = 75
# A busy thread releases the interpreter's lock this soon, instead of after Python's default 5 ms.
SWITCH_SECONDS = 0.001
# A limit on memory counts each thread's whole stack, which is 8 MB by default.
STACK_BYTES = 3 << 20


def serve(
    index: Path, access: Access, redact: bool, workers: int | None, env: Mapping[str, str]
) -> None:
    logging.basicConfig(format="lintai: %(message)s")
    sys.setswitchinterval(SWITCH_SECONDS)
    map_large_blocks()
    threading.stack_size(STACK_BYTES)
    size = (workers or min(os.cpu_count() or 1, MAX_WORKERS)) - 1

    async def run(listener: socket.socket, store: Store) -> None:
        def ready() -> None:
            url = serving.origin(access.host, listener)
            print(f"lintai: Serving {index} at {url}", file=sys.stderr, flush=True)
            if engine.storage:
                print(f"lintai: The log is {engine.storage}", file=sys.stderr, flush=True)

        async with AsyncLogReader(lambda: store.folder / LOG) as log, running() as runtime:
            engine = await to_thread.run_sync(Engine, runtime, store, env, redact)
            try:
                runtime.start(partial(_wake_at_new_events, engine, log))
                await serving.serve(
                    Api(engine, access, SearchPool(runtime, engine, log, size)).app(),
                    listener,
                    ready,
                    timeout_keep_alive=KEEP_ALIVE_SECONDS,
                    timeout_graceful_shutdown=DRAIN_SECONDS,
                )
            finally:
                with anyio.CancelScope(shield=True):
                    await to_thread.run_sync(engine.close)

    with serving.listen(access.host, access.port, "Change --bind.") as listener:
        anyio.run(run, listener, open_store(index, online=False))


async def _wake_at_new_events(engine: Engine, log: AsyncLogReader) -> None:
    head = 0
    while True:
        head = await log.tail(head, POLL_SECONDS)
        engine.wake()
