"""Hooks, run inside the test's own process."""

import json
import os
import time

from lintai.base.hook_protocol import FAULT, NEW_LINE, RESERVE_MS, budget_ms
from lintai.hooks.handler import handle
from lintai.store.project_store import Store


def run_hook(provider, event, payload, cwd, env=None, open_store=Store):
    """Calls the handler as a server does, and returns its JSON answer."""
    sent, raw = [], json.dumps(payload).encode()
    request = (provider, event, "", str(cwd), env or {}, raw, time.monotonic() + 90)
    assert handle(request, open_store, sent.append) == ""
    return json.loads(sent[0].splitlines()[-1])  # A notice may have a line of its own.


def run_cold_hook(provider, event, payload):
    """Does what `lintai-hook` has its child do. Returns the hook's stdout and its error, if any."""
    prefixes = ("LINT_AI_", "CLAUDE_PROJECT_DIR", "COPILOT_")
    env = {name: value for name, value in os.environ.items() if name.startswith(prefixes)}
    deadline = time.monotonic() + (budget_ms() - RESERVE_MS) / 1000
    sent, stores = [], []

    def open_store(project):
        stores.append(Store(project, online=False))
        return stores[-1]

    request = (provider, event, "", os.getcwd(), env, json.dumps(payload).encode(), deadline)
    later_error = handle(request, open_store, sent.append, is_cold=True)
    for store in stores:
        store.close()
    [(answer, _, error)] = [line.partition(FAULT) for line in sent]
    return answer.replace(NEW_LINE, b"\n").decode(), error.decode() + later_error


def injected(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")
