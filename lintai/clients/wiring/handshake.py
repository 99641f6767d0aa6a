"""Starts a configured MCP server as a client would, and runs the MCP handshake with it."""

import json
import os
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import anyio
import msgspec
from anyio.abc import ByteSendStream, Process
from anyio.streams.buffered import BufferedByteReceiveStream

from lintai import __version__
from lintai.base.processes import kill_group
from lintai.capture.redaction.redactor import Redactor

PROTOCOL_VERSION = "2025-11-25"
MAX_MESSAGE_BYTES = 1_000_000
EXIT_SECONDS = 2
STDERR_BYTES = 2000


class _Entry(msgspec.Struct):
    command: str
    args: list[str] = []
    env: dict[str, str] = {}


def verify(entry: Mapping[str, Any], folder: Path, timeout_ms: int) -> dict[str, Any]:
    """Returns a report on the server. Its `status` is `healthy`, `timeout` or `failed`."""
    try:
        server = msgspec.convert(entry, _Entry)
    except msgspec.ValidationError as error:
        return {"status": "failed", "error": f"The registered entry is malformed: {error}"}
    command, env = [server.command, *server.args], os.environ | server.env
    shown = list(map(Redactor().name, command))
    report: dict[str, Any] = {"status": "healthy", "command": shown, "timings": {}}
    with tempfile.TemporaryFile() as stderr:
        try:
            anyio.run(_run, command, folder, env, stderr, timeout_ms, report)
        except TimeoutError:
            report |= {"status": "timeout", "error": f"No answer within {timeout_ms} ms."}
        except (anyio.IncompleteRead, anyio.BrokenResourceError, ConnectionError):
            report |= {"status": "failed", "error": "The server exited before it answered."}
        except OSError as error:
            report |= {"status": "failed", "error": f"Cannot run {shown[0]}: {error.strerror}."}
        except (ValueError, LookupError, TypeError, anyio.DelimiterNotFound) as error:
            problem = Redactor()(f"The server's answer is not valid MCP ({error}).")
            report |= {"status": "failed", "error": problem}
        stderr.seek(0)
        report["stderr"] = Redactor()(stderr.read().decode(errors="replace"), STDERR_BYTES)
    return report


async def _run(
    command: list[str],
    folder: Path,
    env: dict[str, str],
    stderr: IO[bytes],
    timeout_ms: int,
    report: dict[str, Any],
) -> None:
    started = time.monotonic()
    server = await anyio.open_process(
        command, cwd=folder, env=env, stderr=stderr, start_new_session=True
    )
    try:
        with anyio.fail_after(timeout_ms / 1000):
            await _shake_hands(_Connection(server, started, report["timings"]), report)
    finally:
        assert server.stdin
        with anyio.move_on_after(EXIT_SECONDS if "tool_count" in report else 0):
            await server.stdin.aclose()
            await server.wait()
        if server.returncode is None:
            kill_group(server.pid)  # The command may be a wrapper that started children.
            with suppress(ProcessLookupError):
                server.kill()
        await server.aclose()
        report["timings"]["total_ms"] = round((time.monotonic() - started) * 1000)


async def _shake_hands(server: "_Connection", report: dict[str, Any]) -> None:
    client = {"name": "lintai verify-mcp", "version": __version__}
    hello = {"protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client}
    greeting = await server.ask("initialize", hello, "initialize_ms")
    report |= {"protocol_version": greeting["protocolVersion"], "server": greeting["serverInfo"]}
    await server.send({"method": "notifications/initialized"})
    report["tool_count"] = len((await server.ask("tools/list", {}, "tools_list_ms"))["tools"])
    info = await server.ask("tools/call", {"name": "info", "arguments": {}}, "info_ms")
    if info.get("isError"):
        report |= {"status": "failed", "error": info["content"][0]["text"]}
    else:
        report["diagnostics"] = info.get("structuredContent", {})


class _Connection:
    def __init__(self, server: Process, started: float, timings: dict[str, int]) -> None:
        assert server.stdin and server.stdout
        self._input: ByteSendStream = server.stdin
        self._output = BufferedByteReceiveStream(server.stdout)
        self._last = started
        self._timings = timings

    async def send(self, message: Mapping[str, Any]) -> None:
        await self._input.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def ask(self, method: str, params: Mapping[str, Any], timing: str) -> Any:
        await self.send({"id": timing, "method": method, "params": params})
        while True:
            reply = json.loads(await self._output.receive_until(b"\n", MAX_MESSAGE_BYTES))
            if isinstance(reply, dict) and reply.get("id") == timing:
                break
        self._timings[timing] = round((time.monotonic() - self._last) * 1000)
        self._last = time.monotonic()
        if "error" in reply:
            raise ValueError(f"{method} was refused: {reply['error']}")
        return dict(reply["result"])
