"""Lists all tools, and runs a call to one of them."""

from collections.abc import Callable, Mapping
from contextlib import closing, suppress

import mcp_types as types
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError
from pydantic_core import to_json

from lintai.base.project import Project, Tracker
from lintai.base.text import printable
from lintai.clients import DEFAULT_PROVIDER, MCP_CLIENTS
from lintai.memory.error_reporting import USER_ERRORS, report_error
from lintai.memory.json_views import Json
from lintai.servers.mcp import search_tools
from lintai.servers.mcp.binding import DRIFT, Binding, BoundMemory
from lintai.servers.mcp.correct_tool import CORRECT
from lintai.servers.mcp.memory_tools import MEMORY_TOOLS
from lintai.servers.mcp.remember_tool import REMEMBER
from lintai.servers.mcp.tool import CLIENT_ARGUMENTS, FIELD_CHARS, explain, schema_of
from lintai.store.project_store import Store

TOOLS = search_tools.TOOLS | {"remember": REMEMBER, "correct": CORRECT} | MEMORY_TOOLS


def described() -> list[types.Tool]:
    return [
        types.Tool(
            name=name,
            description=tool.description,
            input_schema=schema_of(tool.input),
            annotations=types.ToolAnnotations(
                read_only_hint=tool.read_only,
                destructive_hint=tool.destructive,
                idempotent_hint=tool.idempotent,
                open_world_hint=False,
            ),
        )
        for name, tool in TOOLS.items()
    ]


class Calls:
    """Runs tool calls.

    Each call reopens the store, because calls are rare and an open store would keep the server from
    going idle.
    """

    def __init__(
        self,
        project: Project,
        provider: str,
        env: Mapping[str, str],
        after_call: Callable[[Store], None] = lambda _store: None,
    ) -> None:
        self._after_call = after_call
        self._project = Tracker(project)
        self._binding = Binding(project)
        self._origin = provider, env

    def bind(self) -> None:
        """Fixes the server's scope now. If that fails, the first call that needs it reports why."""
        with suppress(*USER_ERRORS, OSError), closing(self._store()) as store:
            self._binding.scope(BoundMemory(store, *self._origin, self._binding))

    def call(self, name: str, arguments: Json, client: str = "") -> types.CallToolResult:
        """`client` is the name that the caller gave in the handshake."""
        if (tool := TOOLS.get(name)) is None:
            known = ", ".join(TOOLS)
            message = f"There is no tool {name[:FIELD_CHARS]!r}. The tools are: {known}."
            raise MCPError(types.INVALID_PARAMS, message)
        arguments = {key: value for key, value in arguments.items() if key not in CLIENT_ARGUMENTS}
        provider, env = self._origin
        if provider == DEFAULT_PROVIDER:
            provider = MCP_CLIENTS.get(client, provider)
        with closing(self._store()) as store:
            memory = BoundMemory(store, provider, env, self._binding)
            try:
                result = tool.run(memory, tool.input.model_validate(arguments))
                result |= {"scope_warning": DRIFT} if memory.has_drifted() else {}
            except ValidationError as error:
                return _error(explain(error, tool.input))
            except USER_ERRORS as error:
                return _error(str(error))
            except Exception as error:
                return _error(f"lintai failed: {report_error(store, name, error)}")
            finally:
                self._after_call(store)
        # Some clients show the model only the text, and others only the structure. Copilot CLI
        # shows both unless they are spelt alike, and `json.dumps` spells 0.00001 as 1e-05.
        text = types.TextContent(type="text", text=to_json(result).decode())
        return types.CallToolResult(content=[text], structured_content=result)

    def _store(self) -> Store:
        return Store(self._project.current(), self._origin[1])


def _error(message: str) -> types.CallToolResult:
    text = types.TextContent(type="text", text=printable(message))
    return types.CallToolResult(content=[text], is_error=True)
