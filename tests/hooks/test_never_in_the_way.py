"""Whatever a hook is given, it exits 0 with valid JSON, in time."""

import json
import os
import subprocess
import sys

import pytest

from lintai import relay
from lintai.base.hook_protocol import budget_ms
from lintai.clients.claude.hooks import PHASES
from tests.support.machine import SCRIPTS
from tests.support.processes import OBEYING_MODES, WITH_LITTLE_SPACE, WITHOUT_SPACE
from tests.support.server import ask_listener, eventually, processes_of
from tests.support.stores import (
    DECISION,
    QUESTION,
    captured,
    files_in,
    fill,
    needs_proc,
    recorded_faults,
    sql,
)
from tests.support.waiting import TIMEOUT_SECONDS

AS_ON_MACOS = """
import os, sys
from lintai.relay import main
sys.platform = "darwin"
del os.fork
main()
"""
HOOK = ("lintai-hook", "claude")
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
ASKS_GIT = {"LINT_AI_SCOPE": "branch"}
BAD_INPUT = {
    "empty": lambda: b"",
    "binary": lambda: bytes(range(256)),
    "cut": lambda: b'{"prompt": "cen',
    "array": lambda: b"[]",
    "deep": lambda: b"[" * 200_000,
    "huge": lambda: b'{"prompt": "%s"}' % (b"x" * relay.MAX_PAYLOAD_BYTES),
}


def start(machine, *argv, env=None, **options):
    env = machine.env | (env or {})
    return subprocess.Popen(argv, cwd=machine.repo, env=env, **PIPES | options)


@pytest.mark.parametrize("kind", BAD_INPUT)
def test_input_that_is_no_payload_gets_an_empty_answer_and_a_reason(machine, kind):
    with machine.start(*HOOK, "user-prompt-submit") as hook:
        answer, complaint = hook.communicate(BAD_INPUT[kind]())

    assert (hook.returncode, answer) == (0, b"{}\n")
    assert complaint == b"lintai: The hook's input is not a JSON object of at most 32 MB.\n"


def test_fields_of_any_type_or_content_cause_no_fault(machine, talk, serve):
    fill(machine, 0)
    serve()
    fields = [*talk().payload(), "prompt", "prompt_id", "source", "last_assistant_message"]
    fields += ["agent_id", "agent_type", "agent_transcript_path", "tool_input", "error"]
    for value in (None, 7, ["a"], {"a": 1}, "", "\0", "\ud83d", "/", "../x", "y" * 5000):
        for event in PHASES:
            odd = dict.fromkeys(fields, value) | {"cwd": str(machine.repo), "tool_name": "Read"}
            ask_listener(talk(), event, **odd)
            assert recorded_faults(machine) == [], (event, value)


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (["lintai-hook"], "usage"),
        ([*HOOK, "stop", ".", "--more"], "usage"),
        (["lintai", "hook", "--what"], "usage"),
        (["lintai-hook", "clyde", "stop"], "Choose from: claude"),
        ([*HOOK, "UserPromptSubmit"], "kebab-case"),
        ([*HOOK, "stop", "no/such/folder"], "is not a folder"),
        ([*HOOK, "stop", os.fsdecode(b"\xff")], "is not a folder"),
    ],
)
def test_wrong_arguments_get_an_empty_answer_and_a_reason(machine, command, reason):
    done = machine.run(*command, stdin="{}")

    assert done.stdout == "{}\n"
    assert reason in done.stderr
    assert done.stderr.count("\n") == 1


def test_an_event_that_a_later_client_adds_is_no_fault(machine):
    assert machine.hook("brand-new-event", {"cwd": str(machine.repo)}) == ""
    assert recorded_faults(machine) == []


@pytest.mark.parametrize("closed", [">&-", "2>&-", ">&- 2>&-", "<&- >&- 2>&-"])
def test_closed_descriptors_lose_only_what_they_would_have_carried(machine, talk, closed):
    fill(machine, 0)
    payload = json.dumps(talk().payload(prompt=QUESTION))
    done = machine.run("sh", "-c", f"lintai-hook claude user-prompt-submit {closed}", stdin=payload)

    assert done.stderr == ""
    assert ("integer cents" in done.stdout) == (closed == "2>&-")


def test_a_client_that_has_stopped_reading_still_gets_its_turn_captured(machine, talk):
    leaving = talk()
    leaving.write(DECISION, "Understood.")
    with start(machine, *HOOK, "stop") as hook:
        hook.stdout.close()
        hook.stderr.close()
        hook.stdin.write(json.dumps(leaving.payload()).encode())

    assert (hook.returncode, captured(machine)) == (0, [DECISION])


def test_input_that_never_ends_runs_into_the_budget(machine):
    with start(machine, *HOOK, "stop", env={"LINT_AI_HOOK_TIMEOUT_MS": "900"}) as hook:
        assert hook.wait(TIMEOUT_SECONDS) == 0
        assert hook.stdout.read() == b"{}\n"
        assert hook.stderr.read() == b"lintai: no answer within 900 ms (LINT_AI_HOOK_TIMEOUT_MS)\n"
    assert recorded_faults(machine) == ["Timed out at 900 ms."]


@needs_proc
def test_a_handler_that_hangs_is_ended_with_all_that_it_started(machine, talk):
    stuck = machine.home / "bin/git"
    stuck.parent.mkdir()
    stuck.write_text("#!/bin/sh\ntouch ~/git-has-run\nexec sleep 600\n")
    stuck.chmod(0o755)
    env = {"PATH": f"{stuck.parent}:{machine.env['PATH']}", "LINT_AI_HOOK_TIMEOUT_MS": "1000"}

    def run_until_git_hangs():  # On a busy machine, the budget can end before git is started.
        payload = json.dumps(talk().payload())
        done = machine.run(*HOOK, "session-start", stdin=payload, **env | ASKS_GIT)
        return (machine.home / "git-has-run").exists() and done

    done = eventually(run_until_git_hangs)
    assert done.stdout == "{}\n"
    assert "no answer within 1000 ms" in done.stderr
    eventually(lambda: not processes_of(machine))


def test_a_handler_that_is_killed_does_not_pass_for_one_that_had_nothing_to_say(machine, talk):
    killer = machine.home / "bin/git"
    killer.parent.mkdir()
    killer.write_text("#!/bin/sh\nkill -9 $PPID\n")
    killer.chmod(0o755)
    path = f"{killer.parent}:{machine.env['PATH']}"
    done = machine.run(*HOOK, "stop", stdin=json.dumps(talk().payload()), PATH=path, **ASKS_GIT)

    assert (done.stdout, done.stderr) == ("{}\n", f"lintai: {relay.DIED}\n")
    assert recorded_faults(machine) == [relay.DIED]


def test_on_macos_the_handler_is_a_new_process_and_not_a_fork(machine, talk):
    def hook(event, conversation, **fields):
        payload = json.dumps(conversation.payload(**fields))
        done = machine.run(sys.executable, "-Pc", AS_ON_MACOS, "claude", event, stdin=payload)
        assert not done.stderr
        return done.stdout

    (machine.repo / "json.py").write_text("raise SystemExit('imported from the project')")
    first = talk()
    first.write(DECISION, "Noted.")
    hook("stop", first, padding="x" * 1_000_000)  # More than a pipe holds.
    assert "integer cents" in hook("user-prompt-submit", talk(), prompt=QUESTION)


@pytest.mark.parametrize(
    ("given", "budget"),
    [("750", 750), ("5", 100), ("-1", 100), ("9999999", 30_000), ("", 2000), ("2s", 2000)],
)
def test_the_budget_is_clamped(monkeypatch, given, budget):
    monkeypatch.setenv("LINT_AI_HOOK_TIMEOUT_MS", given)
    assert budget_ms() == budget


@needs_proc
def test_a_cold_hook_leaves_none_of_the_clients_pipes_open(machine, talk):
    reading, writing = os.pipe()
    hook = start(machine, *HOOK, "session-start", pass_fds=[writing])
    os.close(writing)
    assert hook.communicate(json.dumps(talk().payload()).encode()) == (b"{}\n", b"")

    os.set_blocking(reading, False)
    assert os.read(reading, 1) == b""
    os.close(reading)
    assert processes_of(machine) == []


def test_a_deleted_working_directory_does_not_lose_the_project(machine, talk):
    gone = machine.repo / "build"
    gone.mkdir()
    inside = talk(cwd=gone)
    inside.write(DECISION, "Understood.")
    done = machine.run(
        *("sh", "-c", 'rmdir "$PWD" && lintai-hook claude stop'),
        cwd=gone,
        stdin=json.dumps(inside.payload()),
        CLAUDE_PROJECT_DIR=str(machine.repo),
    )

    assert (done.stdout, done.stderr, captured(machine)) == ("{}\n", "", [DECISION])


def test_memory_works_without_git_on_the_path(machine, talk):
    machine.env["PATH"] = str(SCRIPTS)
    talk().turn(DECISION, "Understood.")

    assert "integer cents" in talk().ask(QUESTION)


@pytest.mark.parametrize("state", ["healthy", "full", "read-only"])
def test_no_state_of_the_store_blocks_a_compaction_or_a_stop_or_loses_the_turn(
    machine, talk, state
):
    troubled = talk()
    troubled.start()
    troubled.write(DECISION, "Understood.")
    prefix = {"healthy": (), "full": WITHOUT_SPACE, "read-only": OBEYING_MODES}[state]
    if state == "read-only":
        machine.run("chmod", "-R", "u-w", machine.store)
    for event in ("pre-compact", "stop"):
        done = machine.run(*prefix, *HOOK, event, stdin=json.dumps(troubled.payload()))
        assert done.stdout == "{}\n"
        assert ("permissions and the free space" in done.stderr) == (state != "healthy")
    machine.run("chmod", "-R", "u+w", machine.store)

    assert "integer cents" in talk().start()


def test_a_disk_that_fills_up_is_not_taken_for_damage(machine, talk):
    fill(machine, 60)
    folders = set(machine.store.glob("projections/*"))
    busy = talk()
    busy.write("Polish the lantern.", "Polished.")
    for event in ("stop", "session-end"):
        # There is room for SQLite's shared memory and a journal, and not for a commit.
        done = machine.run(*WITH_LITTLE_SPACE, *HOOK, event, stdin=json.dumps(busy.payload()))
        assert done.stdout == "{}\n"
        assert "free space" in done.stderr

    assert set(machine.store.glob("projections/*")) == folders
    busy.hook("session-end")
    assert "lantern" in talk().start()


def test_a_log_of_a_newer_release_is_refused_untouched(machine, talk):
    sql(machine, "PRAGMA user_version = 99")
    before = files_in(machine.store)
    newer = talk()
    newer.write(DECISION, "Understood.")

    hook = machine.run(*HOOK, "stop", stdin=json.dumps(newer.payload()))
    command = machine.lintai("remember", "anything", check=False)

    assert (hook.stdout, command.returncode) == ("{}\n", 1)
    assert "Upgrade lintai" in hook.stderr
    assert "Upgrade lintai" in command.stderr
    after = files_in(machine.store)
    del after[machine.store / "faults.jsonl"]
    assert after == before
