import json

import pytest

from lintai.base.project import find_project
from lintai.servers.mcp.calls import Calls


class Tools:
    """Calls the MCP tools directly, without a server process."""

    def __init__(self, folder, scope=""):
        self._calls = Calls(find_project(folder), "claude", {"LINT_AI_SCOPE": scope})
        self._calls.bind()

    def __call__(self, tool, **arguments):
        result = self._calls.call(tool, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    def refusal(self, tool, **arguments):
        result = self._calls.call(tool, arguments)
        assert result.is_error, result.content
        assert "lintai failed" not in result.content[0].text
        return result.content[0].text

    def ingest(self, content, source="notes", **more):
        return self("memory.ingest", source=source, content=content, **more)["lsn"]

    def hits(self, query, **more):
        return self("memory.recall", query=query, **more)["hits"]

    def recalled(self, query, **more):
        return [hit["content"] for hit in self.hits(query, **more)]

    def whole(self, query):
        return self("get_memory", id=self.hits(query)[0]["episode_id"])

    def pad(self, verb, **arguments):
        return self(f"memory.scratchpad_{verb}", **arguments)


@pytest.fixture
def start(bare):
    """Starts servers in this process."""
    return lambda scope="", folder=bare.repo: Tools(folder, scope)


@pytest.fixture
def tools(start):
    return start()
