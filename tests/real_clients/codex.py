"""Codex: running it headless, and the Responses protocol of its model."""

import json
import re
import sys
import uuid
from pathlib import Path

from tests.real_clients import codex_app, isolated
from tests.support.command_line import put

ENDPOINT = "/responses"
USAGE = {"input_tokens": 3300, "input_tokens_details": {"cached_tokens": 3000}, "output_tokens": 40}
CONFIG = """\
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
approval_policy = "never"
sandbox_mode = "danger-full-access"
analytics.enabled = false
features = { apps = false, plugins = false }

[model_providers.mock]
name = "mock"
base_url = "http://127.0.0.1:0/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
"""


def configure(machine):
    put(machine.home / ".codex/config.toml", CONFIG)


def ask(machine, prompt, *flags, script=None, trusted=True):
    trust = ["--dangerously-bypass-hook-trust"] if trusted else []
    argv = [isolated.program("codex"), "exec", "--json", *trust, *flags, prompt]
    done = isolated.run(machine, __name__, argv, script or {})
    done.thread = json.loads(done.stdout.partition("\n")[0])["thread_id"]
    return done


def talk(machine, *steps, script=None):
    """As a person, whereas `ask` is a script. `codex_app` explains the steps."""
    argv = [sys.executable, codex_app.__file__, isolated.program("codex"), *steps]
    done = isolated.run(machine, __name__, argv, script or {})
    done.thread = done.stdout.strip()
    return done


def environment(url):
    """Runs under the throw-away home. Codex takes a provider's address only from its file."""
    config = Path.home() / ".codex/config.toml"
    config.write_text(re.sub(r"http://127\.0\.0\.1:\d+", url, config.read_text()))
    return {"MOCK_API_KEY": "dummy", "SHELL": "/bin/bash"}


def turns(request):
    found = []
    for item in request["input"]:
        role = "model" if item.get("type", "").endswith("_call") else item.get("role")
        if role:
            text = "\n".join(part.get("text", "") for part in item.get("content", []))
            found.append(("model" if role == "assistant" else role, text))
    return found


def events(step, _request):
    id = uuid.uuid4().hex
    if "tool" not in step:
        item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "phase": "final_answer"}
        item["content"] = [{"type": "output_text", "text": step["text"]}]
    elif isinstance(step["input"], str):
        item = {"type": "custom_tool_call", "input": step["input"]}
    else:
        item = {"type": "function_call", "arguments": json.dumps(step["input"])}
    if "tool" in step:
        namespace, _, name = step["tool"].rpartition("/")
        item |= {"call_id": f"call_{id}", "name": name, "namespace": namespace or None}
    response = {"id": f"resp_{id}", "usage": USAGE | {"total_tokens": 3340}}
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]
