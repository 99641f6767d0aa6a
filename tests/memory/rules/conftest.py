import pytest

from lintai.base.project import find_project
from lintai.servers.mcp.calls import Calls


@pytest.fixture
def texts(cli):
    return lambda **options: [rule["text"] for rule in cli.json("rules", **options)]


@pytest.fixture
def remember(machine):
    def call(rule, quote):
        calls = Calls(find_project(machine.repo), "claude", machine.env)
        answer = calls.call("remember", {"rule": rule, "quote": quote})
        return answer.structured_content or answer.content[0].text

    return call
