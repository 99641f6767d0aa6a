"""One adapter per client. An adapter only translates: what a hook does is written once, in
`lintai.hooks`, and no other package knows a client's formats."""

from importlib import import_module

from lintai.base.errors import LintaiError
from lintai.clients.adapter import Adapter

# Each is a package here, which holds its adapter under its own name in capitals.
PROVIDERS = ("claude", "codex", "gemini", "agy", "copilot")
DEFAULT_PROVIDER = PROVIDERS[0]
# Clients that also start the server in a project's `.mcp.json`, which is written for Claude Code,
# by the name that they give in the MCP handshake.
MCP_CLIENTS = {"copilot-cli": "copilot"}


def adapter_for(provider: str) -> Adapter:
    """Loads it only now, so that a hook pays for no other client."""
    if provider not in PROVIDERS:
        raise LintaiError(
            f"This release has no adapter for {provider!r}. Choose from: {', '.join(PROVIDERS)}."
        )
    adapter: Adapter = getattr(import_module(f"{__name__}.{provider}"), provider.upper())
    return adapter
