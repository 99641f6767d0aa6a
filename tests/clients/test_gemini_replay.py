"""Preparing a replay through Gemini CLI, and reading what it prints."""

import json

import pytest

from lintai.base.project import find_project
from lintai.clients.gemini.replay import GeminiReplayer
from lintai.clients.replayer import Stage
from tests.support.command_line import put

SESSION = "9d2e4b16-7a3c-4f08-b5d1-6c0e8a7f3b24"


@pytest.fixture
def stage(bare, tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(bare.home))
    copy = bare.new_repo("copy")
    return Stage("gemini", find_project(bare.repo), copy, copy, tmp_path, False, False, "", [], {})


def output(*rows):
    return "\n".join(map(json.dumps, [{"type": "init", "session_id": SESSION}, *rows]))


@pytest.mark.parametrize(
    ("rules", "is_trusted"),
    [
        ({}, False),
        ({"shop": "TRUST_FOLDER"}, True),
        ({"other": "TRUST_PARENT"}, True),
        ({"": "TRUST_FOLDER", "shop": "DO_NOT_TRUST"}, False),
    ],
)
def test_the_copy_is_trusted_only_if_the_project_is(bare, stage, rules, is_trusted):
    given = {str(bare.home / name): level for name, level in rules.items()}
    put(bare.home / ".gemini/trustedFolders.json", given)
    notes = GeminiReplayer().prepare(stage)

    written = list(stage.scratch.glob("gemini-home/.gemini/trustedFolders.json"))
    assert (bool(written), not notes) == (is_trusted, is_trusted)


def test_a_link_out_of_the_copy_is_not_written_through_and_sign_in_survives(bare, stage):
    own = put(bare.home / ".gemini/settings.json", '{"tools": {"allowed": ["x"]}} // mine')
    token = put(own.with_name("oauth_creds.json"), "{}")
    (stage.checkout / ".gemini").symlink_to(own.parent)
    GeminiReplayer().prepare(stage)
    GeminiReplayer().clean(stage, SESSION)

    assert own.read_text().endswith("// mine") and token.exists()
    assert (stage.checkout / ".gemini/settings.json").read_text() == "{}"
    assert not (stage.scratch / "gemini-home").exists()


def test_the_answer_is_what_follows_the_last_tool_call():
    first, *last = ({"role": "assistant", "content": text} for text in ("Wait.", "It is ", "so."))
    rows = [first, {"type": "tool_use"}, *last, {"type": "result", "status": "success"}]
    reply = GeminiReplayer().reply(output(*rows))

    assert (reply.conversation, reply.answer, reply.error) == (SESSION, "It is so.", "")
    assert reply.all_tokens is None


@pytest.mark.parametrize(
    ("printed", "error"),
    [
        (output({"type": "result", "status": "error", "error": {"message": "Quota"}}), "Quota"),
        (output() + '\n{"type": "res', "without a result"),
        ("[1]\nnoise", "without a result"),
    ],
)
def test_a_turn_that_failed_or_was_cut_short_says_so(printed, error):
    assert error in GeminiReplayer().reply(printed).error
