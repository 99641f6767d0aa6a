"""Capture through the installed commands."""

import json
import sqlite3
import uuid
from contextlib import closing

import pytest

from lintai.hooks import handler
from lintai.memory.transfer.validation import MAX_BODY_BYTES
from tests.capture.made_up import HEX, chars, key_rows, leaks, pem, token
from tests.support.conversation import Conversation
from tests.support.recordings import Talk


def bodies(machine):
    with closing(sqlite3.connect(machine.store / "log.db")) as db:
        query = "SELECT body FROM events JOIN bodies USING (position) WHERE type = 'TurnCaptured'"
        return [body for (body,) in db.execute(query)]


def requests(machine):
    return [json.loads(body).get("request") for body in bodies(machine)]


def test_an_answer_that_reaches_the_file_after_stop_is_stored_once(machine, talk):
    chat = talk()
    chat.write("Which rule?", "Half up, in integer cents.")
    whole = chat.path.read_bytes()
    chat.path.write_bytes(whole[:-40])
    chat.stop("Half up, in integer cents.")
    chat.path.write_bytes(whole)
    chat.hook("session-end")
    assert machine.json("import")["already_present"] == 1
    assert [json.loads(body)["result"] for body in bodies(machine)] == [
        "Half up, in integer cents."
    ]


def test_no_secret_reaches_any_file_by_hook_import_note_or_fault(machine, talk):
    secrets, rows, commit = [token().lower() for _ in range(6)], key_rows(), chars(40, HEX)
    text = (
        "Deploy {6} with ghp_{0} to postgres://bob:{1}@db/shop. The password is {2}\n"
        "API_KEY={3} <private>{4}</private> ACME-{5}\n"
    ).format(*secrets, commit) + pem(rows)
    machine.lintai("config", "redact-patterns", r"ACME-\w+")
    # An open connection keeps the write-ahead log from being removed before it is searched.
    with closing(sqlite3.connect(machine.store / "log.db")) as db:
        db.execute("SELECT count(*) FROM events").fetchone()
        live, past = talk(), talk()
        live.ask(text)
        for chat in (live, past):
            chat.user(text, gitBranch=f"fix/ghp_{secrets[0]}")
            chat.tool("Bash", {"command": text}, f"error: {text}", failed=True)
            chat.tool("Write", {"file_path": f"ghp_{secrets[0]}.txt"})
            chat.assistant(text)
        live.stop(text)
        machine.lintai("import", past.path)
        machine.lintai("remember", text)
        machine.run("lintai-hook", "claude", "stop", stdin=json.dumps({"cwd": text})[:-1])
        assert len(machine.search(commit)) == 3
        names = {path.name for path in machine.store.rglob("*")}
        assert {"log.db", "faults.jsonl", "claude-memory"} <= names
        stored = machine.stored_bytes().decode("latin-1")
    assert commit in stored
    assert not [secret for secret in (*secrets, *rows) if leaks(secret, stored, 12)]


def test_an_excluded_path_from_the_settings_is_kept_out(machine, talk):
    machine.lintai("config", "exclude-paths", "payroll/")
    talk().turn("Sum up @payroll/march.csv", "Zebediah earns the most.")
    assert requests(machine) == ["Sum up @[redacted]"]
    assert b"Zebediah" not in machine.stored_bytes()


def test_what_was_injected_is_never_stored_again(machine, talk):
    machine.lintai("remember", "Money stays in integer cents.")
    for number in range(10):
        chat = Talk(machine)
        block = chat.start()
        assert "integer cents" in block
        chat.user(f"Question {number}\n{block}")
        context = {"type": "hook_additional_context", "content": [block]}
        chat.row("attachment", "", attachment=context)
        chat.assistant(f"{block}\nAnswer {number}")
        chat.stop(f"{block}\nAnswer {number}")
    turns = [turn["content"] for turn in machine.turns()]
    assert ["cents" in content for content in turns] == [False] * 10


def test_a_fork_adds_only_its_own_turns(machine, talk):
    parent, fork = talk(), talk()
    for number in range(3):
        parent.write(f"Question {number}", "Answer")
    fork.path.write_text(parent.path.read_text().replace(parent.session, fork.session))
    fork.write("Question 3", "Answer")
    fork.write("Question 4", "Answer")
    assert machine.json("import", parent.path)["imported"] == 3
    assert machine.json("import", fork.path, "--dry-run")["imported"] == 2
    report = machine.json("import", fork.path)
    assert (report["imported"], report["already_present"]) == (2, 3)
    assert len(machine.turns()) == 5


@pytest.mark.parametrize("filler", ["word ", "语", "😀", '"\\\n'])
def test_a_record_is_bounded_and_keeps_head_and_conclusion(machine, talk, filler):
    chat, long = talk(), filler * 30_000
    chat.user(f"Opening {long} question")
    for number in range(30):
        path = machine.repo / f"{number}{filler.strip()[0] * 8}.py"
        path.write_text("pass")
        chat.assistant(f"Finding {number} {long[:9000]}", "tool_use")
        chat.tool("Write", {"file_path": str(path)})
        row = long[:400].replace("\n", "")
        chat.tool("Bash", {"command": f"{number}{row}"}, f"error: {row}", failed=True)
    chat.stop(f"Heading {long} conclusion")
    (body,), (turn,) = bodies(machine), machine.turns()
    limit = 33_000 + len(json.dumps(json.loads(body)["request"], ensure_ascii=False).encode())
    assert max(len(body.encode()), len(turn["content"].encode())) <= limit < MAX_BODY_BYTES["turn"]
    for word in ("Opening", "question", "Heading", "conclusion", "error:", ".py"):
        assert word in turn["content"]


def test_a_checkpoint_is_completed_into_one_document(machine, talk):
    chat = talk()
    chat.user("Migrate the orders table.")
    chat.tool("Edit", {"file_path": str(machine.repo / "orders.sql")})
    chat.hook("pre-compact", trigger="auto")
    (checkpoint,) = machine.turns()
    chat.row("system", "", subtype="compact_boundary")
    chat.row("user", "A summary of the conversation.", isCompactSummary=True)
    chat.stop("The table is migrated.")
    (outcome,) = machine.turns()
    assert (checkpoint["concept"], outcome["concept"]) == ("checkpoint", "outcome")
    assert checkpoint["doc_id"] == outcome["doc_id"] and outcome["links"] == ["orders.sql"]


def test_compacting_between_turns_leaves_the_last_one_finished(machine, talk):
    chat = talk()
    chat.write("Which rule?", "Half up.")
    chat.hook("pre-compact", trigger="manual", prompt_id=str(uuid.uuid4()))
    assert [turn["concept"] for turn in machine.turns()] == ["outcome"]


def test_a_real_subagent_is_captured_and_a_compaction_is_not(machine, talk):
    chat, agent = talk(), talk()
    agent.user("List the callers.", isSidechain=True, agentId="a1")
    fields = {"agent_id": "a1", "agent_transcript_path": str(agent.path)}
    chat.hook("subagent-stop", **fields, agent_type="", last_assistant_message="A summary.")
    unwritten = fields | {"agent_transcript_path": f"{agent.path}.not", "agent_type": "lead"}
    chat.hook("subagent-stop", **unwritten, last_assistant_message="A summary. " * 30)
    chat.hook("subagent-stop", **fields, agent_type="Explore", last_assistant_message="Only one.")
    (body,) = map(json.loads, bodies(machine))
    assert (body["result"], body["subagent"]) == ("Only one.", "Explore")


def test_missed_stops_are_picked_up_without_the_present_revision(machine, talk):
    chat = talk()
    chat.start()
    chat.write("One", "Answer")
    chat.turn("Two", "Answer")
    chat.write("Three", "Answer")
    talk().start()
    stamps = [json.loads(body)["stamp"] for body in bodies(machine)]
    assert requests(machine) == ["One", "Two", "Three"]
    assert ["revision" in stamp for stamp in stamps] == [False, True, False]


@pytest.mark.parametrize("count", [1, 2, 4])
def test_a_rewritten_transcript_is_read_again(machine, talk, count):
    chat = talk()
    chat.write("Old 0", "Answer")
    chat.turn("Old 1", "Answer")
    chat.path.unlink()
    chat.parent = None
    for number in range(count):
        chat.write(f"New {number}", "Answer")
    chat.stop("Answer")
    assert requests(machine) == ["Old 0", "Old 1", *(f"New {n}" for n in range(count))]


def test_a_rewind_marks_the_abandoned_turn(machine, talk):
    chat = talk()
    chat.write("Plan the store.", "Planned.")
    fork_point = chat.parent
    chat.turn("Use MongoDB.", "Done.")
    chat.parent = fork_point
    chat.turn("Use SQLite.", "Done.")
    marked = [turn["content"] for turn in machine.turns() if is_rewound(turn)]
    assert len(marked) == 1 and "MongoDB" in marked[0]


def is_rewound(turn):
    return bool(turn["filters"].get("rewound"))


@pytest.mark.slow
def test_a_first_stop_on_100_mb_takes_the_newest_turn_and_later_hooks_the_rest(
    machine, monkeypatch
):
    chat, count = Talk(machine), 1250
    for number in range(count):
        chat.user(f"Question {number}")
        chat.tool("Read", {"file_path": "a.log"}, "x" * 76_000)
        chat.assistant(f"Answer {number}")
    chat.user("Newest")
    chat.tool("Read", {"file_path": "a.log"}, "x" * 5_000_000)
    with monkeypatch.context() as hurried:
        hurried.setattr(handler, "WORK_SHARE", 0)
        chat.stop("At last.")
    assert "Newest" in requests(machine) and len(bodies(machine)) < 10
    chat.assistant("At last.")
    chat.hook("session-end")
    Talk(machine).start()
    assert sorted(requests(machine)) == sorted(["Newest", *(f"Question {n}" for n in range(count))])
    assert [json.loads(b)["request"] for b in bodies(machine) if "revision" in b] == ["Newest"]
    assert not any(map(is_rewound, machine.turns()))
    chat.path.unlink()


def test_a_turn_is_stamped_with_the_state_of_the_checkout(machine, talk):
    def stamp(chat):
        chat.turn("Question", "Answer")
        found = json.loads(bodies(machine)[-1]).get("stamp", {})
        return found.get("branch", ""), found.get("revision", "")

    machine.git("switch", "-qc", "fix/rounding")
    revision = machine.commit("cart.py", "pass")
    assert stamp(talk()) == ("fix/rounding", revision)
    machine.git("pack-refs", "--all")
    assert stamp(talk()) == ("fix/rounding", revision)
    machine.git("switch", "-q", "--detach")
    assert stamp(talk()) == ("", revision)
    machine.git("switch", "-q", "--orphan", "empty")
    assert stamp(talk()) == ("empty", "")


def test_turns_made_while_memory_was_off_are_neither_captured_nor_imported(machine):
    chat = Conversation(machine, at="2020-01-01T00:00:00Z")
    chat.turn("Before", "Answer")
    machine.lintai("disable")
    chat.turn("Hidden, with its Stop", "Answer")
    chat.write("Hidden, without one", "Answer")
    machine.lintai("enable")
    chat.turn("After", "Answer")
    assert machine.json("import")["made_while_off"] >= 2
    assert requests(machine) == ["Before", "After"]


def test_import_reports_what_it_could_not_read(machine, talk):
    chat, other = talk(), machine.home / "notes.jsonl"
    chat.write("One", "Answer")
    chat.path.write_text(chat.path.read_text() + "{broken\n")
    chat.write("Two", "Answer")
    other.write_text("Not JSON at all.\n")
    done = machine.lintai("import", chat.path, other, check=False)
    assert done.returncode == 1 and requests(machine) == ["One", "Two"]
    assert "first at line 3" in done.stderr and "notes.jsonl: not a transcript" in done.stderr
