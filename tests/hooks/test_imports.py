"""A cold hook's time is mostly imports, so it loads no heavy module that it does not use."""

import json
import sys

import platformdirs
import pytest

from lintai.base.user_folders import user_folder
from tests.support.conversation import Conversation

UNUSED_BY_BOTH = {
    *("numpy", "lintai_projections.indexes.text_index", "lintai.recall.ranking.ranker"),
    *("lintai.capture.live_capture", "lintai.capture.importer", "lintai.capture.event_factory"),
    *("lintai.clients.claude.transcript", "lintai.clients.claude.wiring", "lintai.clients.codex"),
    *("lintai.memory.forgetting", "lintai.store.relocation", "lintai.capture.redaction.redactor"),
    *("subprocess", "threading", "tempfile", "hashlib", "inspect", "dataclasses", "asyncio"),
    *("anyio", "pydantic", "tomlkit", "tomllib"),
}
ONLY_FOR_A_BRIEFING = {"tantivy", "lintai.recall.injection.briefing"}


# The relay's child has no stderr for `-X importtime`, so it lists its modules as it exits.
TRACED_HOOK = """
import os, sys
from lintai.relay import main

def list_and_exit(status, exit=os._exit):
    with open(os.path.expanduser("~/imported"), "a") as file:
        print(*sys.modules, file=file)
    exit(status)

os._exit = list_and_exit
main(sys.argv[1:])
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="macOS does not fork the handler")


def traced(conversation, event, **fields):
    """Runs the hook in a new Python. Returns its answer and all that it imported."""
    machine, payload = conversation.machine, json.dumps(conversation.payload(**fields))
    done = machine.run("python", "-c", TRACED_HOOK, "claude", event, stdin=payload, fresh=True)
    imported = set((machine.home / "imported").read_text().split())
    assert "lintai.hooks.handler" in imported
    assert not done.stderr
    return done.stdout, imported


@pytest.fixture
def earlier(machine):
    return Conversation(machine).turn("How do we store money?", "We store it as integer cents.")


@linux_only
def test_a_cold_prompt_that_is_told_nothing_loads_no_search_and_no_capture(earlier):
    answer, imported = traced(earlier, "user-prompt-submit", prompt="Add a test for refunds.")
    assert json.loads(answer) == {}
    assert not imported & {"platformdirs", *UNUSED_BY_BOTH, *ONLY_FOR_A_BRIEFING}


@linux_only
def test_a_cold_session_start_loads_no_search_and_no_capture(machine, earlier):
    answer, imported = traced(Conversation(machine), "session-start", source="startup")
    assert "integer cents" in answer
    assert not imported & {"platformdirs", *UNUSED_BY_BOTH}


@pytest.mark.parametrize("kind", ["config", "data", "state"])
@pytest.mark.parametrize("variable", [None, "", " ", "/x/y", "/x/y/", " /x ", "relative", "~/x"])
@pytest.mark.parametrize("home", ["/home/jo", "/", "", "relative"])
def test_the_users_folders_are_those_of_platformdirs(monkeypatch, kind, variable, home):
    monkeypatch.setenv("HOME", home)
    monkeypatch.delenv(name := f"XDG_{kind.upper()}_HOME", raising=False)
    if variable is not None:
        monkeypatch.setenv(name, variable)
    expected = getattr(platformdirs, f"user_{kind}_path")("lintai", appauthor=False)
    assert user_folder(kind) == expected


@linux_only
@pytest.mark.parametrize("has_note", [False, True])
def test_a_later_prompt_searches_only_if_a_match_could_be_told(machine, has_note):
    talk = Conversation(machine)
    rules = " ".join(f"Rule{number} rounds refund{number} up." for number in range(40))
    talk.turn("Make the invoice export round like the ledger.", rules)
    if has_note:
        machine.lintai("remember", "The invoice export must round half to even.")
    prompt = "Does the invoice export round?"
    _, imported = traced(talk, "user-prompt-submit", prompt=prompt)
    assert "lintai.recall.injection.gate" in imported
    assert ("numpy" in imported) == has_note
