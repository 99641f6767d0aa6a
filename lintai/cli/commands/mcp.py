"""`lintai mcp`."""

import os
from typing import Annotated

import typer

from lintai.base.project import find_project
from lintai.cli.options import HERE, ProjectArgument, Provider
from lintai.clients import DEFAULT_PROVIDER, adapter_for


def mcp(
    project: ProjectArgument = HERE,
    provider: Provider = DEFAULT_PROVIDER,
    scope: Annotated[
        str | None, typer.Option(metavar="S", help="The scope: project, branch or any name.")
    ] = None,
) -> None:
    """Serve MCP over stdio, and also answer the project's hooks. The client runs this command.

    Examples:
      lintai mcp --scope branch
    """
    from lintai.servers.mcp import serve

    env = dict(os.environ)
    if scope is not None:
        from lintai.store.settings_writer import parse_value

        env["LINT_AI_SCOPE"] = parse_value("scope", [scope])
    serve(find_project(project), adapter_for(provider).name, env)
