"""Copilot CLI: running it headless or in a terminal. Its model speaks the Messages protocol."""

import sys
import tempfile
from pathlib import Path

from tests.real_clients import isolated
from tests.real_clients.claude import ENDPOINT, events, turns
from tests.support.command_line import put

__all__ = ["ENDPOINT", "events", "turns"]
# The client unpacks itself at its first start in each home, which takes seconds.
_UNPACKED = tempfile.TemporaryDirectory(prefix="copilot-")


def trust(machine):
    put(machine.home / ".copilot/config.json", {"trustedFolders": [str(machine.repo)]})


def ask(machine, prompt, *flags, script=None):
    return isolated.run(machine, __name__, [*_command(), "-p", prompt, *flags], script or {})


def talk(machine, *lines, flags=(), script=None):
    """Types the lines as a person. `stdout` is all that was drawn on the screen."""
    driver = str(Path(__file__).with_name("copilot_terminal.py"))
    argv = [sys.executable, "-P", driver, *lines, "--", *_command(), *flags]
    return isolated.run(machine, __name__, argv, script or {})


def _command():
    return ["env", f"COPILOT_CACHE_HOME={_UNPACKED.name}", isolated.program("copilot")]


def environment(url):
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-sonnet-4.5",
        "TERM": "xterm-256color",
    }


def results(request):
    """What the tools gave the model."""
    parts = (part for message in request["messages"] for part in message["content"])
    return [part["content"] for part in parts if part["type"] == "tool_result"]
