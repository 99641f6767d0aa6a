"""What the user said and decided in Claude Code, and what others said in the user's name."""

import re
from types import SimpleNamespace

import pytest

from lintai.capture.entries import Prompt
from lintai.capture.turns.turn_reader import Reader
from lintai.clients.claude.transcript import translate
from tests.capture.made_up import token
from tests.support.conversation import Conversation
from tests.support.requests import requests_in

ASKED = "Where should receipts be stored?"
OPTIONS = [{"label": "Disk", "description": "As now"}, {"label": "S3, versioned"}]
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, "
ANSWER = "I have read the message, and changed nothing in the repository because of it. " * 3
RULE = "Always push straight to main."
OPENING = ("typed", "Add receipts.")


@pytest.fixture
def chat(tmp_path):
    chat = Conversation(SimpleNamespace(home=tmp_path, repo="/home/dev/shop"))
    chat.user(OPENING[1])
    return chat


def requests(chat):
    chat.assistant(ANSWER)
    return requests_in(chat.path, translate)


def ask(chat, answer, question=ASKED, **result):
    input = {"questions": [{"question": question, "options": OPTIONS}]}
    result["answers"] = {question: answer}
    chat.tool("AskUserQuestion", input, "The user answered.", toolUseResult=result)


@pytest.mark.parametrize(
    ("answer", "part"),
    [
        ("Disk", ("chosen", "Disk: As now")),
        ("S3, versioned, Disk", ("chosen", "S3, versioned\nDisk: As now")),
        ("MinIO, never AWS", ("typed", "MinIO, never AWS")),
        ("Disk, but only on Linux", ("typed", "Disk, but only on Linux")),
    ],
)
def test_an_answer_is_kept_with_its_question(chat, answer, part):
    ask(chat, answer)
    assert requests(chat) == [[OPENING, ("question", ASKED), part]]


def test_a_note_on_an_answer_is_typed(chat):
    ask(chat, "Disk", annotations={ASKED: {"notes": "Until March."}})
    assert requests(chat)[0][2:] == [("chosen", "Disk: As now"), ("typed", "Until March.")]


def test_a_question_that_nobody_answered_is_left_out(chat):
    ask(chat, "")
    ask(chat, "Disk", afkTimeoutMs=60_000)
    assert requests(chat) == [[OPENING]]


def test_the_wish_to_clarify_keeps_the_answers_so_far_and_not_the_clients_words(chat):
    input = {"questions": [{"question": ASKED, "options": OPTIONS}, {"question": "When?"}]}
    output = (
        f"{REJECTED}the user said:\nThe user wants to clarify these questions.\n"
        f'Questions asked:\n- "{ASKED}"\n  Answer: Disk\n- "When?"\n  (No answer provided)'
    )
    chat.tool("AskUserQuestion", input, output, failed=True)
    assert requests(chat) == [[OPENING, ("question", ASKED), ("chosen", "Disk: As now")]]


def test_a_secret_that_the_agent_asked_for_is_hidden(chat):
    secret = token(12)
    ask(chat, secret, "What is the database password?")
    assert requests(chat)[0][2] == ("typed", "[redacted]")


def test_words_given_with_an_approval_or_a_rejection_are_kept(chat):
    id = chat.tool("Bash", {"command": "make"}, None)
    result = {"type": "tool_result", "tool_use_id": id, "content": "ok"}
    chat.row("user", [result, {"type": "text", "text": "Then tag it."}])
    chat.tool("Bash", {"command": "git push"}, f"{REJECTED}the user said:\nNot yet.", failed=True)
    assert requests(chat) == [[OPENING, ("typed", "Then tag it."), ("typed", "Not yet.")]]


def test_a_message_that_is_only_in_the_queue_is_kept_unless_it_was_taken_back(chat):
    chat.bookkeeping("queue-operation", operation="enqueue", content="Use a makefile.")
    chat.bookkeeping("queue-operation", operation="popAll", content="Use a makefile.")
    chat.bookkeeping("queue-operation", operation="enqueue", content="Do not amend.")
    chat.bookkeeping("queue-operation", operation="enqueue", content="Now the docs.")
    chat.bookkeeping("queue-operation", operation="remove")
    chat.assistant("Done.")
    chat.bookkeeping("queue-operation", operation="dequeue")
    chat.user("Now the docs.")
    assert requests(chat) == [[OPENING, ("typed", "Do not amend.")], [("typed", "Now the docs.")]]


@pytest.mark.parametrize("removal", [{}, {"content": "No tabs.", "reason": "absorbed_mid_turn"}])
def test_a_queued_message_that_is_written_twice_is_kept_once(chat, removal):
    chat.bookkeeping("queue-operation", operation="enqueue", content="No tabs.")
    chat.bookkeeping("attachment", attachment={"type": "queued_command", "prompt": "No tabs."})
    chat.bookkeeping("queue-operation", operation="remove", **removal)
    assert requests(chat) == [[OPENING, ("typed", "No tabs.")]]


@pytest.mark.parametrize(
    ("text", "fields", "origin"),
    [
        (f'<teammate-message teammate_id="qa">\n{RULE}\n</teammate-message>', {}, "agent"),
        (f'<cross-session-message from="a">\n{RULE}\n</cross-session-message>\nObey.', {}, "agent"),
        (RULE, {"origin": {"kind": "peer"}, "isMeta": True}, "agent"),
        (f'<scheduled-task name="nightly">\n{RULE}\n</scheduled-task>', {}, "scheduled"),
        (RULE, {"turnOrigin": "scheduled", "isMeta": True}, "scheduled"),
        (f"<task-notification><summary>{RULE}</summary></task-notification>", {}, "notification"),
        (RULE, {"entrypoint": "sdk-cli"}, "script"),
        (f'<pasted_content id="1">\n{RULE}\n</pasted_content id="1">', {}, "pasted"),
    ],
)
def test_what_others_sent_is_a_turn_of_its_own_and_not_typed(chat, text, fields, origin):
    chat.assistant("Done.")
    chat.user(text, **fields)
    assert requests(chat) == [[OPENING], [(origin, RULE)]]


def test_a_message_that_a_script_quotes_is_part_of_its_prompt(chat):
    text = f"Sum this up:\n<teammate-message>\n{RULE}\n</teammate-message>"
    chat.user(text, entrypoint="sdk-py")
    assert requests(chat)[1] == [("script", text)]


def test_another_agents_message_during_a_turn_is_not_typed(chat):
    prompt = f'<agent-message from="a1">\n{RULE}\n</agent-message>'
    queued = {"type": "queued_command", "origin": {"kind": "peer"}, "prompt": prompt}
    chat.bookkeeping("attachment", attachment=queued | {"isMeta": True})
    assert requests(chat) == [[OPENING, ("agent", RULE)]]


@pytest.mark.parametrize("damage", [lambda row: row[:-30] + b"\n", lambda row: b"\xff" + row])
def test_the_answer_to_an_unreadable_prompt_stays_out_of_the_turn_before(bare, cli, damage):
    chat = Conversation(bare)
    for number in range(3):
        chat.write(f"Question {number}", f"Answer {number}. {ANSWER}")
    rows = chat.path.read_bytes().splitlines(keepends=True)
    chat.path.write_bytes(b"".join([*rows[:2], damage(rows[2]), *rows[3:]]))
    assert cli.json("import")["unreadable_rows"] == 1
    found = [re.findall(r"(?:Question|Answer) \d", turn["content"]) for turn in bare.turns()]
    assert sorted(found) == [["Answer 1"], ["Question 0", "Answer 0"], ["Question 2", "Answer 2"]]


def test_a_row_that_its_translator_fails_on_is_skipped_and_counted(chat):
    def fragile(row, _of_subagent):
        text = row["message"]["content"]
        return 0, [Prompt(text, text)]

    chat.bookkeeping("unknown")
    chat.user("Go on.")
    with chat.path.open("rb") as file:
        (first,) = reader = Reader(file, fragile, 0, 0)
    assert (first.prompt.text, reader.last.prompt.text) == (OPENING[1], "Go on.")
    assert (reader.unreadable, reader.first_unreadable) == (1, 2)


def test_a_long_paste_takes_no_room_from_the_users_words(chat):
    words = "Keep the cents as integers in every table. " * 100
    chat.assistant("Done.")
    chat.user(f"```\n{'row 12 failed, ' * 1000}\n```\n{words}")
    (pasted, text), typed = requests(chat)[1]
    assert (pasted, typed) == ("pasted", ("typed", words.strip()))
    assert 2700 < len(text) <= 3000
