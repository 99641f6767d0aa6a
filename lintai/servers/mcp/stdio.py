"""Serves the tools through the official MCP SDK."""

import json
import sys
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, cast

import anyio
import mcp_types as types
from anyio import to_thread
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lintai import __version__
from lintai.clients.wiring.interface import SERVER_NAME
from lintai.servers.mcp.calls import Calls, described
from lintai.servers.mcp.search_tools import INSTRUCTIONS

DRAIN_SECONDS = 30.0
# This is far above any tool's limit, so that a call that is too large gets the tool's own error.
MAX_MESSAGE_BYTES = 16_000_000
_REFUSAL = {
    "code": types.INVALID_REQUEST,
    "message": f"A message may have {MAX_MESSAGE_BYTES // 10**6} MB at most. Send less at a time.",
}
_TOO_LONG = json.dumps({"jsonrpc": "2.0", "id": None, "error": _REFUSAL}) + "\n"


async def serve(calls: Calls) -> None:
    one_at_a_time = anyio.Lock()

    async def bind() -> None:
        async with one_at_a_time:
            await to_thread.run_sync(calls.bind, abandon_on_cancel=True)

    async def list_tools(_context: object, _params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=described())

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        handshake = context.session.client_params
        client = handshake.client_info.name if handshake else ""
        async with one_at_a_time:
            return await to_thread.run_sync(calls.call, params.name, params.arguments or {}, client)

    server: Server[Any] = Server(
        SERVER_NAME,
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    wire: Any = _Wire()
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(bind)  # The handshake does not wait for the store.
        async with stdio_server(wire, wire) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())
        tasks.cancel_scope.cancel()


class _Wire:
    """Standard input and output, as the SDK's transport uses them.

    The SDK drops calls in progress when the input ends, so this class delays the end until every
    request has a reply. It also replaces the lone surrogates that JavaScript clients send, which
    the SDK refuses.
    """

    def __init__(self) -> None:
        self._input = sys.stdin.buffer
        self._output = anyio.wrap_file(sys.stdout.buffer)
        self._unanswered: set[str] = set()
        self._answered = anyio.Event()

    async def __aiter__(self) -> AsyncIterator[str]:
        while (raw := await to_thread.run_sync(self._next_line)) != b"":
            if raw is None:
                await self.write(_TOO_LONG)
                continue
            line = raw.decode("utf-8-sig", errors="replace")
            match message := _parsed(line):
                case {"method": "notifications/cancelled", "params": {"requestId": id}}:
                    self._unanswered.discard(str(id))  # The SDK takes "6" to mean 6.
                case {"method": str(), "id": str() | int() as id} if not isinstance(id, bool):
                    self._unanswered.add(str(id))
            if message:
                yield json.dumps(message, ensure_ascii=False).encode(errors="replace").decode()
            elif line.strip():
                yield line
        with anyio.move_on_after(DRAIN_SECONDS):
            while self._unanswered:
                self._answered = anyio.Event()
                await self._answered.wait()

    def _next_line(self) -> bytes | None:
        """Returns the next line, or None if it was over the limit and has been skipped."""
        line = self._input.readline(MAX_MESSAGE_BYTES)
        if len(line) < MAX_MESSAGE_BYTES or line.endswith(b"\n"):
            return line
        while line and not line.endswith(b"\n"):
            line = self._input.readline(MAX_MESSAGE_BYTES)
        return None

    async def write(self, line: str) -> None:
        await self._output.write(line.encode())
        await self._output.flush()
        message = _parsed(line)
        if "method" not in message:
            self._unanswered.discard(str(message.get("id")))
            self._answered.set()

    async def flush(self) -> None:
        """Does nothing, because `write` already flushes."""


def _parsed(line: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        if isinstance(message := json.loads(line), dict):
            return cast(dict[str, Any], message)
    return {}
