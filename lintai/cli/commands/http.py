"""`lintai http`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from lintai_projections.heap import ONE_THREAD


def http(
    bind: Annotated[str, typer.Option(metavar="HOST:PORT", help="Where to listen.")] = (
        "127.0.0.1:8080"
    ),
    index: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The store's folder. Default: in your data folder."),
    ] = None,
    server_token: Annotated[
        str | None,
        typer.Option(
            metavar="T",
            help="The token that clients must send. Prefer LINT_AI_SERVER_TOKEN, which `ps` hides.",
        ),
    ] = None,
    allow_unauthenticated: Annotated[
        bool, typer.Option("--allow-unauthenticated", help="Serve other machines without a token.")
    ] = False,
    no_redact: Annotated[bool, typer.Option("--no-redact", help="Do not redact secrets.")] = False,
    workers: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=64, help="Search processes. Default: one per core, up to 4."
        ),
    ] = None,
) -> None:
    """Serve memory for many users over HTTP, to any agent framework.

    Examples:
      lintai http
      lintai http --bind 127.0.0.1:9000 --index ./memory
    """
    os.environ.update(ONE_THREAD)
    from lintai.servers.http.access import access_for
    from lintai.servers.http.server import serve
    from lintai.tenants.tenant_store import default_index

    if server_token is None:
        server_token = os.getenv("LINT_AI_SERVER_TOKEN") or os.getenv("SERVER_TOKEN") or None
    access = access_for(bind, server_token, allow_unauthenticated)
    serve(index or default_index(), access, not no_redact, workers, os.environ)
