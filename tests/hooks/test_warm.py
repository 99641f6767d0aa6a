"""Hooks answered by the MCP server, and what happens when that comes, goes or hangs."""

import json
import resource
import shutil
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from lintai.base.hook_protocol import GREETING
from tests.support.conversation import Conversation
from tests.support.server import (
    ask_listener,
    connect,
    eventually,
    processes_of,
    runtime_files,
    sockets,
    traced_hook,
)
from tests.support.stores import (
    DECISION,
    QUESTION,
    captured,
    fill,
    needs_proc,
    recorded_faults,
)
from tests.support.waiting import TIMEOUT_SECONDS


def warm_answer(talk, event="user-prompt-submit", **fields):
    """Tries new conversations, since on a busy machine a greeting can come too late."""

    def attempt():
        is_warm, answer = traced_hook(talk(), event, prompt=QUESTION, **fields)
        return is_warm and answer

    return eventually(attempt)


def test_a_running_server_answers_and_says_what_a_cold_hook_says(machine, talk, serve):
    fill(machine, 60)
    events = ("session-start", "user-prompt-submit")
    cold = [traced_hook(talk(), event, prompt=QUESTION) for event in events]
    serve().listening()

    assert cold == [(False, warm_answer(talk, event)) for event in events]
    assert "widget" in cold[0][1]
    assert "integer cents" in cold[1][1]


def test_a_warm_hook_imports_nothing_but_the_relay(machine, talk, serve):
    def imports(*command):
        done = machine.run(*command, stdin="{}", PYTHONPROFILEIMPORTTIME="1")
        return {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}

    def warm_imports():
        found = imports("lintai-hook", "claude", "stop")
        return "lintai.hooks.cold" not in found and found

    serve().listening()
    ours = {"lintai.base.hook_protocol", "lintai.base.locate", "lintai.relay"}
    added = eventually(warm_imports) - imports("python", "-c", "import re")
    assert added == {"_socket", "lintai", "lintai.base", *ours}


def test_a_warm_hook_has_its_own_variables_and_worktree(machine, talk, serve):
    worktree = machine.home / "feature"
    machine.git("worktree", "add", worktree)
    revision = machine.commit("new.txt", "new", cwd=worktree)
    serve().listening()
    inside = talk(cwd=worktree)
    inside.write(DECISION, "Understood.")
    ask_listener(inside, "stop")

    assert revision[:7] in warm_answer(talk)
    machine.env["LINT_AI_SCOPE"] = "other"
    assert warm_answer(talk) == "{}\n"


def test_a_server_declines_a_hook_of_another_project(machine, talk, serve):
    other = machine.new_repo("other")
    machine.lintai("remember", "Lanterns are polished on Fridays.", cwd=other)
    fill(machine, 0)
    serve().listening()
    told = machine.hook("session-start", talk(cwd=other).payload())

    assert "Lanterns" in told
    assert "cents" not in told


def test_a_server_of_another_version_is_told_nothing(machine, talk, serve):
    fill(machine, 0)
    serve().listening().stop()
    [path] = sockets(machine)
    path.unlink()
    with socket.socket(socket.AF_UNIX) as older, ThreadPoolExecutor(1) as pool:
        older.bind(str(path))
        older.listen()
        older.settimeout(TIMEOUT_SECONDS)
        asked = pool.submit(talk().ask, QUESTION)
        with older.accept()[0] as relay:
            try:
                relay.sendall(b"lintai 0.0.0\n")
                heard = relay.recv(100)
            except ConnectionError:
                heard = b""
        assert heard == b""
        assert "integer cents" in asked.result()


def test_a_socket_folder_that_others_can_enter_is_not_used(machine, talk, serve):
    fill(machine, 0)
    first = serve().listening()
    sockets(machine)[0].parent.chmod(0o755)
    is_warm, answer = traced_hook(talk(), "user-prompt-submit", prompt=QUESTION)
    assert not is_warm
    assert "integer cents" in answer

    first.stop(signal.SIGTERM)
    serve()
    assert "is not private" in eventually(lambda: recorded_faults(machine))[0]
    assert sockets(machine) == []


def test_a_suspended_server_holds_up_no_prompt(machine, talk, serve):
    fill(machine, 0)
    server = serve().listening()
    server.process.send_signal(signal.SIGSTOP)
    # Each exits 0 with JSON, and one that ran into its budget would say so on stderr.
    with ThreadPoolExecutor(2) as pool:
        told = pool.map(lambda _: talk().ask(QUESTION), range(6))
        assert sum("integer cents" in text for text in told) == 6
    for _ in range(200):  # More prompts than the socket's queue has room for.
        with socket.socket(socket.AF_UNIX) as relay:
            relay.setblocking(False)
            relay.connect_ex(str(sockets(machine)[0]))
    assert "integer cents" in talk().ask(QUESTION)

    server.process.send_signal(signal.SIGCONT)
    assert "integer cents" in warm_answer(talk)
    assert recorded_faults(machine) == []


def test_a_server_that_hangs_after_its_greeting_runs_into_the_budget(machine, talk, serve):
    def attempt():
        with ThreadPoolExecutor(1) as pool:
            hook = ("lintai-hook", "claude", "stop")
            done = pool.submit(machine.run, *hook, stdin="{}", LINT_AI_HOOK_TIMEOUT_MS="1000")
            with mute.accept()[0] as relay, suppress(ConnectionError):
                relay.sendall(GREETING)
                return relay.recv(1) and done.result()
        return None

    serve().listening().stop()
    [path] = sockets(machine)
    path.unlink()
    with socket.socket(socket.AF_UNIX) as mute:
        mute.bind(str(path))
        mute.listen()
        mute.settimeout(TIMEOUT_SECONDS)
        done = eventually(attempt)

    assert done.stdout == "{}\n"
    assert "no answer within 1000 ms" in done.stderr


@pytest.mark.parametrize("sent", [b"", b"\xff\xfe", b"N", b"0", None])
def test_a_relay_that_breaks_off_or_stalls_does_not_end_the_listener(machine, talk, serve, sent):
    serve()
    with eventually(lambda: connect(machine)) as relay:
        if sent is not None:
            relay.sendall(sent)
            relay.shutdown(socket.SHUT_WR)
        assert relay.recv(100) == b""

    assert warm_answer(talk, "session-start") == "{}\n"


@needs_proc
def test_one_server_listens_and_another_takes_over_however_it_goes(machine, talk, serve):
    def listener():
        with eventually(lambda: connect(machine)) as relay:
            credentials = relay.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        return struct.unpack("3i", credentials)[0]

    fill(machine, 0)
    servers = {server.process.pid: server for server in [serve() for _ in range(2)]}
    for number, how in enumerate((*[signal.SIGKILL, signal.SIGTERM] * 5, signal.SIGKILL, None)):
        assert "integer cents" in ask_listener(talk(), "session-start")
        assert len(sockets(machine)) == 1
        [pid] = {listener() for _ in range(5)}
        servers.pop(pid).stop(how)
        if number < 10:
            server = serve()
            servers[server.process.pid] = server

    assert (processes_of(machine), runtime_files(machine)) == ([], [])


@pytest.mark.slow
@needs_proc
def test_a_crowd_of_cold_hooks_makes_one_store_and_leaves_no_process(bare):
    def stop(chat):
        return bare.run("lintai-hook", "claude", "stop", stdin=json.dumps(chat.payload())).stderr

    bare.store.mkdir()
    requests = [f"Polish lantern{number}." for number in range(30)]
    chats = [Conversation(bare) for _ in requests]
    for chat, request in zip(chats, requests, strict=True):
        chat.write(request, "Polished.")
    with ThreadPoolExecutor(len(chats)) as pool:
        complaints = list(pool.map(stop, chats))
    for chat, complaint in zip(chats, complaints, strict=True):
        if complaint:  # So many at once can starve a small machine.
            assert "no answer within" in complaint and not stop(chat)

    assert sorted(captured(bare)) == sorted(requests)
    eventually(lambda: not processes_of(bare))


def test_the_server_follows_a_store_that_is_made_deleted_and_made_again(bare, serve):
    def talk():
        return Conversation(bare)

    server = serve().shake_hands()
    assert warm_answer(talk) == "{}\n"
    bare.lintai("remember", "Lanterns are polished on Fridays.")
    assert "Lanterns" in warm_answer(talk, "session-start")
    assert server.call("search", query="lanterns")["results"]

    bare.store.rename(bare.home / "old")  # Keeps the new folder from getting the same inode.
    bare.store.mkdir()
    talk().turn(DECISION, "Understood.")
    told = warm_answer(talk, "session-start")
    assert "integer cents" in told
    assert "Lanterns" not in told
    assert server.call("search", query="lanterns")["results"] == []
    assert captured(bare) == [DECISION]

    bare.store.rename(bare.home / "deleted")  # At one stroke, since the server may be writing.
    assert warm_answer(talk, "session-start") == "{}\n"
    assert not bare.store.exists()


@pytest.mark.slow
@needs_proc
def test_many_conversations_leave_the_server_no_larger(machine, talk, serve):
    def play(numbers):
        for number in numbers:
            one = talk()
            ask_listener(one, "session-start")
            ask_listener(one, "user-prompt-submit", prompt=f"Polish lantern{number - 1}.")
            one.write(f"Polish lantern{number}.", "Polished.")
            ask_listener(one, "stop")
            if number % 2:
                ask_listener(one, "session-end")
        eventually(lambda: connect(machine)).close()  # The last hook's upkeep is over.
        pages = int((server.proc / "statm").read_text().split()[1])
        return len(list((server.proc / "fd").iterdir())), pages * resource.getpagesize()

    server = serve().shake_hands()
    files, memory = play(range(300))
    later_files, later_memory = play(range(300, 500))

    assert later_files <= files + 3
    assert later_memory < memory + 30_000_000
    eventually(lambda: processes_of(machine) == [server.process.pid])
    assert (len(captured(machine)), recorded_faults(machine)) == (500, [])
    assert (server.stop(None), processes_of(machine)) == (0, [])


def test_a_server_listens_again_after_temporary_files_were_cleaned(machine, talk, serve):
    fill(machine, 0)
    serve().listening()
    shutil.rmtree(sockets(machine)[0].parent)

    assert "integer cents" in warm_answer(talk)
