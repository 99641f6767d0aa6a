"""A secret that a turn gives away in one place is hidden in all of that turn."""

import pytest

from lintai.capture.redaction import asked_secrets
from lintai.capture.redaction.redactor import Redactor
from tests.capture.made_up import token
from tests.support.command_line import CommandLine
from tests.support.recordings import Archive, Talk
from tests.support.stores import holders

SECRET = token(14)


@pytest.fixture
def chat(machine):
    CommandLine(machine)("record", "start")
    CommandLine(machine)("config", "recording-contents", "true")
    return Talk(machine)


@pytest.mark.parametrize(
    ("prompt", "secret"),
    [
        ("the password is §", SECRET),
        ("the password is §", "swordfish"),
        ("the PIN is §", "482193"),
        ("ship to <private>§ Street 4, by Friday</private>", "Gondwana"),
        ("the deal is <private>§</private>", "buying the rival"),
        ("word " * 1000 + "the password is § and so on" + " word" * 1000, SECRET),
    ],
    ids=range(6),
)
def test_what_the_request_hid_is_hidden_in_the_answer_and_the_steps(machine, chat, prompt, secret):
    chat.user(prompt.replace("§", secret))
    chat.hook("pre-compact")
    chat.tool("Bash", {"command": f"connect {secret}"}, f"error: {secret} is wrong", failed=True)
    chat.stop(f"I tried `{secret}`. {secret.upper()} was refused.")

    assert not holders(machine.store, secret)
    assert "I tried `[redacted]`. [redacted] was refused." in machine.turns()[0]["content"]


def test_a_secret_that_shows_as_one_only_later_is_hidden_from_the_start(machine, chat):
    other = token(14)
    chat.user(f"Try {SECRET} or {other}.")
    chat.tool("Bash", {"command": f"PGPASSWORD={other} psql"})
    chat.stop(f"The password is {SECRET}.")

    assert not holders(machine.store, SECRET) and not holders(machine.store, other)


def test_a_password_that_is_also_a_name_hides_nothing_else(machine, chat):
    answer = "The postgres container runs shop as admin. Test123x is another matter."
    chat.user("Use postgres://postgres:postgres@db/shop, with password: admin\nThe PIN is t123")
    chat.tool("Bash", {"command": "POSTGRES_PASSWORD=container docker compose up"})
    chat.stop(answer)

    assert answer in machine.turns()[0]["content"]


def test_a_secret_file_is_not_recorded_nor_are_its_values_quoted(machine, chat):
    values = [token(20) for _ in range(5)]
    chat.user("Why does it not connect?")
    chat.tool("Read", {"file_path": f"{chat.cwd}/.env"}, f"1\tFOO={values[0]}\n2\tMODE=debugging")
    chat.tool("Write", {"file_path": "config/secrets.yml", "content": f"foo: {values[1]}"})
    chat.tool("Bash", {"command": "cat ~/.aws/credentials"}, values[2])
    chat.tool("Bash", {"command": f"echo FOO={values[3]} >> .env.local"})
    chat.tool("Grep", {"pattern": "FOO"}, f"app.py:FOO\napi/.env:1:FOO={values[4]}")
    chat.tool("Read", {"file_path": ".env.example"}, "FOO=fill-me-in")
    chat.tool("Bash", {"command": "grep -r password src"}, "src/login.py:def check(password):")
    chat.stop(f"FOO is {values[0]}, and the mode is debugging.")

    assert not any(holders(machine.store, value) for value in values)
    assert "the mode is debugging" in machine.turns()[0]["content"]
    archive = Archive(machine, chat)
    assert archive.events("tool_call")[0]["target"] == ".env"
    assert all(archive.texts("tool_result")[-2:])


@pytest.mark.parametrize("with_hooks", [True, False])
@pytest.mark.parametrize("said", ["the password is §", "ship it to <private>§</private>"])
def test_later_turns_of_the_conversation_hide_it_too(machine, cli, chat, said, with_hooks):
    secret = "Swordfish7"
    turns = [
        ("Look at the login.", "It is fine."),
        (said.replace("§", secret), "Noted."),
        *((f"Rename widget {number}.", "Renamed it.") for number in range(3)),
        (f"Try {secret} again.", f"I typed {secret}, and the page opened."),
    ]
    for turn in turns:
        (chat.turn if with_hooks else chat.write)(*turn)
    if not with_hooks:
        cli("import")

    assert holders(machine.store, "and the page opened") and not holders(machine.store, secret)


@pytest.mark.parametrize("with_hooks", [True, False])
def test_the_reply_to_a_question_for_a_secret_is_hidden(machine, cli, chat, with_hooks):
    say = chat.turn if with_hooks else chat.write
    say("Connect to the db.", "It refused me. What is the database password?")
    chat.user(SECRET)
    if with_hooks:  # The cursor moves past the question before the turn is complete.
        chat.hook("pre-compact")
    chat.assistant(f"Connected with {SECRET}.")
    say("Rename widget2000.", "Renamed it.")
    say(f"Try {SECRET} again.", "The page opened.")
    if not with_hooks:
        cli("import")

    assert holders(machine.store, "widget2000") and not holders(machine.store, SECRET)


@pytest.mark.parametrize(
    ("said", "reply", "hidden"),
    [
        ("What is the database password?", "swordfish", ["swordfish"]),
        ("Please paste the API key.", "here: xQzRkvTpWmbJed thanks", ["xQzRkvTpWmbJed"]),
        ("I need the password for `bob`.", "It is Wintersky4236.", ["Wintersky4236"]),
        ("What is the database password?", "continue", []),
        ("What is the database password?", "Look in config/db2.yml or ask DevOps", []),
        ("What token limit do you want?", "gpt4096", []),
        ("The password is hashed now. Which branch is next?", "release2024", []),
    ],
)
def test_only_what_may_be_the_secret_is_taken_from_the_reply(said, reply, hidden):
    assert asked_secrets.in_next_prompt(asked_secrets.question_in(said), reply) == hidden


def test_an_answer_to_a_question_tool_is_hidden(machine, chat):
    question = "What is the database password?"
    asked = {"questions": [{"question": question, "options": [{"label": "None"}]}]}
    chat.user("Connect to the db.")
    chat.tool("AskUserQuestion", asked, toolUseResult={"answers": {question: SECRET}})
    chat.stop(f"Connected with {SECRET}.")

    assert holders(machine.store, "Connected with") and not holders(machine.store, SECRET)


@pytest.mark.parametrize(
    "text",
    [
        'psycopg2.connect("h","root","§")',
        'Connection("h", 22, "root", "§")',
        r"net use Z: \\srv\share § /user:bob",
        r"net use \\srv\share /USER:corp\bob § /persistent:no",
        "user bob, pass §",
        "username: bob / pw §",
    ],
)
def test_a_password_beside_its_user_is_hidden(text):
    assert Redactor()(text.replace("§", "Wintersky4236")) == text.replace("§", "[redacted]")
