"""`lintai http` as a child process, on a loopback port that the system picks."""

import http.client
import json
import os
import uuid
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from tests.support import processes
from tests.support.machine import linux_folders
from tests.support.processes import SCRIPTS
from tests.support.waiting import TIMEOUT_SECONDS


class Answer(NamedTuple):
    status: int
    body: Any
    headers: Any


class Server:
    def __init__(self, home, process):
        self.home, self.index, self.process = home, home / "index", process
        line = process.stderr.readline().decode()
        assert "Serving" in line, line + process.stderr.read().decode()
        self.url = line.split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)

    def send(self, method, route, body=None, headers=None):
        with closing(self.connect()) as connection:
            connection.request(method, route, body, headers or {})
            response = connection.getresponse()
            text = response.read().decode()
        is_json = response.headers["Content-Type"] == "application/json"
        return Answer(response.status, json.loads(text) if is_json else text, response.headers)

    def post(self, route, headers=None, **body):
        return self.send("POST", route, json.dumps(body), headers)

    def ok(self, route, **body):
        answer = self.post(route, **body)
        assert answer.status == 200, answer.body
        return answer.body

    def add(self, user, *texts, **fields):
        """Returns the ids."""
        messages = [{"role": "user", "content": text, **fields} for text in texts]
        names = {"user_id": user, "session_id": "s", "request_id": uuid.uuid4().hex}
        return self.ok("/add", messages=messages, **names)["ids"]

    def search(self, user, query, **fields):
        return self.ok("/search", user_id=user, query=query, **fields)["data"]

    def metric(self, name):
        lines = self.send("GET", "/metrics").body.splitlines()
        return next((float(n.split()[-1]) for n in lines if n.startswith(f"{name} ")), 0)

    def children(self, purpose):
        found = []
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                parent = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
                if parent == self.process.pid and purpose in (folder / "cmdline").read_text():
                    found.append(int(folder.name))
        return found


def environment(home, **env):
    return {
        "HOME": str(home),
        "PATH": os.defpath,
        "LANG": processes.LANG,
        **linux_folders(home),
        **env,
    }


@contextmanager
def serving(home, *flags, fresh=False, **env):
    command = [SCRIPTS / "lintai", "http", "--bind", "127.0.0.1:0", "--index", home / "index"]
    with processes.start([*command, *flags], home, environment(home, **env), fresh) as process:
        try:
            yield Server(home, process)
        finally:
            process.terminate()
            complaints = process.communicate(timeout=TIMEOUT_SECONDS)[1].decode()
    assert "Traceback" not in complaints, complaints


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())
