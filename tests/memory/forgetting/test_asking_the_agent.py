"""A turn that forgets something must not store it again."""

import shutil

import pytest

from lintai.capture.entries import ToolCall
from lintai.capture.turns.own_use import asks_to_forget, forgets, quotes_memory
from tests.clients import test_agy as agy
from tests.support import gemini
from tests.support.recordings import Archive, Talk
from tests.support.rollout import Rollout
from tests.support.stores import captured, holders, opened

WORD = "Wombatfjord"
REQUEST = f"Forget what I told you about {WORD}."
ANSWER = f"I erased the memory that {WORD} is about to leave."
TOOL = "mcp__lint-ai__memory_forget"
TARGET = {"target": {"matching": WORD}}


@pytest.fixture
def chat(machine, cli):
    cli("record", "start")
    cli("config", "recording-contents", "true")
    return Talk(machine)


def assert_gone(machine, cli, *provider):
    cli("import", *provider)
    cli("status")  # Finishes a purge.
    assert not holders(machine.store, WORD)
    cli("rebuild", "--check")


@pytest.mark.parametrize(
    ("tool", "input"), [(TOOL, TARGET), ("Bash", {"command": f"lintai forget --matching {WORD}"})]
)
def test_the_preview_and_the_erasure_leave_no_text_and_need_no_purge(
    machine, cli, chat, tool, input
):
    chat.turn("Rename the widget.", "Renamed it.")
    for prompt in (REQUEST, "Yes."):
        chat.user(prompt)
        chat.tool(tool, input, f"Matched: {WORD}")
        chat.assistant(ANSWER)
        chat.stop(ANSWER)
        assert not holders(machine.store, WORD)
    chat.turn("Now the gadget.", "Renamed that too.").end()

    assert not cli.json("status")["purge_pending"]
    assert captured(machine) == ["Rename the widget.", "Now the gadget."]
    assert "erased" in Archive(machine, chat).manifest["incomplete"]
    cli("sessions", "promote", chat.session)
    assert_gone(machine, cli)


@pytest.mark.parametrize("with_hooks", [True, False])
def test_the_request_that_the_agent_asked_back_about_goes_too(machine, cli, chat, with_hooks):
    chat.write(REQUEST, f"Shall I erase that {WORD} is about to leave?")
    if with_hooks:
        chat.stop()
        assert holders(machine.store, WORD)
    fork = Talk(machine)
    shutil.copy(chat.path, fork.path)
    chat.user("Yes.")
    chat.tool(TOOL, TARGET)
    chat.assistant("Done.")
    if with_hooks:
        chat.stop("Done.")

    assert_gone(machine, cli)


def test_an_earlier_turn_stays_unless_it_asked_for_the_erasure(machine, cli, chat):
    chat.turn("Don't forget that money is integer cents.", "Noted.")
    chat.user(REQUEST)
    chat.tool(TOOL, TARGET)
    chat.stop("Done.")
    chat.user("Forget Redis, and use a table.")
    chat.tool("Edit", {"file_path": "queue.py"})
    chat.stop("It uses a table now.")
    chat.user(REQUEST)
    chat.tool(TOOL, TARGET)
    chat.stop("Done.")
    chat.turn("Forget the table too.", "I will.")

    assert len(machine.turns()) == 3


def test_a_checkpoint_from_before_the_call_is_erased(machine, cli, chat):
    chat.user(REQUEST)
    chat.tool("Bash", {"command": "ls"})
    chat.hook("pre-compact")
    assert holders(machine.store, WORD)
    chat.tool(TOOL, TARGET)
    chat.stop(ANSWER)

    assert_gone(machine, cli)


def test_an_erasure_that_the_transcript_does_not_show_counts(machine, cli, chat):
    cli("remember", f"{WORD} is about to leave.")
    chat.user(REQUEST)
    chat.tool("Agent", {"prompt": "Erase it."})
    cli("forget", "--matching", WORD, "--yes")
    chat.assistant(ANSWER)
    chat.stop(ANSWER)

    assert_gone(machine, cli)


def test_the_other_clients_forgetting_turns_are_left_out(machine, cli):
    rollout = Rollout(machine.home / ".codex/sessions/rollout-a.jsonl", machine.repo)
    rollout.ask(REQUEST)
    rollout.call("memory_forget", TARGET, "ok", namespace="mcp__lint_ai")
    rollout.answer(ANSWER)
    rollout.hook(machine, "stop", last_assistant_message=ANSWER)
    chat = gemini.Chat(machine)
    chat.ask(REQUEST)
    chat.model("", gemini.call("mcp_lint-ai_memory.forget", TARGET))
    chat.model(ANSWER)
    chat.hook("after-agent", prompt=REQUEST, prompt_response=ANSWER)
    steps = agy.Conversation(machine)
    steps.user(REQUEST)
    arguments = {"ServerName": "lint-ai", "ToolName": "memory.forget", "Arguments": TARGET}
    steps.step("PLANNER_RESPONSE", tool_calls=[{"name": "call_mcp_tool", "args": arguments}])
    steps.step("PLANNER_RESPONSE", ANSWER)
    steps.hook("stop", terminationReason="NO_TOOL_CALL", fullyIdle=True)

    for provider in ("codex", "gemini", "agy"):
        assert cli.json("import", "--provider", provider)["without_content"] == 1
    with opened(machine) as store:
        assert len(store.log.read(types=["TranscriptRead"])) >= 3
    assert not holders(machine.store, WORD)


def test_what_a_look_into_memory_showed_is_not_kept(machine, cli, chat):
    chat.user("Look around.")
    chat.tool("Bash", {"command": f"lintai search {WORD} | grep x"}, "Error: nothing", failed=True)
    found = f"./.lint-ai/claude-memory/a.md:error: {WORD} leaves"
    chat.tool("Bash", {"command": "grep -r leaves ."}, found)
    chat.tool("Bash", {"command": "grep -r leaves . && false"}, found, failed=True)
    chat.tool("Grep", {"pattern": "leaves"}, found)
    chat.tool("Bash", {"command": "ls -aF"}, ".lint-ai/\nREADME.md")
    chat.stop("Nothing there.")

    assert not holders(machine.store, WORD)
    assert Archive(machine, chat).texts("tool_result")[-1] == ".lint-ai/\nREADME.md"


@pytest.mark.parametrize(
    "start",
    [
        "lintai",
        "cd /srv && ~/.local/bin/lint-ai",
        "LINT_AI_SCOPE=trial timeout 60 lintai",
        '"/Users/a b/bin/lintai"',
        "/Users/a\\ b/bin/lintai",
        "C:\\Tools\\lintai.exe",
        "uv run --quiet lintai",
        "uvx --from ./lintai lintai-memory",
        "bash -lc 'lintai",
        "echo 96da8c78 | xargs -n 1 lintai",
        "for id in a b; do lintai \\\n",
        "echo $(lintai",
    ],
)
def test_our_command_is_known_however_it_is_started(start):
    assert forgets(ToolCall("", "command", f"{start} forget 96da8c78 --yes"))
    listing = ToolCall("", "command", f"{start} list")
    assert quotes_memory(listing) and not forgets(listing)


@pytest.mark.parametrize(
    "command",
    [
        "lintai forget --help",
        "grep 'lintai forget' docs",
        'git commit -m "lintai forget"',
        "lint x",
    ],
)
def test_talking_about_the_command_is_no_erasure(command):
    assert not forgets(ToolCall("", "command", command))


def test_a_request_to_forget_is_told_from_other_uses_of_its_words():
    asking = ["please forget my address", "Remove that from your memory", "wipe what I said"]
    other = ["don't forget the tests", "I forget how it works", "remove the memory leak", "drop it"]
    assert all(map(asks_to_forget, asking)) and not any(map(asks_to_forget, other))
