"""What a turn's record holds, from transcripts in the shapes that Claude Code writes."""

import json
from pathlib import PurePath

import msgspec
import pytest

from lintai.base import fence
from lintai.capture.record.turn_record import RESULT_BYTES, WITHHELD, make_record
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.shell.error_lines import error_line
from lintai.capture.turns.turn_reader import Reader
from lintai.clients.claude.transcript import translate
from tests.capture.made_up import key_rows, pem
from tests.support.conversation import Conversation

FINDING = "The total is short because int() truncates the discounted float before rounding."


class Folder:
    def __init__(self, path):
        self.home, self.repo = path, PurePath("/home/dev/shop")


@pytest.fixture
def chat(tmp_path):
    return Conversation(Folder(tmp_path))


def turns(chat):
    with chat.path.open("rb") as file:
        reader = Reader(file, translate, 0, 0)
        return [*reader, reader.last]


def records(chat, **settings):
    made = (make_record(turn, Redactor(**settings), chat.cwd) for turn in turns(chat))
    return [record for record in made if record]


def said(chat):
    return [(record.request, record.result, record.finished) for record in records(chat)]


def append(chat, **row):
    with chat.path.open("a") as file:
        print(json.dumps(row), file=file)


def test_only_what_was_typed_and_answered_is_kept(chat):
    append(chat, type="summary", summary="JUNK")
    append(chat, type="queue-operation", content="JUNK")
    chat.user("<local-command-caveat>JUNK</local-command-caveat>", isMeta=True)
    chat.user("<command-name>/clear</command-name>\n<command-message>JUNK</command-message>")
    chat.user("<local-command-stdout>JUNK</local-command-stdout>")
    texts = ["<ide_opened_file>JUNK</ide_opened_file>", "Fix the total."]
    image = {"type": "image", "source": {"type": "base64", "data": "JUNK"}}
    chat.user([image, *({"type": "text", "text": text} for text in texts)])
    append(chat, type="api-request-blob", message={"role": "user", "content": "JUNK"})
    context = {"type": "hook_additional_context", "content": ["JUNK"]}
    append(chat, type="attachment", attachment=context)
    chat.row("assistant", [{"type": "thinking", "thinking": "JUNK"}])
    chat.assistant("Now let me read the cart code to see how the JUNK total is computed there.")
    chat.tool("Bash", {"command": "echo JUNK"}, "JUNK")
    chat.row("user", "JUNK", isSidechain=True)
    chat.assistant("JUNK", isSidechain=True)
    chat.row("user", "JUNK", isCompactSummary=True)
    chat.assistant(FINDING, "tool_use")
    chat.tool("Read", {"file_path": f"{chat.cwd}/JUNK.md"}, "JUNK")
    chat.tool("Edit", {"file_path": f"{chat.cwd}/cart.py", "new_string": "JUNK"})
    chat.tool("Edit", {"file_path": "JUNK.py"}, "<tool_use_error>JUNK</tool_use_error>", True)
    chat.assistant("<thinking>JUNK</thinking>\nFixed.")
    (record,) = records(chat)
    assert (record.request, record.result) == ("Fix the total.", f"{FINDING}\n\nFixed.")
    assert record.paths == ("cart.py",)
    assert b"JUNK" not in msgspec.json.encode(record)


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (
            "<command-message>audit</command-message>\n<command-name>/audit</command-name>\n"
            "<command-args>cart.py</command-args>",
            "/audit cart.py",
        ),
        ("<system-reminder>JUNK</system-reminder>\nWhy?", "Why?"),
        ('<system-reminder source="x">JUNK</system-reminder>Why?', "Why?"),
        ("What does <system-reminder> mean?", "What does <system-reminder> mean?"),
        ("<user-memory-input>Use pnpm.</user-memory-input>", "Use pnpm."),
        (f"Why?\n{fence.OPEN}\nRecalled JUNK\n> JUNK\n{fence.CLOSE}", "Why?"),
        ("caf\udc88 \ud83d 修复", "caf\ufffd \ufffd 修复"),
    ],
    ids=range(7),
)
def test_a_request_is_what_the_user_typed(chat, written, typed):
    chat.write(written, "Done.")
    assert said(chat) == [(typed, "Done.", True)]


def test_a_reply_over_several_rows_is_kept_whole_and_once(chat):
    chat.user("Which rule?")
    message = {"id": "msg_1"}
    chat.row("assistant", [{"type": "thinking", "thinking": "Hm."}], message=message)
    for text in ("Half", "Half up.", "Half up.", "In cents."):
        chat.assistant(text, message=message)
    assert said(chat) == [("Which rule?", "Half up.\n\nIn cents.", True)]


@pytest.mark.parametrize("written", [0, 1, 2])
@pytest.mark.parametrize("joint", ["", "\n", "\n\n"])
def test_a_hooks_answer_gives_the_same_revision_as_the_finished_file(chat, written, joint):
    blocks = ["Half up.", "In cents."]
    chat.user("Which rule?")
    for text in blocks[:written]:
        chat.assistant(text)
    (early,) = turns(chat)
    early.conclude(joint.join(blocks))
    for text in blocks[written:]:
        chat.assistant(text)
    assert early.finished and early.extent == turns(chat)[0].extent


def test_an_announcement_with_a_reason_is_kept(chat):
    decision = "I'll keep money as integer cents, because float rounding broke the invoices."
    chat.user("Go on.")
    chat.assistant(decision, "tool_use")
    chat.tool("Bash", {"command": "true"})
    chat.assistant("Done.")
    assert decision in records(chat)[0].result


def test_a_shell_escape_and_its_output_are_not_a_request(chat):
    chat.write("Hello there.", "Hello.")
    chat.user("<bash-input>cat JUNK</bash-input>")
    chat.user("<bash-stdout>JUNK</bash-stdout><bash-stderr></bash-stderr>")
    chat.assistant(FINDING)
    assert said(chat) == [("Hello there.", "Hello.", True), ("", FINDING, True)]


def test_a_task_notification_continues_the_turn_that_started_the_task(chat):
    chat.user("Find the callers.")
    call = chat.tool("Agent", {"prompt": "JUNK"})
    chat.assistant("It is running.")
    notice = f"<task-notification><tool-use-id>{call}</tool-use-id>JUNK</task-notification>"
    chat.user(notice, origin={"kind": "task-notification"})
    chat.assistant("Only the test.")
    assert said(chat) == [("Find the callers.", "It is running.\n\nOnly the test.", True)]


def test_an_interruption_or_an_api_error_leaves_a_turn_unfinished(chat):
    chat.user("One.")
    chat.assistant("Starting", None)
    chat.row("user", [{"type": "text", "text": "[Request interrupted by user]"}])
    chat.user("Two.")
    chat.assistant("Starting", None)
    chat.assistant("API Error: JUNK", isApiErrorMessage=True, message={"model": "<synthetic>"})
    chat.user("/etc/hosts is wrong")
    assert said(chat) == [
        ("One.", "Starting", False),
        ("Two.", "Starting", False),
        ("/etc/hosts is wrong", "", False),
    ]


def test_what_is_typed_during_a_turn_joins_its_request(chat):
    chat.user("Set up a server.")
    refusal = "The user doesn't want to proceed. To tell you how to proceed, the user said:\npnpm"
    chat.tool("Bash", {"command": "npm install"}, refusal, failed=True)
    append(chat, type="attachment", attachment={"type": "queued_command", "prompt": "port 81"})
    (record,) = records(chat)
    assert (record.request, record.failures) == ("Set up a server.\npnpm\nport 81", ())


def test_a_refusal_that_looks_like_an_error_is_no_failure(chat):
    chat.user("Commit it.")
    for output in ("wait, add the icon first", "bash: gti: command not found"):
        call = chat.tool("Bash", {"command": output[:4]}, None)
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": True}
        chat.row("user", [result], version="2.0.5")
    assert [failure.command for failure in records(chat)[0].failures] == ["bash"]


def test_a_failed_command_leaves_one_line(chat):
    chat.user("Test it.")
    output = "Exit code 1\nTraceback:\n  JUNK\nAssertionError: 904 != 905\nFAILED"
    chat.tool("Bash", {"command": "cd /home/dev/shop && pytest -q"}, output, failed=True)
    chat.tool("Bash", {"command": "cd /home/dev/shop && pytest -q"})
    chat.tool("Bash", {"command": "DB_PASSWORD=hunter22 \\\n make"}, "Exit code 2", True)
    assert [msgspec.structs.astuple(failure) for failure in records(chat)[0].failures] == [
        ("pytest -q", "AssertionError: 904 != 905", True, ""),
        ("DB_PASSWORD=[redacted] make", "failed", False, ""),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "error[E0308]: mismatched types",
        "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
        "fatal: not a git repository",
        "bash: pnpm: command not found",
        "ModuleNotFoundError: No module named 'shop'",
        "--- FAIL: TestTotal",
    ],
)
def test_the_telling_line_of_an_output_is_found(line):
    assert error_line(f"Exit code 1\nBuilding\n\x1b[31m{line}\x1b[0m\n" + "done\n" * 20_000) == line


def test_output_that_names_no_error_or_is_private_is_not_quoted():
    assert error_line(f"a row\n<private>\nerror: JUNK\n</private>{pem(key_rows())}") == "failed"


@pytest.mark.parametrize(
    ("tool", "input"),
    [
        ("Read", {"file_path": "/home/dev/shop/vault/a.txt"}),
        ("Write", {"file_path": "/home/dev/shop/app/.env"}),
        ("Grep", {"path": "vault"}),
        ("Bash", {"command": "docker run --env-file=.env shop"}),
        ("Bash", {"command": "grep -r a vault|head"}),
        ("Agent", {"prompt": "Summarise vault/a.txt"}),
    ],
)
def test_a_turn_that_touches_an_excluded_path_keeps_only_its_request(chat, tool, input):
    chat.user("Look it up.")
    chat.tool(tool, input)
    chat.assistant("It says JUNK.")
    chat.write("And the vault in general?", "It is a folder.")
    touched, other = records(chat, excluded=["vault/", ".env", "dev"])
    assert (touched.request, touched.result, touched.paths) == ("Look it up.", WITHHELD, ())
    assert other.result == "It is a folder."


def test_rows_of_any_shape_are_passed_over(chat):
    chat.write("One.", "Yes.")
    for odd in (None, 1, "x", [], [None, {"type": "text", "text": 1}], {"content": {"a": 1}}):
        for kind in ("user", "assistant", "attachment", odd):
            append(chat, type=kind, message=odd, attachment=odd, timestamp=odd, origin=odd)
            append(chat, type=kind, message={"content": odd if odd != "x" else 2}, uuid=odd)
    assert said(chat) == [("One.", "Yes.", True)]


def test_the_briefing_quotes_the_final_answer_and_not_the_prose_before_it(machine, talk):
    conversation = talk()
    conversation.user("Why is the total short?")
    conversation.assistant(FINDING, "tool_use")
    conversation.tool("Edit", {"file_path": "cart.py"})
    conversation.stop("The cart now shows the same total as the invoice.")

    assert FINDING in machine.turns()[0]["content"]
    assert "Result: The cart now shows the same total" in talk().start()


@pytest.mark.parametrize("findings", [0, 300])
def test_the_remark_on_a_failed_command_is_kept(chat, findings):
    remark = "The venv lacks the driver; installing."
    chat.user("Add an index.")
    for step in range(2 * findings + 1):
        if step == findings:
            chat.tool("Bash", {"command": "migrate"}, "Error: no module", failed=True)
            chat.assistant("Let me see.", "tool_use")
            chat.tool("Bash", {"command": "pip list"})
            chat.assistant(remark, "tool_use")
            chat.tool("Bash", {"command": "pip install driver"})
        chat.assistant(f"{FINDING} {step}" if findings else "Now on to the JUNK, then.", "tool_use")
        chat.tool("Bash", {"command": "ls"})
    chat.assistant("Added the index.")

    (record,) = records(chat)
    assert remark in record.result and "JUNK" not in record.result
    assert record.result[record.answer_at :] == "Added the index."
    assert len(record.result.encode()) <= RESULT_BYTES


def test_an_error_that_comes_again_is_told_with_the_remark_that_solved_it(talk):
    error = "ModuleNotFoundError: No module named 'psycopg2'"
    conversation = talk()
    conversation.user("Add an index on orders.")
    conversation.tool("Bash", {"command": "migrate"}, error, failed=True)
    conversation.assistant("The venv lacks the module psycopg2; installing.", "tool_use")
    conversation.tool("Bash", {"command": "migrate"})
    conversation.stop("Added the index.")

    assert "venv lacks the" in talk().hook("post-tool-use-failure", tool_name="Bash", error=error)
