"""What the user decided and took back in Gemini CLI and Antigravity."""

import json

import pytest

from lintai.clients import adapter_for
from tests.clients import test_agy as agy
from tests.support.command_line import put
from tests.support.gemini import Chat, call
from tests.support.requests import requests_in, stored_requests

OPENING = ("typed", "Set up alerts.")
QUESTIONS = [{"question": "Where?", "options": [{"label": "Mail"}]}, {"question": "When?"}]
ANSWERS = [
    ("question", "Where?"),
    ("chosen", "Mail"),
    ("question", "When?"),
    ("typed", "At\nnight"),
]


@pytest.fixture
def chat(machine):
    chat = Chat(machine)
    chat.user(OPENING[1])
    return chat


def requests(chat):
    chat.model("Done.")
    return requests_in(chat.path, adapter_for("gemini").translate)


def approval(path):
    output = f"Plan approved. Switching.\n\nThe approved implementation plan is stored at: {path}"
    return call("exit_plan_mode", {}, f"{output}\nRead and follow the plan.")


def test_answers_are_kept_with_their_questions(chat):
    output = json.dumps({"answers": {"0": "Mail", "1": "At\nnight"}})
    chat.model("", call("ask_user", {"questions": QUESTIONS}, output))
    chat.model("", call("ask_user", {"questions": QUESTIONS}, "User dismissed ask_user dialog."))
    assert requests(chat) == [[OPENING, *ANSWERS]]


def test_feedback_and_the_plan_as_it_was_approved_are_kept(chat):
    chat.model("", call("write_file", {"file_path": "a.md", "content": "# Alert by mail"}))
    feedback = "Plan rejected. User feedback: Use chat.\n\nThe plan is stored at: a.md"
    chat.model("", call("exit_plan_mode", {}, feedback))
    edit = {"file_path": "a.md", "old_string": "mail", "new_string": "chat"}
    chat.model("", call("replace", edit), approval("/gone/plans/a.md"))
    assert requests(chat) == [[OPENING, ("typed", "Use chat."), ("plan", "Alert by chat")]]


def test_a_plan_that_the_transcript_lacks_is_read_only_from_the_clients_folder(chat, machine):
    own = put(chat.path.parents[1] / "session/plans/a.md", "# Alert by chat")
    chat.model("", approval(put(machine.home / "plans/b.md", "# Private")), approval(own))
    assert requests(chat) == [[OPENING, ("plan", "Alert by chat")]]


def test_a_turn_that_replaced_another_can_be_taken_back_too(chat, machine, cli):
    for text in ("Redis", "Memcached"):
        taken_back = chat.user(text)
        chat.model("Done.")
        chat.row({"$rewindTo": taken_back["id"]})
    chat.user("Files")
    cli("import", "--provider", "gemini")
    assert stored_requests(machine, rewound=True) == ["Memcached", "Redis"]


@pytest.mark.parametrize("encode", [list, json.dumps])
def test_antigravity_keeps_answers_with_their_questions(machine, encode):
    chat = agy.Conversation(machine)
    chat.user(OPENING[1])
    questions = [{"question": "Where?", "options": ["Mail"]}, {"question": "When?"}]
    asks = {"name": "ask_question", "args": {"questions": encode(questions)}}
    chat.step("PLANNER_RESPONSE", tool_calls=[asks])
    chat.step("GENERIC", "Created At: 2026-03-01\nA1: Mail\nA2: At\nnight")
    chat.step("PLANNER_RESPONSE", "Done.")
    path = chat.logs / "transcript_full.jsonl"
    assert requests_in(path, adapter_for("agy").translate) == [[OPENING, *ANSWERS]]
