"""`lintai verify-mcp`."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from lintai.base.errors import LintaiError
from lintai.cli.opening import open_memory
from lintai.cli.options import HERE, AlwaysJson, ConfigFile, ProjectArgument, Provider
from lintai.cli.output import print_json
from lintai.clients import DEFAULT_PROVIDER
from lintai.clients.wiring.interface import Options

# What to do, for each status of the report.
REMEDIES = {
    "unconfigured": "Run `lintai install`.",
    "timeout": "Allow more time with --mcp-timeout-ms.",
    "failed": "See `stderr` in the report; if lintai has moved, run `lintai install` again.",
}


def verify_mcp(
    project: ProjectArgument = HERE,
    provider: Provider = DEFAULT_PROVIDER,
    timeout_ms: Annotated[
        int,
        typer.Option(
            "--mcp-timeout-ms",
            min=1,
            max=600_000,
            metavar="N",
            help="The time limit for the whole check.",
        ),
    ] = 15_000,
    config_file: ConfigFile = None,
    as_json: AlwaysJson = False,
) -> None:
    """Start the configured MCP server, run the MCP handshake, and print the result as JSON. Exits 1
    unless the server is healthy.

    Examples:
      lintai verify-mcp
      lintai verify-mcp --provider codex --mcp-timeout-ms 30000
    """
    from lintai.clients.wiring.handshake import verify

    memory = open_memory(provider, project)
    options = Options(config_file=config_file)
    entry = memory.adapter.wiring().configured_server(memory.project, options)
    if entry is None:
        report = {"status": "unconfigured", "error": "No server is registered."}
    else:
        report = verify(entry, memory.project.checkout, timeout_ms)
    print_json(report)
    if path := os.environ.get("LINT_AI_MCP_HEALTH_PATH"):
        _save(Path(path), json.dumps(report, indent=2) + "\n")
    if remedy := REMEDIES.get(report["status"]):
        raise LintaiError(f"{report['error'].rstrip('.')}. {remedy}")


def _save(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise LintaiError(
            f"Cannot write {path}: {error.strerror}. Change LINT_AI_MCP_HEALTH_PATH."
        ) from error
