"""After `install --allow-tools` a look-up needs no permission, and a write still does."""

import json

import pytest

from tests.real_clients import claude, gemini, isolated

pytestmark = pytest.mark.client

NOTE = "Money is kept as integer cents."


def test_claude_code(cli, bare):
    def denied():
        steps = [
            {
                "tool": "ToolSearch",
                "input": {"query": "select:mcp__lint-ai__search,mcp__lint-ai__disable_lint_ai"},
            },
            {"tool": "Skill", "input": {"skill": "lint-ai-memory"}},
            {"tool": "mcp__lint-ai__search", "input": {"query": "cents"}},
            {"tool": "mcp__lint-ai__disable_lint_ai", "input": {}},
        ]
        argv = [isolated.program("claude"), "-p", "Look.", "--output-format", "json"]
        done = isolated.run(
            bare, claude.__name__, [*argv, "--permission-mode", "default"], {"Look.": steps}
        )
        return [each["tool_name"] for each in json.loads(done.stdout)["permission_denials"]]

    cli("install")
    assert "mcp__lint-ai__search" in denied()
    cli("install", "--allow-tools")
    assert denied() == ["mcp__lint-ai__disable_lint_ai"]


def test_gemini_cli(cli, bare):
    gemini.sign_in(bare)
    cli("install", "--provider", "gemini", "--allow-tools")
    cli("remember", NOTE)
    steps = [
        {"tool": "mcp_lint-ai_search", "input": {"query": "cents"}},
        {"tool": "mcp_lint-ai_disable_lint_ai", "input": {}},
    ]
    done = gemini.ask(bare, "Look.", script={"Look.": steps}, approval="default")
    found, refused = gemini.results(done.requests[-1])
    assert NOTE in json.dumps(found) and "error" in refused
    cli("uninstall", "--provider", "gemini")
    assert not (bare.home / ".gemini/policies").exists()
