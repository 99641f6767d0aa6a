"""What `lintai http` and `lintai ui` share: listening on a port, and serving until a signal."""

import gc
import signal
import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from lintai.base.errors import LintaiError
from lintai.base.processes import ending_signals
from lintai.servers.header_limits import LimitedProtocol


def listen(host: str, port: int, remedy: str) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while attempting")[0]
        raise LintaiError(f"Cannot listen on {_address(host, port)}: {cause}. {remedy}") from error
    # Connections inherit it. asyncio sets it only on sockets that it made itself.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def origin(host: str, listener: socket.socket) -> str:
    return f"http://{_address(host, listener.getsockname()[1])}"


async def serve(
    app: ASGIApp, listener: socket.socket, ready: Callable[[], None], **options: Any
) -> None:
    """Serves until a signal arrives and open requests finish. `options` are passed to uvicorn."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        http=LimitedProtocol,
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        **options,
    )
    config.load()
    server, stops = uvicorn.Server(config), ending_signals()
    # uvicorn raises the signal again after draining, which would end the process before the purge.
    for stop in stops:
        signal.signal(stop, server.handle_exit)
    gc.freeze()
    ready()
    await server.serve([listener])
    # A second signal ends the process at once. An interrupted purge finishes at the next start.
    for stop in stops:
        signal.signal(stop, signal.SIG_DFL)


def _address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
