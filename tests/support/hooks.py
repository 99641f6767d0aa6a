"""Hooks, run inside the test's own process."""

import json
import time

from lintai.hooks.handler import handle
from lintai.store.project_store import Store


def run_hook(provider, event, payload, cwd, env=None, open_store=Store):
    """Returns the answer."""
    said, raw = [], json.dumps(payload).encode()
    request = (provider, event, "", str(cwd), env or {}, raw, time.monotonic() + 90)
    assert handle(request, open_store, said.append) == ""
    return json.loads(said[0].splitlines()[-1])  # A notice may have a line of its own.


def injected(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")
