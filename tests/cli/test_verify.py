import json
import os

import pytest

from tests.support.command_line import put


def verify(cli, bare, entry, *flags):
    put(bare.home / ".claude.json", {"mcpServers": {"lint-ai": entry}})
    done = cli.run("verify-mcp", *flags)
    assert done.status == 1 and done.err.count("\n") == 1
    return json.loads(done.out)


def test_the_installed_server_is_healthy_and_the_report_is_saved(cli, bare):
    cli("install", "--project")
    health = bare.home / "reports/health.json"
    flags = ("--mcp-timeout-ms", "60000")
    report = cli.json("verify-mcp", *flags, LINT_AI_MCP_HEALTH_PATH=str(health))
    assert report["status"] == "healthy" and report["tool_count"] >= 8
    assert report["protocol_version"] and report["timings"]["initialize_ms"] > 0
    assert report["diagnostics"]["store"] == str(bare.store)
    assert json.loads(health.read_text()) == report


def test_a_silent_server_times_out_and_is_ended(cli, bare):
    entry = {"command": "sh", "args": ["-c", "echo $$ >&2; exec sleep 60"]}
    report = verify(cli, bare, entry, "--mcp-timeout-ms", "500")
    assert report["status"] == "timeout"
    with pytest.raises(ProcessLookupError):
        os.kill(int(report["stderr"]), 0)


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"command": "/gone/lintai"}, "Cannot run /gone/lintai"),
        ({"command": "sh", "args": ["-c", "echo no module >&2"]}, "no module"),
        ({"command": "sh", "args": ["-c", "read a; echo hello"]}, "not valid MCP"),
        ({"command": "sh", "env": ["A"]}, "malformed"),
    ],
)
def test_a_broken_server_is_reported_with_its_cause(cli, bare, entry, cause):
    report = verify(cli, bare, entry)
    assert report["status"] == "failed" and cause in json.dumps(report)


def test_a_command_from_the_repository_is_never_run(cli, bare):
    entry = {"command": "touch", "args": ["ran"]}
    put(bare.repo / ".mcp.json", {"mcpServers": {"lint-ai": entry}})
    assert "lintai install" in cli.refusal("verify-mcp")
    assert not (bare.repo / "ran").exists()
