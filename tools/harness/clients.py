"""Workers that keep a server running: MCP, and HTTP on the same store."""

import http.client
import json
import re
import subprocess
import time
from abc import abstractmethod
from contextlib import closing, suppress
from tempfile import TemporaryFile
from typing import Any

from tests.support.server import HANDSHAKE, rpc
from tools.harness.site import Site
from tools.harness.workers import HUNG_SECONDS, THINGS, Worker


class Client(Worker):
    """A server's client.

    After a kill it restarts the server and retries the write, which is safe.
    """

    chance = 0.2

    def __init__(self, site: Site, name: str) -> None:
        super().__init__(site, name)
        self.process: subprocess.Popen[bytes] | None = None
        self._unanswered = ""

    def step(self) -> None:
        if self.process is None and not self.connect():
            return
        draw = self.random.random()
        if draw < 0.1 and (word := self.book.doom(self.own, self.random)):
            self.forget(word)
        elif draw < 0.3:
            self.check_shown(set(self.book.forgotten), self.search(self.random.choice(THINGS)))
        else:
            self.write()

    def write(self) -> None:
        word = self._unanswered = self._unanswered or self.book.new_word()
        if self.add(word, f"Call {THINGS[len(word) % len(THINGS)]} {word}.") is not None:
            self._unanswered = ""
            self.wrote(word)

    def launch(self, *argv: str) -> subprocess.Popen[bytes]:
        self.complaints = TemporaryFile("a+b")  # noqa: SIM115  It lives as long as the server.
        self.process = self.site.start(*argv, env={}, stderr=self.complaints)
        return self.process

    def said(self) -> str:
        self.complaints.seek(0)
        return self.complaints.read().decode()

    def ask(self, kind: str, **arguments: Any) -> Any:
        """Sends a request. Returns the answer, or None if it was refused or the server is gone."""
        assert self.process
        answer = None
        cut_off = suppress(OSError, EOFError, http.client.HTTPException)
        with self.at_risk(kind, self.process, waits=False) as fuse, cut_off:
            answer = self.exchange(kind, arguments) or False
        if fuse.victim == self.process.pid:
            self.reap(is_killed=True)
        elif answer is None:
            self.book.broken.append(f"{self.name} did not answer {kind}: {self.said()[-500:]}")
            self.close()
        return answer or None

    def reap(self, is_killed: bool = False) -> None:
        assert self.process
        with suppress(BrokenPipeError), self.process as process, self.complaints:
            status, said = process.wait(HUNG_SECONDS), self.said()
            if "Traceback" in said or (status and not is_killed):
                self.book.refused(f"{self.name}, with status {status},", said)
        self.process = None

    @abstractmethod
    def connect(self) -> bool: ...

    @abstractmethod
    def close(self) -> None:
        """Ends its server as a client would."""

    @abstractmethod
    def exchange(self, kind: str, arguments: dict[str, Any]) -> Any: ...

    @abstractmethod
    def add(self, word: str, text: str) -> Any: ...

    @abstractmethod
    def search(self, query: str) -> Any: ...

    @abstractmethod
    def forget(self, word: str) -> None: ...


class Mcp(Client):
    def connect(self) -> bool:
        self.launch("lintai", "mcp")
        try:
            self._request("initialize", HANDSHAKE)
            self._send(rpc("notifications/initialized"))
        except (OSError, EOFError):
            self.reap()
        return self.process is not None

    def close(self) -> None:
        if self.process and self.process.stdin:
            with suppress(BrokenPipeError):
                self.process.stdin.close()
            self.reap()

    def exchange(self, kind: str, arguments: dict[str, Any]) -> Any:
        result = self._request("tools/call", {"name": kind, "arguments": arguments})
        if result.get("isError"):
            self.book.refused(kind, result["content"][0]["text"])
        return result.get("structuredContent")

    def add(self, word: str, text: str) -> Any:
        return self.ask("memory.record_decision", decision=text, rationale="So.", dedupe_key=word)

    def search(self, query: str) -> Any:
        return self.ask("memory.recall", query=query)

    def forget(self, word: str) -> None:
        if not (found := self.search(word)) or not self.process:
            return
        ids = [{"episode_id": hit["episode_id"]} for hit in found["hits"] if word in hit["content"]]
        if not ids and "projection_lag" not in found:
            self.book.broken.append(f"{self.name} did not find {word}, which it had acknowledged")
        if ids and self.ask("memory.forget", target=ids[0], dry_run=False):
            self.forgot(word, is_purged=False)  # The purge follows in the background.

    def _send(self, line: str) -> None:
        assert self.process and self.process.stdin
        self.process.stdin.write(line.encode())
        self.process.stdin.flush()

    def _request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process and self.process.stdout
        self._send(rpc(method, params, id=self.random.getrandbits(31)))
        if not (line := self.process.stdout.readline()).endswith(b"\n"):
            raise EOFError
        return json.loads(line)["result"]


class Http(Client):
    def __init__(self, site: Site, name: str) -> None:
        super().__init__(site, name)
        self._port = 0
        self._ids: dict[str, str] = {}

    def connect(self) -> bool:
        flags = ("--bind", "127.0.0.1:0", "--index", str(self.site.store), "--workers", "1")
        process = self.launch("lintai", "http", *flags)
        while not (serving := re.search(r"Serving .*:(\d+)\n", self.said())):
            if process.poll() is not None:
                self.reap()
                return False
            time.sleep(0.02)
        self._port = int(serving[1])
        return True

    def close(self) -> None:
        if self.process:
            self.process.terminate()
            self.reap()

    def exchange(self, kind: str, arguments: dict[str, Any]) -> Any:
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, HUNG_SECONDS)) as server:
            server.request("POST", kind, json.dumps({"user_id": "ada", **arguments}))
            response = server.getresponse()
            body = response.read().decode()
        if response.status != 200:
            self.book.refused(f"{kind}, with status {response.status},", body)
        return response.status == 200 and json.loads(body)

    def add(self, word: str, text: str) -> Any:
        messages = [{"role": "user", "content": text}]
        if answer := self.ask("/add", request_id=word, session_id="s", messages=messages):
            [self._ids[word]] = answer["ids"]
        return answer

    def search(self, query: str) -> Any:
        return self.ask("/search", query=query)

    def forget(self, word: str) -> None:
        if self.ask("/delete", doc_id=self._ids[word]):
            self.forgot(word, is_purged=False)  # The purge follows in the background.
