"""What a recording holds, and when."""

import os

import pytest

from lintai.capture import recorder
from tests.support.conversation import Conversation
from tests.support.recordings import Archive, Talk
from tests.support.stores import DECISION, QUESTION, captured
from tests.support.waiting import next_millisecond

USAGE = {"input_tokens": 7, "cache_read_input_tokens": 900, "output_tokens": 40}


def secret():
    return f"ghp_{os.urandom(18).hex()}"


def test_a_conversation_is_recorded_from_its_start_to_its_end(machine, cli):
    talk = Talk(machine)
    talk.start()
    talk.ask("Fix the cart.")
    talk.user("Fix the cart.", version="2.1.0")
    talk.assistant("Let me look.", "tool_use")
    talk.tool("Read", {"file_path": str(machine.repo / "cart.py")}, "total = 1")
    talk.tool("Bash", {"command": "make test"}, "Error: no rule", failed=True)
    talk.assistant("Fixed.", message={"id": "m1", "model": "opus", "usage": USAGE})
    talk.stop("Fixed.")
    archive = Archive(machine, talk.end())

    assert archive.texts("prompt", "message", "answer") == [
        "Fix the cart.",
        "Let me look.",
        "Fixed.",
    ]
    calls, results = archive.events("tool_call"), archive.events("tool_result")
    assert [(c["tool"], c["kind"], c["target"]) for c in calls] == [
        ("Read", "read", "cart.py"),
        ("Bash", "command", "make test"),
    ]
    assert [(r["call"], r["state"], r["text"]) for r in results] == [
        (calls[0]["call"], "done", None),
        (calls[1]["call"], "failed", "Error: no rule"),
    ]
    [usage] = archive.events("usage")
    assert usage["tokens"] == {"input": 7, "cache_write": None, "cache_read": 900, "output": 40}
    assert [h["moment"] for h in archive.events("hook")] == ["start", "prompt", "answered", "end"]
    expected = {"version": 1, "complete": True, "turns": 1, "models": ["opus"], "branch": "main"}
    expected |= {"client_version": "2.1.0", "revision": machine.git("rev-parse", "HEAD")}
    assert expected.items() <= archive.manifest.items()
    assert archive.manifest["events"] == len(archive.events())
    assert calls[0]["turn"] == cli.json("search", "cart")["results"][0]["id"]
    cli("rebuild", "--check")


def test_nothing_is_recorded_unless_asked_for(machine, cli):
    cli("record", "stop")
    Talk(machine).whole((DECISION, "Noted."))

    assert not (machine.store / "claude-sessions").exists()
    assert b"StepRecorded" not in machine.stored_bytes()


def test_with_memory_off_it_records_but_neither_remembers_nor_injects(machine, cli):
    cli("remember", DECISION)
    cli("disable")
    talk = Talk(machine)

    assert talk.start() == talk.ask(QUESTION) == ""
    talk.turn(QUESTION, "Lanterns.").end()
    cli("enable")
    Talk(machine).start()
    assert Archive(machine, talk).texts("answer") == ["Lanterns."]
    assert captured(machine) == []


def test_only_turns_made_wholly_while_it_was_on_are_recorded(machine, cli):
    talk = Talk(machine)
    talk.start()
    talk.turn("First.", "One.")
    cli("record", "stop")
    talk.write("Private.", "Two.")  # Its hook is missed.
    talk.user("Half private.")
    cli("record", "start")
    talk.assistant("Three.")
    talk.stop("Three.")
    archive = Archive(machine, talk.turn("Last.", "Four.").end())

    assert archive.texts("prompt", "answer") == ["First.", "One.", "Last.", "Four."]
    assert archive.manifest["incomplete"] == ["recording-off"]


@pytest.mark.parametrize("memory", ["enable", "disable"])
def test_a_killed_session_is_picked_up_by_the_next_and_marked_incomplete(machine, cli, memory):
    cli(memory)
    talk = Talk(machine)
    talk.start()
    talk.write("First.", "One.")
    talk.user("Second.")
    talk.tool("Bash", {"command": "sleep 99"}, None)
    Talk(machine).start()

    archive = Archive(machine, talk)
    assert archive.texts("prompt") == ["First.", "Second."]
    assert archive.manifest["incomplete"] == ["no-end", "unfinished-turn"]
    assert "sleep 99" in cli("sessions", "show", talk.session[:8])


@pytest.mark.parametrize("written", [0, 1, 2])
def test_an_answer_that_reaches_the_transcript_late_is_recorded_once(machine, cli, written):
    talk, blocks = Talk(machine), ["It was a float.", "It is cents now."]
    message = {"id": "m1", "usage": USAGE}
    talk.user("Why?")
    for block in blocks[:written]:
        talk.assistant(block, message=dict(message))
    talk.stop("\n".join(blocks))
    for block in blocks[written:]:
        talk.assistant(block, message=dict(message))
    archive = Archive(machine, talk.end())

    assert [text.split() for text in archive.texts("answer")] == [" ".join(blocks).split()]
    assert len(archive.events("usage")) == 1


def test_a_compaction_and_an_api_error_are_recorded(machine, cli):
    talk = Talk(machine)
    talk.user("Go on.")
    talk.tool("Bash", {"command": "ls"})
    talk.hook("pre-compact")
    talk.row("system", "", subtype="compact_boundary")
    talk.row("user", "A summary of other turns.", isCompactSummary=True)
    talk.assistant("API Error: 529 overloaded", isApiErrorMessage=True)
    archive = Archive(machine, talk.end())

    steps = [event for event in archive.events() if event["turn"]]
    types = ["prompt", "tool_call", "tool_result", "compaction", "interruption"]
    assert [step["type"] for step in steps] == types
    assert steps[-1]["error"] == "API Error: 529 overloaded"
    assert b"summary of other" not in machine.stored_bytes()


def test_a_subagent_whose_hook_was_missed_is_recorded_apart_from_its_parent(machine, cli):
    talk, helper = Talk(machine), Talk(machine)
    helper.path = talk.path.with_suffix("") / "subagents/agent-a1.jsonl"
    helper.path.parent.mkdir(parents=True)
    talk.user("Delegate.")
    helper.user("Count the callers.", isSidechain=True, agentId="a1")
    helper.assistant("Two.", isSidechain=True, message={"model": "haiku", "usage": USAGE})
    talk.assistant("There are two.", message={"model": "opus", "usage": USAGE})
    archive = Archive(machine, talk.end())

    used = {(event["agent"], event["model"]) for event in archive.events("usage")}
    assert used == {("a1", "haiku"), (None, "opus")}
    assert (archive.manifest["turns"], archive.manifest["models"]) == (1, ["opus"])


def test_what_was_injected_is_recorded_with_its_size(machine, cli):
    id = cli.json("remember", DECISION)["id"]
    talk = Talk(machine)
    block = talk.start()

    archive = Archive(machine, talk)
    assert [(e["memory"], e["text"]) for e in archive.events("injection")] == [(id, DECISION)]
    assert archive.events("hook")[0]["context_bytes"] == len(block.encode())


@pytest.mark.usefixtures("with_contents")
def test_equal_calls_share_a_fingerprint_even_when_their_input_is_cut(machine, cli):
    talk, long = Talk(machine), "x " * 3000
    talk.user("Look.")
    talk.tool("Grep", {"pattern": f"{long}a{long}", "path": "src"})
    talk.tool("Grep", {"path": str(machine.repo / "src"), "pattern": f"{long}a{long}"})
    talk.tool("Grep", {"pattern": f"{long}b{long}", "path": "src"})
    talk.stop("Seen.")

    first, second, third = (c["fingerprint"] for c in Archive(machine, talk).events("tool_call"))
    assert first == second != third


@pytest.mark.usefixtures("with_contents")
def test_no_secret_reaches_the_disk_from_any_part_of_a_turn(machine, cli):
    talk, key, password = Talk(machine), secret(), os.urandom(9).hex()
    talk.user(f"Use {key} to log in.")
    talk.assistant(f"Trying {key}.", "tool_use")
    talk.tool("Bash", {"command": f"login {key}"}, f"Error: bad token {key}", failed=True)
    talk.tool("mcp__db__connect", {"db": {"password": password}, "notes": [f"a\n{key}"]})
    talk.tool("Read", {"file_path": f"/tmp/{key}"}, "filler\n" * 9000 + key)
    talk.stop(f"{key} is wrong.")

    assert Archive(machine, talk).events("prompt")[0]["redacted"]
    assert len(Archive(machine, talk).events("tool_result")) == 3
    assert key[4:].encode() not in machine.stored_bytes()
    assert password.encode() not in machine.stored_bytes()


@pytest.mark.usefixtures("with_contents")
def test_a_turn_that_touches_an_excluded_path_keeps_only_its_prompt(machine, cli):
    cli("config", "exclude-paths", "payroll")
    talk = Conversation(machine)
    talk.user("Who earns most?")
    talk.tool("Read", {"file_path": str(machine.repo / "payroll/salaries.csv")}, "Ada,9000")
    talk.stop("Ada does.")

    texts = Archive(machine, talk).texts("prompt", "tool_result", "answer")
    assert texts == ["Who earns most?", None, None]
    assert b"salaries" not in machine.stored_bytes()


@pytest.mark.parametrize(
    "tool, input",
    [
        ("mcp__lint-ai__search", {"query": "lanterns"}),
        ("mcp__plugin_lintai_lint-ai__memory_ingest", {"content": "lanterns"}),
        ("Bash", {"command": "cd x && lintai search lanterns"}),
        ("Read", {"file_path": ".lint-ai/claude-memory/note.md"}),
    ],
)
@pytest.mark.usefixtures("with_contents")
def test_a_result_that_quotes_memories_keeps_its_size_but_not_its_text(machine, cli, tool, input):
    talk = Talk(machine)
    talk.user("Look it up.")
    call = talk.tool(tool, input, output=None)
    next_millisecond()  # A result in the same millisecond as its call has no known duration.
    returned = {"type": "tool_result", "tool_use_id": call, "content": "lanterns glow"}
    talk.row("user", [returned], promptId=talk.prompt_id)
    talk.stop("Found.")

    [result] = Archive(machine, talk).events("tool_result")
    assert (result["bytes"], result["text"]) == (13, None)
    assert result["ms"] is not None
    assert b"lanterns" not in machine.stored_bytes()


@pytest.mark.slow
@pytest.mark.usefixtures("with_contents")
def test_an_endless_turn_is_bounded_and_keeps_its_answer(machine, cli):
    talk = Talk(machine)
    talk.start()
    talk.user("word " * 20_000)
    for number in range(2100):
        talk.tool("Bash", {"command": f"step {number}"}, "output\n" * 500)
    talk.assistant("All done.")
    talk.stop("All done.")
    archive = Archive(machine, talk.end())

    [prompt] = archive.events("prompt")
    assert prompt["cut"] and len(prompt["text"]) <= recorder.PROMPT_BYTES
    results = archive.texts("tool_result")
    assert len(results) == recorder.MAX_STEPS // 2
    assert 0 < sum(len(text or "") for text in results) <= recorder.TURN_DETAIL_BYTES
    assert archive.texts("answer") == ["All done."]
    assert archive.manifest["incomplete"] == ["too-many-steps"]


@pytest.mark.usefixtures("with_contents")
def test_odd_rows_and_texts_are_recorded_as_far_as_they_make_sense(machine, cli):
    talk = Talk(machine)
    talk.user("Half \ud83d and \x1b[31mred\u2028.")
    talk.tool("Read\x1b[2J", {"\udc00": [[{"a": None}]], "file_path": 3}, [{"type": "image"}])
    talk.assistant(
        "Ok.", message={"model": 3, "usage": {"input_tokens": 2**70, "output_tokens": "4"}}
    )
    talk.stop("Ok.")

    assert set(Archive(machine, talk).events("usage")[0]["tokens"].values()) == {None}
    assert "\x1b" not in cli("sessions", "show", talk.session, "--full")


def test_a_turn_missed_while_memory_was_on_is_not_lost_to_a_sweep_for_the_recording(machine, cli):
    talk = Talk(machine).turn("First.", "One.")
    talk.write("Missed.", "Two.")
    next_millisecond()
    cli("disable")
    Talk(machine).start()
    assert Archive(machine, talk).texts("prompt") == ["First.", "Missed."]
    cli("enable")
    Talk(machine).start()

    assert captured(machine) == ["First.", "Missed."]
