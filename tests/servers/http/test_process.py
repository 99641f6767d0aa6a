import http.client
import json
import os
import signal
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from functools import partial
from itertools import count
from pathlib import Path

import pytest

from lintai import SyncMemory
from tests.support.server import eventually
from tests.support.serving import serving, stored_bytes
from tests.support.stores import needs_proc

WRITERS = 8


def request(name):
    messages = [{"role": "user", "content": f"{name} part {part}"} for part in "ab"]
    return {"user_id": "u", "session_id": "s", "request_id": name, "messages": messages}


def stored(server):
    contents = Counter()
    while page := server.ok("/list", user_id="u", limit=1000, offset=contents.total())["data"]:
        contents.update(document["content"] for document in page)
    return contents


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_every_acknowledged_add_is_there_once_after_a_kill_under_load(tmp_path, how):
    sent, acknowledged = [], []

    def write(writer):
        with suppress(OSError, http.client.HTTPException):
            for number in count():
                sent.append(name := f"w{writer}n{number}")
                server.ok("/add", **request(name))
                acknowledged.append(name)

    with serving(tmp_path) as server, ThreadPoolExecutor(WRITERS) as pool:
        writing = pool.map(write, range(WRITERS))
        try:
            eventually(lambda: len(acknowledged) > 150)
        finally:
            server.process.send_signal(how)
        list(writing)
    with serving(tmp_path) as server:
        found = stored(server)
        assert all(found[f"{name} part a"] == 1 for name in acknowledged)
        assert all(found[f"{name} part a"] == found[f"{name} part b"] for name in sent)
        for name in sent:
            server.ok("/add", **request(name))
        assert stored(server) == {f"{name} part {part}": 1 for name in sent for part in "ab"}


def test_sigterm_lets_a_request_finish_and_purges(tmp_path):
    body = json.dumps(request("late")).encode()

    def refuses():
        try:
            socket.create_connection(("127.0.0.1", server.port)).close()
        except ConnectionError:
            return True
        return False

    with serving(tmp_path) as server:
        server.add("leaving", "Quaxolotl is my ferret.")
        slow = server.connect()
        slow.request("POST", "/add", body[:10], {"Content-Length": str(len(body))})
        eventually(lambda: server.metric("lintai_requests_in_flight") == 1)
        server.ok("/delete-user", user_id="leaving")
        server.process.terminate()
        eventually(refuses)
        slow.send(body[10:])
        assert slow.getresponse().status == 200
        assert server.process.wait(60) == 0
    assert b"Quaxolotl" not in stored_bytes(server.index)
    assert b"late part a" in stored_bytes(server.index)


def test_a_purge_that_a_kill_prevented_is_done_at_the_next_start(tmp_path):
    with serving(tmp_path) as server:
        server.add("leaving", "Quaxolotl is my ferret.")
        server.ok("/delete-user", user_id="leaving")
        server.process.kill()
    with serving(tmp_path) as server:
        assert server.search("leaving", "Quaxolotl") == []
        eventually(lambda: not server.metric("lintai_purge_pending"))
        assert b"Quaxolotl" not in stored_bytes(server.index)


def at_once(server, query):
    """Searches that all wait for the server when it goes on. Returns their one answer."""
    with ExitStack() as stack:
        connections = [stack.enter_context(closing(server.connect())) for _ in range(20)]
        server.process.send_signal(signal.SIGSTOP)
        try:
            for connection in connections:
                connection.request("POST", "/search", json.dumps({"user_id": "u", "query": query}))
        finally:
            server.process.send_signal(signal.SIGCONT)
        (answer,) = {connection.getresponse().read() for connection in connections}
    return json.loads(answer)["data"]


def bytes_written(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split("wchar:")[1].split()[0])


@needs_proc
def test_search_processes_answer_alike_see_every_write_and_may_die(tmp_path):
    with serving(tmp_path, "--workers", "2") as server:
        server.add("u", *(f"A walk by the harbour, past {n} boats." for n in range(12)))
        burst = partial(at_once, server)
        (child,) = eventually(lambda: burst("harbour") and server.children("searching"))
        eventually(lambda: burst("harbour") and bytes_written(child) > 10_000)
        (own,) = server.add("u", "A walrus came.")
        assert burst("walrus")[0]["id"] == own
        with SyncMemory.open(server.index) as other_process:
            (theirs,) = other_process.add("A narwhal came.", user_id="u").ids
            assert burst("narwhal")[0]["id"] == theirs
            other_process.forget(own, user_id="u")
            assert own not in [found["id"] for found in burst("walrus")]
        before = bytes_written(child)
        assert burst("narwhal")[0]["id"] == theirs
        assert bytes_written(child) > before
        os.kill(child, signal.SIGKILL)
        assert burst("narwhal")[0]["id"] == theirs


@needs_proc
def test_search_processes_end_with_a_killed_server(tmp_path):
    def has_ended(pid):
        with suppress(OSError):
            return not Path(f"/proc/{pid}/cmdline").read_bytes()
        return True

    with serving(tmp_path, "--workers", "2") as server:
        server.add("u", "The harbour.")
        (child,) = eventually(lambda: at_once(server, "harbour") and server.children("searching"))
        server.process.kill()
        eventually(lambda: has_ended(child))
