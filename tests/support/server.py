"""An MCP server process driven by raw JSON-RPC, and helpers for its hook socket."""

import json
import marshal
import os
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

from lintai.base.hook_protocol import ANSWER, FAULT, GREETING
from tests.support.hooks import injected
from tests.support.waiting import TIMEOUT_SECONDS, eventually

HAS_PROC = Path("/proc/self/task").is_dir()
HANDSHAKE = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def rpc(method, params=None, **fields):
    message = {"jsonrpc": "2.0", "method": method, "params": params or {}, **fields}
    return json.dumps(message) + "\n"


def runtime_files(machine):
    return machine.runtime_files()


def sockets(machine):
    return [path for path in runtime_files(machine) if path.is_socket()]


def connect(machine):
    """Returns a connection that the project's listener has greeted, or None."""
    for path in sockets(machine):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(TIMEOUT_SECONDS)
        with suppress(OSError):
            client.connect(str(path))
            if client.recv(len(GREETING)) == GREETING:
                return client
        client.close()
    return None


def ask_listener(conversation, event, env=None, **fields):
    """Sends a hook to the server as `lintai-hook` does, but waits longer for the greeting."""
    payload = json.dumps(conversation.payload(**fields)).encode()
    request = "claude", event, "", str(conversation.cwd), env or {}, payload, time.monotonic() + 20

    def ask():  # The listener hangs up on a client that a busy machine has delayed.
        with eventually(lambda: connect(conversation.machine)) as client, suppress(ConnectionError):
            client.sendall(marshal.dumps(request))
            client.shutdown(socket.SHUT_WR)
            return b"".join(iter(lambda: client.recv(65536), b""))

    reply = eventually(ask)
    assert reply.startswith(ANSWER), reply
    return injected(json.loads(reply[1:].partition(FAULT)[0]))


def traced_hook(conversation, event, **fields):
    """Runs `lintai-hook`. Returns whether a server answered (its imports show), and stdout."""
    done = conversation.machine.run(
        *("lintai-hook", "claude", event),
        stdin=json.dumps(conversation.payload(**fields)),
        cwd=conversation.cwd,
        PYTHONPROFILEIMPORTTIME="1",
    )
    imported = {row.rpartition("|")[2].strip() for row in done.stderr.splitlines()}
    assert "lintai.relay" in imported
    return "lintai.hooks.cold" not in imported, done.stdout


def processes_of(machine):
    """Returns the ids of the live processes that have this machine's home."""
    assert HAS_PROC, "Mark this test with `needs_proc`."
    found, mark = [], f"HOME={machine.home}\0".encode()
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [int(path.parent.name)] if mark in path.read_bytes() else []
    return found


class Server:
    def __init__(self, machine, *arguments, lintai=("lintai",), **options):
        self.machine = machine
        self.process = machine.start(*lintai, "mcp", *arguments, **options)
        self.proc = Path(f"/proc/{self.process.pid}")

    def send(self, text):
        self.process.stdin.write(text.encode())
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        assert line, f"the server ended ({self.process.wait()}): {self.process.stderr.read()}"
        return json.loads(line)

    def request(self, method, params=None):
        self.send(rpc(method, params, id=os.urandom(4).hex()))
        return self.receive()["result"]

    def shake_hands(self):
        self.request("initialize", HANDSHAKE)
        self.send(rpc("notifications/initialized"))
        return self

    def call(self, tool, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        return result["structuredContent"]

    def listening(self):
        eventually(lambda: connect(self.machine)).close()
        return self

    def stop(self, how=signal.SIGKILL):
        """Sends a signal, or closes the input if `how` is None. Returns the exit status."""
        if how is None:
            self.process.stdin.close()
        else:
            self.process.send_signal(how)
        return self.process.wait(TIMEOUT_SECONDS)

    def discard(self):
        self.stop()
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            with suppress(OSError):
                pipe.close()
