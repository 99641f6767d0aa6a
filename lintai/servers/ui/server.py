"""Listens on loopback, opens the browser, and shuts down."""

import logging
import socket
import sys
import webbrowser
from collections.abc import Callable
from threading import Thread

import anyio
from anyio import to_thread

from lintai.runtime.task_group import running
from lintai.servers import serving
from lintai.servers.ui.guard import Guard, new_token
from lintai.servers.ui.routes import application
from lintai.servers.ui.site import Site

HOST = "127.0.0.1"
DRAIN_SECONDS = 5
# A page releases the interpreter's lock at every row, so other threads must return it quickly.
SWITCH_SECONDS = 0.0002
FINISHING = "lintai: Finishing cleanup. Ctrl-C leaves it to the next command."


def listen(port: int) -> socket.socket:
    return serving.listen(HOST, port, "Leave out --port to take a free one.")


def serve(site: Site, listener: socket.socket, opens: bool, ready: Callable[[str], None]) -> None:
    """Serves until a signal arrives. `ready` is called with the address."""
    logging.basicConfig(format="lintai: %(message)s", level=logging.ERROR)
    sys.setswitchinterval(SWITCH_SECONDS)
    origin, ticket = serving.origin(HOST, listener), new_token() if opens else ""

    def show() -> None:
        ready(f"{origin}/{site.token}/")
        if opens:  # Some browsers return only when they are closed.
            Thread(target=webbrowser.open, args=[f"{origin}/{ticket}"], daemon=True).start()

    async def run() -> None:
        async with running() as runtime:
            site.start(runtime)
            try:
                app = Guard(application(site), site.token, ticket)
                await serving.serve(app, listener, show, timeout_graceful_shutdown=DRAIN_SECONDS)
                if site.cleanup.maintainer.is_pending:
                    print(FINISHING, file=sys.stderr)
            finally:
                with anyio.CancelScope(shield=True):
                    await to_thread.run_sync(site.close)

    anyio.run(run)
