"""A message for the user costs the model none of its context, and does not reach it."""

import json
from pathlib import Path

import pytest

from tests.real_clients import claude, codex, gemini
from tests.support.stores import QUESTION, sql

pytestmark = pytest.mark.client
CLIENTS = {
    "claude": (claude, lambda _machine: None),
    "codex": (codex, codex.configure),
    "gemini": (gemini, gemini.sign_in),
}


@pytest.mark.parametrize("provider", CLIENTS)
def test_the_notice_of_a_failure_does_not_reach_the_model(bare, provider):
    client, prepare = CLIENTS[provider]
    prepare(bare)
    bare.lintai("install", "--provider", provider)
    sql(bare, "PRAGMA user_version = 99")

    sent = json.dumps(client.ask(bare, QUESTION).requests)

    assert list(Path(bare.env["TMPDIR"]).glob("lintai-*/*failed-*-2"))
    assert QUESTION in sent and "Memory is not working" not in sent


def test_the_line_for_a_subagent_reaches_neither_model(bare):
    bare.lintai("install")
    bare.lintai("remember", "The staging ledger listens on port 8080.")
    task = {"description": "Look", "prompt": "Which port did we pick for the staging ledger?"}
    task |= {"subagent_type": "general-purpose", "run_in_background": False}

    done = claude.ask(bare, "Delegate.", script={"Delegate.": [{"tool": "Agent", "input": task}]})

    assert any(recall["subagent"] and recall["shown"] for recall in bare.json("why")["recalls"])
    assert "lintai: recalled" not in json.dumps(done.requests)
