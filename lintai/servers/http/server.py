"""Serves the API until a signal stops it."""

import logging
import os
import sys
import threading
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from lintai.servers import serving
from lintai.servers.http.access import Access
from lintai.servers.http.routes import Api
from lintai.tenants.engine import Engine
from lintai.tenants.tenant_store import open_store
from lintai_projections.heap import map_large_blocks

DRAIN_SECONDS = 60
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
    with (
        serving.listen(access.host, access.port, "Change --bind.") as listener,
        closing(Engine(open_store(index, online=False), env, redact)) as engine,
    ):

        def ready() -> None:
            url = serving.origin(access.host, listener)
            print(f"lintai: Serving {index} at {url}", file=sys.stderr, flush=True)
            if engine.storage:
                print(f"lintai: The log is {engine.storage}", file=sys.stderr, flush=True)

        serving.run(
            Api(engine, access, workers or min(os.cpu_count() or 1, MAX_WORKERS)).app(),
            listener,
            ready,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
