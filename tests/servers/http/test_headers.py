"""The limits on headers, which `lintai http` and `lintai ui` get from `lintai.servers.serving`."""

import asyncio
import selectors
from contextlib import asynccontextmanager

import pytest
import uvicorn
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from lintai.servers import header_limits
from lintai.servers.header_limits import MAX_HEADER_BYTES, LimitedProtocol

START = b"POST / HTTP/1.1\r\nHost: localhost\r\n"


class IdleClock(selectors.DefaultSelector):
    """Counts only the time in which nothing was ready, so a busy machine causes no timeout."""

    now = 0.0

    def select(self, timeout=None):
        ready = super().select(timeout)
        self.now += 0 if ready else timeout or 0
        return ready


def run(coroutine):
    loop = asyncio.SelectorEventLoop(clock := IdleClock())
    loop.time = lambda: clock.now
    with asyncio.Runner(loop_factory=lambda: loop) as runner:
        return runner.run(coroutine)


async def echo_length(scope, receive, send):
    try:
        body = await Request(scope, receive).body()
    except ClientDisconnect:
        return
    await Response(str(len(body)))(scope, receive, send)


@asynccontextmanager
async def connection():
    config = uvicorn.Config(echo_length, ws="none", lifespan="off", log_config=None)
    state, loop = uvicorn.server.ServerState(), asyncio.get_running_loop()
    server = await loop.create_server(lambda: LimitedProtocol(config, state, {}), "127.0.0.1", 0)
    reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
    try:
        async with asyncio.timeout(30):
            yield reader, writer
    finally:
        writer.close()
        server.close()


def test_the_server_refuses_large_headers_and_takes_those_within_the_limit(server):
    assert server.send("GET", "/health", None, {"Cookie": "a" * 60_000}).status == 200
    for headers in ({"Cookie": "a" * 5_000_000}, {f"X-{n}": "a" for n in range(9000)}):
        answer = server.send("GET", "/health", None, headers)
        assert answer.status == 431 and "65,536" in answer.body["detail"]
    assert server.send("GET", f"/health?{'a' * MAX_HEADER_BYTES}").status == 431


@pytest.mark.parametrize(
    ("sent", "drip", "statuses"),
    [
        (b"", b"", []),
        (b"", b"\r\n", []),
        (START + b"X: ", b"a", [b"408"]),
        (START + b"\r\n" + START + b"X: ", b"a", [b"200", b"408"]),
    ],
    ids=["silent", "blank lines", "first request", "later request"],
)
def test_slow_headers_end_the_connection(monkeypatch, sent, drip, statuses):
    monkeypatch.setattr(header_limits, "HEADER_SECONDS", 0.2)

    async def talk():
        received = b""
        async with connection() as (reader, writer):
            writer.write(sent)
            while not reader.at_eof():
                try:
                    received += await asyncio.wait_for(reader.read(9999), 0.07)
                except TimeoutError:
                    writer.write(drip)
                except ConnectionError:
                    break
        return received

    assert [own[:3] for own in run(talk()).split(b"HTTP/1.1 ")[1:]] == statuses


def test_a_slow_body_and_an_idle_connection_are_not_taken_for_slow_headers(monkeypatch):
    monkeypatch.setattr(header_limits, "HEADER_SECONDS", 0.2)

    async def talk():
        async with connection() as (reader, writer):
            for _ in range(2):
                writer.write(START + b"Content-Length: 300000\r\n\r\n")
                await asyncio.sleep(0.3)
                writer.write(b"a" * 300_000)
                assert b" 200 " in await reader.readuntil(b"\r\n\r\n300000")
                await asyncio.sleep(0.3)

    run(talk())


def test_trailers_count_as_headers():
    async def talk():
        async with connection() as (reader, writer):
            writer.write(START + b"Transfer-Encoding: chunked\r\n\r\n0\r\nX: ")
            writer.write(b"a" * 3 * MAX_HEADER_BYTES + b"\r\n\r\n")
            try:
                return await reader.read(99)
            except ConnectionError:
                return b""

    assert run(talk()) == b""
