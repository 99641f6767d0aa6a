"""`doctor` and the real Codex agree on which hooks are trusted."""

import json
import sys

import pytest

from tests.real_clients import codex, isolated
from tests.support.command_line import put
from tests.support.stores import captured

pytestmark = pytest.mark.client

LIST_HOOKS = """
import json, os, subprocess, sys
server = subprocess.Popen([sys.argv[1], "app-server"], stdin=-1, stdout=-1, text=True)
hello = {"clientInfo": {"name": "test", "version": "1"}}
for method, params in (("initialize", hello), ("hooks/list", {"cwds": [os.getcwd()]})):
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin)
    server.stdin.flush()
    reply = next(row for row in map(json.loads, server.stdout) if row.get("id") == method)
server.stdin.close()
server.wait()
print(json.dumps(reply["result"]["data"][0]["hooks"]))
"""


def test_the_hashes_that_codex_stores_are_accepted_and_its_hooks_then_run(cli, bare, doctor, only):
    only("settings")
    codex.configure(bare)
    cli("install", "--provider", "codex")
    config, hooks = bare.home / ".codex/config.toml", bare.home / ".codex/hooks.json"
    changed = json.loads(hooks.read_text())
    changed["hooks"]["Stop"][0]["matcher"] = "ignored"
    changed["hooks"]["Stop"][0]["hooks"][0]["statusMessage"] = "Mémoire"
    changed["hooks"]["SessionStart"][0]["hooks"][0]["additionalContextLimit"] = 4000
    for event in ("PreCompact", "SessionEnd"):
        del changed["hooks"][event][0]["hooks"][0]["timeout"]
    put(hooks, changed)
    assert "not trusted" in doctor()[0]["message"]

    argv = [sys.executable, "-c", LIST_HOOKS, isolated.program("codex")]
    listed = json.loads(isolated.run(bare, codex.__name__, argv, {}).stdout)
    states = (f'[hooks.state."{h["key"]}"]\ntrusted_hash = "{h["currentHash"]}"\n' for h in listed)
    put(config, config.read_text() + "".join(states))
    assert doctor() == []
    codex.ask(bare, "Keep money as integer cents.", trusted=False)
    assert captured(bare) == ["Keep money as integer cents."]
