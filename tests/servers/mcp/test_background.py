"""What the server does between requests, and that no request waits for it."""

import json
import marshal
import signal
import socket
import time
from unittest.mock import Mock

import pytest

from lintai.base.hook_protocol import ANSWER
from lintai.base.project import find_project
from lintai.hooks.warm import Left, WarmStore
from lintai.runtime.task_group import Runtime
from lintai.servers.mcp.hook_listener import Listener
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
@pytest.mark.parametrize("how", [None, signal.SIGTERM])
def test_a_purge_is_finished_even_if_the_window_closes_at_once(machine, serve, how):
    machine.lintai("remember", "The codename is Zanzibar.")
    server = serve().shake_hands()
    with write_lock(machine.store / "projections/purge-lock"):
        forget(server, "Zanzibar")
        assert server.stop(how) == 0
    eventually(lambda: not processes_of(machine))

    assert (machine.store / "projections/purged").exists()
    assert holders(machine.store, "Zanzibar") == []


@pytest.mark.anyio
async def test_a_worker_that_leaves_work_undone_is_not_started_again(machine, monkeypatch):
    """So it is after an upgrade, when the worker folds the new release's projections."""
    monkeypatch.setattr(WarmStore, "maintain", lambda *_: Left.MUCH)
    maintainer = Mock(is_pending=False)
    listener = Listener(Runtime(), maintainer, find_project(machine.repo), "claude", {})
    await listener._run_slices(warms_up=False)
    listener.resume_after_worker()
    await listener._run_slices(warms_up=False)

    assert maintainer.request.call_count == 1


def test_an_idle_server_folds_what_another_process_appended(machine, serve):
    fill(machine, 0)
    serve(lintai=lintai_with(f"{LISTENER}.POLL_SECONDS", 0.05)).shake_hands()
    eventually(lambda: list(machine.store.glob("projections/*/vectors/*")))
    fill(machine, 200, flush=False)

    assert eventually(lambda: list(machine.store.glob("projections/*/text/meta.json")))
