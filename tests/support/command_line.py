"""The command line, run inside the test's own process on a throw-away machine."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from lintai.cli import main
from tests.support.in_process import like_a_new_process


class Done(NamedTuple):
    status: int
    out: str
    err: str


class _Output(io.TextIOWrapper):
    """Like a real stream, it takes bytes too."""

    def __init__(self):
        super().__init__(io.BytesIO(), "utf-8", "backslashreplace", "", write_through=True)

    def getvalue(self):
        return self.buffer.getvalue().decode()


class CommandLine:
    def __init__(self, machine):
        self.machine = machine

    def run(self, *arguments, cwd=None, **env):
        out, err, status = _Output(), _Output(), 0
        with (
            like_a_new_process(self.machine.env | env, cwd or self.machine.repo),
            patch.object(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO()))),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main([str(word) for word in arguments])
            except SystemExit as exit:
                status = exit.code or 0
        return Done(status, out.getvalue(), err.getvalue())

    def __call__(self, *arguments, **options):
        """Runs a command that must succeed, and returns what it printed."""
        done = self.run(*arguments, **options)
        assert done.status == 0, done
        return done.out

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def refusal(self, *arguments, **options):
        """Runs a command that must fail with a one-line message, and returns that message."""
        done = self.run(*arguments, **options)
        assert done.status != 0, done
        assert done.err.startswith("lintai: ") and done.err.count("\n") == 1, done
        return done.err

    def found(self, query, **options):
        return [result["content"] for result in self.json("search", query, **options)["results"]]


def snapshot(folder, times=True, without=()):
    """Maps every path below a folder to its mode and content."""
    found = {}
    for path in folder.rglob("*"):
        if not {".git", *without} & set(path.relative_to(folder).parts):
            state = path.lstat()
            content = (path.read_bytes(), times and state.st_mtime_ns) if path.is_file() else None
            found[str(path.relative_to(folder))] = state.st_mode, content
    return found


def put(path, content):
    """Writes bytes or text as they are, and anything else as JSON."""
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=2) + "\n"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
