"""The adapters for the agent clients, one package for each client.

An adapter only translates. It turns a client's hook payloads into `Call`s and its transcript rows
into `capture.entries`, and it plans the edits to the client's settings. What a hook does is written
once, in `lintai.hooks`, and only adapters parse a client's payloads and rows. Read `adapter.py`
first. The adapters share the other modules here, `wiring/` and `config_files/`.

To add a client, make a package named in lower-case letters and digits, such as `foo/`. `agy/` is
the smallest example, and every adapter uses the same file names:

- `hooks.py` has `PHASES`, the hooks to install, and `parse_call`, which reads their payloads.
- `transcript.py` has `translate`, which turns a transcript's rows into entries.
- `wrappers.py` separates what the user typed from what the client adds to it.
- `history.py` finds the transcripts of a project's past conversations.
- `wiring.py` implements `wiring.interface.Wiring`, for install, uninstall, doctor and import.
- `__init__.py` puts these together as `FOO = Adapter("foo", ...)`.
- Optional are `commands.py` (slash commands), `decisions.py` (the user's answers in dialogs) and
  `replay.py` (a `replayer.Replayer`).

Then add "foo" to `PROVIDERS` below. Run `tools/reference` afterwards, because the manual
lists the providers. If `parse_call` reads an environment variable, add it to those that
`lintai/relay.py` forwards. If the client starts a project's `.mcp.json`, add it to `MCP_CLIENTS`.
"""

from importlib import import_module

from lintai.base.errors import LintaiError
from lintai.clients.adapter import Adapter

# Each name is a package here. It defines its `Adapter` under the same name in capitals.
PROVIDERS = ("claude", "codex", "gemini", "agy", "copilot")
DEFAULT_PROVIDER = PROVIDERS[0]
# Other clients may also start the server in a project's `.mcp.json`, which is written for Claude
# Code. This maps the name that such a client gives in the MCP handshake to its provider.
MCP_CLIENTS = {"copilot-cli": "copilot"}


def adapter_for(provider: str) -> Adapter:
    """Imports and returns one client's adapter, so that a hook never loads the others."""
    if provider not in PROVIDERS:
        raise LintaiError(
            f"This release has no adapter for {provider!r}. Choose from: {', '.join(PROVIDERS)}."
        )
    adapter: Adapter = getattr(import_module(f"{__name__}.{provider}"), provider.upper())
    return adapter
