"""The HTTP API's routes, with limits on the number and size of requests in flight."""

import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from functools import partial

import anyio
import msgspec
from anyio import to_thread
from prometheus_client.exposition import choose_encoder
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from lintai import __version__
from lintai.base.errors import MemoryUnavailable, Refused
from lintai.runtime.wakeups import result_of
from lintai.servers.http import openapi
from lintai.servers.http.access import Access
from lintai.servers.http.metrics import Metrics
from lintai.servers.http.search_pool import SearchPool
from lintai.servers.http.search_worker import SEARCHES
from lintai.tenants.checking import too_large
from lintai.tenants.engine import Engine
from lintai.tenants.schemas import MAX_BODY_BYTES, OPERATIONS, Problem

Handler = Callable[[Request], Awaitable[Response]]

MAX_IN_FLIGHT = 256
MAX_BYTES_IN_FLIGHT = 3 * MAX_BODY_BYTES
# Parsing and storing takes many times a body's size, so larger bodies are handled one at a time.
LARGE_BYTES = 256 << 10
BODY_SECONDS = 30
# A larger body is validated and redacted on a thread, or it would block the loop for over 10 ms.
INLINE_BYTES = 16_000
# `/health` reports that the server is not ready when a search would wait about a second.
READY_LAG = 2000
JSON = "application/json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "2"},
}


class Api:
    def __init__(self, engine: Engine, access: Access, search_pool: SearchPool) -> None:
        self._search_pool = search_pool
        self._engine = engine
        self._access = access
        self._metrics = Metrics(engine.service)
        self._metrics.in_flight.set_function(lambda: self._in_flight)
        self._in_flight = self._bytes_in_flight = 0
        self._large_body = anyio.Lock()
        self._document = openapi.document(bool(access.token))

    def app(self) -> Starlette:
        routes = [self._route(f"/{n}", "POST", partial(self._operate, n)) for n in OPERATIONS]
        routes += [
            self._route("/metrics", "GET", self._report),
            self._route("/health", "GET", self._health, needs_token=False),
            self._route("/openapi.json", "GET", self._describe, needs_token=False),
        ]
        app = Starlette(routes=routes, exception_handlers={HTTPException: _no_route})
        app.router.redirect_slashes = False
        return app

    def _route(self, path: str, method: str, handler: Handler, needs_token: bool = True) -> Route:
        seconds = self._metrics.seconds.labels(path)

        async def endpoint(request: Request) -> Response:
            started = time.perf_counter()
            try:
                self._access.check(request.headers, needs_token)
                response = await handler(request)
            except Refused as error:
                response = _json(Problem(str(error), error.field or None), error.status)
            except MemoryUnavailable as error:
                response = _json(Problem(str(error)), 503)
            except MemoryError:
                response = _json(Problem("The server is out of memory. Try again."), 503)
            except Exception:
                self._metrics.requests.labels(path, 500).inc()
                raise
            seconds.observe(time.perf_counter() - started)
            self._metrics.requests.labels(path, response.status_code).inc()
            return response

        return Route(path, endpoint, methods=[method])

    async def _operate(self, operation: str, request: Request) -> Response:
        declared = int(request.headers.get("content-length", 0))
        if declared > MAX_BODY_BYTES:
            raise too_large()
        if self._in_flight >= MAX_IN_FLIGHT:
            raise _too_many()
        counted = 0

        def count(size: int) -> None:
            """A body of unknown length is counted as it arrives."""
            nonlocal counted
            if size > counted:
                others = self._bytes_in_flight - counted
                if size > INLINE_BYTES and others + size > MAX_BYTES_IN_FLIGHT:
                    raise _too_many()
                self._bytes_in_flight, counted = others + size, size

        self._in_flight += 1
        try:
            count(declared)
            body = await _body(request, count)
            async with self._large_body if len(body) > LARGE_BYTES else nullcontext():
                return await self._answer(operation, body)
        finally:
            self._in_flight -= 1
            self._bytes_in_flight -= counted

    async def _answer(self, operation: str, body: bytearray) -> Response:
        if len(body) <= INLINE_BYTES:
            prepared = self._engine.prepare(operation, body)
        else:
            prepared = await to_thread.run_sync(self._engine.prepare, operation, body)
        body.clear()
        self._search_pool.start_if_needed()
        if operation in SEARCHES:
            return Response(await self._search_pool.search(prepared), media_type=JSON)
        answer = await result_of(self._engine.submit(prepared))
        if prepared.redactions:
            self._metrics.redactions.inc(prepared.redactions)
        return _json(answer)

    async def _health(self, _request: Request) -> Response:
        service = self._engine.service
        if self._engine.has_failed:  # The cause names paths, and this route needs no token.
            raise MemoryUnavailable("The store cannot be used. See the server's output.")
        if (replication := self._engine.replication) and (cause := replication.why_unready()):
            raise MemoryUnavailable(cause)
        if (lag := service.required - service.folded) > READY_LAG:
            raise MemoryUnavailable(f"Starting: {lag:,} events are not indexed yet. Try again.")
        return _json(openapi.Health("ok", __version__))

    async def _report(self, request: Request) -> Response:
        encode, kind = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(self._metrics.registry), headers={"Content-Type": kind})

    async def _describe(self, _request: Request) -> Response:
        return _json(self._document)


def _too_many() -> Refused:
    return Refused("Too many requests. Retry after 1 second.", status=429)


async def _body(request: Request, count: Callable[[int], None]) -> bytearray:
    body = bytearray()
    try:
        with anyio.fail_after(BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise too_large()
                count(len(body))
    except (TimeoutError, ClientDisconnect):
        raise Refused(f"body: Not received within {BODY_SECONDS} seconds.", "body", 408) from None
    return body


def _json(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    headers = headers or _HEADERS.get(status)
    return Response(msgspec.json.encode(value), status, headers, JSON)


async def _no_route(_request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    problem = Problem(f"{error.detail}. GET /openapi.json lists the routes.")
    return _json(problem, error.status_code, error.headers)
