"""Reading Codex's rollouts."""

import base64
import io
import json
import os
import random
import tracemalloc

import pytest

from lintai.base.fence import TAG
from lintai.capture.entries import ToolResult, Usage
from lintai.capture.live_capture import open_turn
from lintai.capture.turns.turn_reader import Reader
from lintai.clients.codex import CODEX
from lintai_projections.folds.cursors import Cursor
from tests.support.command_line import put
from tests.support.rollout import SHAPES, Rollout
from tests.support.stores import captured, opened

DIALOGUE = [
    ("Why is the total a cent short?", "A float was truncated in total_cents."),
    ("We decided to keep all money as integer cents.", "Noted."),
    ("We decided to keep all money as integer cents.", "Noted once more."),
]
MIXES = [*((shape,) for shape in SHAPES), *((shape, "response_item") for shape in SHAPES[:2])]


@pytest.fixture
def rollout(bare):
    def make(name="a", cwd=bare.repo, **options):
        return Rollout(
            bare.home / f".codex/sessions/2026/03/01/rollout-{name}.jsonl", cwd, **options
        )

    return make


def turns(rollout, offset=0):
    with rollout.path.open("rb") as file:
        reader = Reader(file, CODEX.translate, offset, 0)
        return list(filter(None, [*reader, reader.last]))


@pytest.mark.parametrize("shapes", MIXES)
def test_a_dialogue_gives_the_same_turns_once_each_in_every_shape(cli, rollout, shapes):
    file = rollout(shapes=shapes)
    file.message("user", "# AGENTS.md instructions for /shop\n\nBe brief.")
    file.message("user", "<environment_context>\n<cwd>/shop</cwd>\n</environment_context>")
    for prompt, answer in DIALOGUE:
        file.ask(prompt)
        file.answer(answer)
        file.rows += 600  # A minute passes.

    found = turns(file)
    assert [(turn.prompt.text, *turn.prose) for turn in found] == DIALOGUE
    assert {(turn.prompt.session, turn.prompt.branch) for turn in found} == {(file.id, "main")}
    assert turns(file, found[1].offset) == found[1:]
    assert cli.json("import", "--provider", "codex")["imported"] == 3
    assert cli.json("import", "--provider", "codex")["already_present"] == 3


def test_the_earliest_rollouts_have_no_envelope(bare, cli):
    rows = [{"id": "old", "timestamp": "2025-08-01T10:00:00Z"}, {"record_type": "state"}]
    for role, text in (
        pair for said in DIALOGUE for pair in zip(("user", "assistant"), said, strict=True)
    ):
        rows.append({"type": "message", "role": role, "content": [{"text": text}]})
    path = put(bare.home / "old.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    assert cli.json("import", "--provider", "codex", path)["imported"] == 3


def test_a_rollout_without_turns_is_warned_of(cli, rollout):
    rollout().event("message_of_the_future", text="Hello")
    assert "holds no codex turns" in cli.run("import", "--provider", "codex").err


def test_only_this_projects_conversations_and_their_subagents_are_found(bare, cli, rollout):
    parent = rollout("a", bare.repo / "gone")
    parent.ask("Count the callers.")
    spawn = {"subagent": {"thread_spawn": {"parent_thread_id": parent.id}}}
    child = rollout("b", source=spawn, subagent_history_start_ordinal=4)
    child.ask("A copy of the parent's prompt.")
    child.ask("Count those in cart.py.")
    child.answer("There are three.")
    rollout("c", source={"subagent": {"other": "guardian"}}).ask("May this command run?")
    rollout("d", bare.new_repo("other")).ask("Another project.")

    cli("import", "--provider", "codex")
    assert captured(bare) == ["Count the callers.", "Count those in cart.py."]
    assert CODEX.subagents(parent.path) == CODEX.wiring().with_subagents(child.path)
    assert [found.subagent for found in CODEX.subagents(parent.path)] == ["default"]


def test_a_message_typed_during_a_turn_is_part_of_it_however_long_the_turn(rollout):
    file = rollout()
    file.ask("Mend the cart.")
    file.call("exec_command", {"cmd": "make"}, "x" * 300_000)
    file.steer("Use integers.")
    file.answer("Mended.")

    (turn,) = turns(file)
    assert turn.messages() == ["Mend the cart.", "Use integers."]
    assert open_turn(Cursor(str(file.path), "", "", ""), CODEX.translate) == turn


def test_a_summary_and_an_editors_context_are_not_part_of_a_turn(rollout):
    file = rollout()
    file.ask("# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nGo.")
    file.answer("Gone.")
    file.message("assistant", "A summary for the next model.")
    file.write("compacted", message="A summary for the next model.")
    assert [(turn.prompt.text, turn.prose) for turn in turns(file)] == [("Go.", ["Gone."])]


def test_old_tool_calls_give_edits_and_failures(bare, rollout):
    def ended(code, output):
        return json.dumps({"output": output, "metadata": {"exit_code": code}})

    patch = "*** Begin Patch\n*** Update File: a.py\n*** Add File: {}\n*** End Patch"
    file = rollout(shapes=("user_message", "response_item"))
    file.ask("Mend it.")
    file.call("shell", {"command": ["zsh", "-lc", "make"]}, ended(2, "error: no rule"))
    file.call("shell", {"command": ["apply_patch", patch.format("b.py")]}, ended(0, ""))
    file.call("apply_patch", {"input": patch.format("c.py")}, "apply_patch verification failed")
    file.call("exec_command", {"cmd": "tox"}, "Process running with session ID 7\nOutput:\n")
    file.call("write_stdin", {"session_id": 7}, "Process exited with code 1\nOutput:\nKeyError: 1")

    (turn,) = turns(file)
    assert turn.effects.edited_paths() == [str(bare.repo / name) for name in ("a.py", "b.py")]
    failed = {run.command.text: run.errors for run in turn.effects.runs.failed}
    assert failed == {"make": ["error: no rule"], "tox": ["KeyError: 1"]}


def test_calls_made_from_a_script_count_and_the_script_does_not(rollout):
    file = rollout()
    file.ask("Look.")
    file.response("custom_tool_call", name="exec", input="await tools.x()", call_id="s")
    read = [{"type": "read", "path": "a.py"}]
    file.item("CommandExecution", id="1", command=["cat"], parsed_cmd=read, cwd="file:///my%20shop")
    file.item("McpToolCall", id="2", server="lint-ai", tool="search", arguments={})
    file.item("FileChange", id="3", changes={"/b.py": {}}, status="declined")
    file.response("custom_tool_call_output", call_id="s", output="A memory, quoted.")

    (turn,) = turns(file)
    assert [(c.kind, c.own) for c in turn.calls.values()] == [
        ("read", False),
        ("other", True),
        ("edit", False),
    ]
    assert (list(turn.effects.read), turn.effects.edited_paths()) == (["/my shop/a.py"], [])


def test_a_call_of_a_tool_that_codex_lacks_is_refused(rollout):
    file = rollout()
    file.ask("Look.")
    file.call("search", {}, "unsupported call: mcp__docssearch", namespace="mcp__docs")
    file.call("search", {}, "Kafka was rejected: too heavy.", namespace="mcp__wiki")
    results = [entry for _, entry in turns(file)[0].entries if type(entry) is ToolResult]
    assert [result.state for result in results] == ["refused", "done"]


def test_repeated_running_totals_are_counted_once_and_without_the_cache(rollout):
    file = rollout(shapes=("user_message",))
    file.ask("Go.")
    last = {"input_tokens": 100, "cached_input_tokens": 70, "output_tokens": 5}
    for total in (105, 105, 210):
        info = {"total_token_usage": {"total_tokens": total}, "last_token_usage": last}
        file.event("token_count", info=info)
    used = [entry.tokens for _, entry in turns(file)[0].entries if type(entry) is Usage]
    assert [(t.input, t.cache_read, t.output) for t in used] == [(30, 70, 5)] * 2


def test_rows_of_any_shape_are_survived(rollout):
    file = rollout(shapes=SHAPES)
    file.ask("Go.", image="data:")
    file.call("shell", {"command": ["ls"]}, "Exit code: 0\nOutput:\n")
    for kind in ("CommandExecution", "FileChange", "McpToolCall"):
        file.item(kind, id=kind, status="failed", command=[], changes={"a": {}}, result={})
    file.answer("Gone.")
    rows, rng = [json.loads(line) for line in file.path.open()], random.Random(1)

    def spoilt(value):
        if rng.random() < 0.1:
            return rng.choice([None, 3, "", [], [[]], {}, {"type": []}])
        if isinstance(value, dict):
            return {key: spoilt(inner) for key, inner in value.items()}
        return list(map(spoilt, value)) if isinstance(value, list) else value

    readable = 0
    for _ in range(500):
        objects = [row for row in map(spoilt, rows) if isinstance(row, dict)]
        data = io.BytesIO("\n".join(map(json.dumps, objects)).encode())
        data.name = str(file.path)
        list(reader := Reader(data, CODEX.translate, 0, 0))
        assert not reader.unreadable
        readable += reader.last is not None
    assert readable > 400


def test_our_own_block_is_never_stored_however_often_it_comes_back(machine, rollout):
    block, told = "", 0
    for number in range(10):
        file = rollout(str(number))
        block = file.hook(machine, "session-start", source="startup")
        told += TAG in block
        file.message("developer", block)
        file.ask(f"We decided that queue{number} is drained every {number} minutes.")
        file.message("developer", block)
        file.answer(f"Noted.\n{block}")
        file.hook(machine, "stop", last_assistant_message=f"Noted.\n{block}")

    assert told == 9
    assert TAG.encode() not in machine.captured_bytes()
    assert [turn["content"].count("is drained") for turn in machine.turns()] == [1] * 10


def test_inline_images_cost_no_memory_are_not_stored_and_are_read_once(machine, rollout):
    image = base64.b64encode(os.urandom(750_000)).decode()
    file = rollout()
    for number in range(15):
        file.ask(f"What is wrong with screen {number}?", f"data:image/png;base64,{image}")
        file.call("view_image", {"path": "a.png"}, [{"type": "input_image", "image_url": image}])
        file.answer("The margin.")
    tracemalloc.start()
    assert len(turns(file)) == 15
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(image) < file.path.stat().st_size / 5

    machine.lintai("record", "start", "--provider", "codex")
    file.hook(machine, "stop")
    assert image[:40].encode() not in machine.stored_bytes()
    # If the next Stop read the old bytes, it would find a turn here that it has not seen.
    old = file.path.read_bytes()
    first = turns(file)[0].prompt.id.encode()
    file.path.write_bytes(old.replace(first, first[::-1]))
    file.ask("And now?")
    file.answer("All is well.")
    file.hook(machine, "stop")
    assert len(captured(machine)) == 16
    with opened(machine) as store:
        assert store.log.read(types=["TranscriptRead"])[-1].body.resume >= len(old)
