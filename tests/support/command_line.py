"""The command line, run inside the test's own process on a throw-away machine."""

import gc
import io
import json
import os
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest.mock import patch

from lintai.base import settings
from lintai.cli import main


class Done(NamedTuple):
    status: int
    out: str
    err: str


class CommandLine:
    def __init__(self, machine):
        self.machine = machine

    def run(self, *arguments, cwd=None, **env):
        out, err, status = io.StringIO(), io.StringIO(), 0
        settings.settings_file.cache_clear()
        with (
            patch.dict(os.environ, self.machine.env | env, clear=True),
            patch.object(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO()))),
            chdir(cwd or self.machine.repo),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                main([str(word) for word in arguments])
            except SystemExit as exit:
                status = exit.code or 0
        settings.settings_file.cache_clear()
        gc.collect(1)  # Closes the store, as the end of a process would.
        return Done(status, out.getvalue(), err.getvalue())

    def __call__(self, *arguments, **options):
        """Must succeed. Returns what it printed."""
        done = self.run(*arguments, **options)
        assert done.status == 0, done
        return done.out

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def refusal(self, *arguments, **options):
        """Must fail with one line. Returns it."""
        done = self.run(*arguments, **options)
        assert done.status != 0, done
        assert done.err.startswith("lintai: ") and done.err.count("\n") == 1, done
        return done.err

    def found(self, query, **options):
        return [result["content"] for result in self.json("search", query, **options)["results"]]


def snapshot(folder, times=True, without=()):
    """Every path below a folder, with its mode and content."""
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
