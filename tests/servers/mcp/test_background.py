"""What the server does between requests, and that no request waits for it."""

import json
import marshal
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

from lintai.base.hook_protocol import ANSWER
from tests.support.patched import lintai_with
from tests.support.server import ask_listener, connect, eventually, processes_of
from tests.support.stores import QUESTION, fill, holders, needs_proc, write_lock

LISTENER = "lintai.servers.mcp.hook_listener"


def forget(server, word):
    return server.call("memory.forget", target={"matching": word}, dry_run=False)


def test_ten_hooks_are_all_greeted_while_the_first_waits_for_the_store(machine, talk, serve):
    def send(relay, event):
        payload = json.dumps(talk().payload(prompt=QUESTION)).encode()
        request = "claude", event, "", str(machine.repo), {}, payload, time.monotonic() + 60
        relay.sendall(marshal.dumps(request))
        relay.shutdown(socket.SHUT_WR)
        return relay

    fill(machine, 0)
    serve(lintai=lintai_with(f"{LISTENER}.STUCK_SECONDS", 3600)).shake_hands().listening()
    with write_lock(machine.store / "log.db"):  # A Stop hook answers only after its append.
        relays = [send(connect(machine), e) for e in ("stop", *["user-prompt-submit"] * 9)]
    replies = []
    for relay in relays:
        with relay:
            replies.append(b"".join(iter(lambda own=relay: own.recv(65536), b"")))

    assert all(reply.startswith(ANSWER) for reply in replies)
    assert sum(b"integer cents" in reply for reply in replies) == 9


def test_a_forget_answers_while_its_purge_cannot_run_and_is_purged_later(machine, talk, serve):
    fill(machine, 0)
    machine.lintai("remember", "The codename is Zanzibar.")
    serve().listening()
    other_window = serve().shake_hands()
    with write_lock(machine.store / "projections/purge-lock"):
        assert forget(other_window, "Zanzibar")["removed"] == 1
        assert other_window.call("search", query="Zanzibar")["results"] == []
        assert "integer cents" in ask_listener(talk(), "user-prompt-submit", prompt=QUESTION)
        assert machine.json("status")["purge_pending"]
    eventually(lambda: not holders(machine.store, "Zanzibar"))


@needs_proc
def test_a_purge_is_finished_even_if_the_window_closes_at_once(machine, serve):
    def is_worker_at_the_lock():
        workers = set(processes_of(machine)) - {server.process.pid}
        files = (file for pid in workers for file in Path(f"/proc/{pid}/fd").iterdir())
        with suppress(OSError):
            return any(file.readlink().name == "purge-lock" for file in files)

    machine.lintai("remember", "The codename is Zanzibar.")
    server = serve().shake_hands()
    with write_lock(machine.store / "projections/purge-lock"):
        forget(server, "Zanzibar")
        eventually(is_worker_at_the_lock)
        assert server.stop(signal.SIGTERM) == 0
    eventually(lambda: not processes_of(machine))

    assert (machine.store / "projections/purged").exists()
    assert holders(machine.store, "Zanzibar") == []


def test_an_idle_server_folds_what_another_process_appended(machine, serve):
    fill(machine, 0)
    serve(lintai=lintai_with(f"{LISTENER}.POLL_SECONDS", 0.05)).shake_hands()
    eventually(lambda: list(machine.store.glob("projections/*/vectors/*")))
    fill(machine, 200, flush=False)

    assert eventually(lambda: list(machine.store.glob("projections/*/text/meta.json")))
