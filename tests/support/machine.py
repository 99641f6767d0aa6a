"""A throw-away home with a repository in it, in which tests run the installed commands."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

from tests.support import processes
from tests.support.command_line import CommandLine
from tests.support.hooks import injected, run_cold_hook
from tests.support.in_process import like_a_new_process
from tests.support.processes import SCRIPTS
from tests.support.waiting import TIMEOUT_SECONDS

_NEED_A_PROCESS = ("hook", "http", "mcp", "ui")
# The first repository of this process: each file's content, and None for each folder.
_template = {}


def store_of(repo):
    return repo / ".git/lintai"


def linux_folders(home):
    """Returns variables that put settings and state where Linux has them, as the tests expect."""
    names = {
        "CONFIG": ".config",
        "STATE": ".local/state",
        "DATA": ".local/share",
        "CACHE": ".cache",
    }
    folders = {f"XDG_{kind}_HOME": str(home / name) for kind, name in names.items()}
    return {} if sys.platform == "linux" else folders


class Machine:
    def __init__(self, root, tmp, in_process=False):
        """With `in_process`, `lintai` and `hook` start no process unless they need one."""
        self.in_process = in_process
        self.home = root / "home"
        self.home.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{SCRIPTS}{os.pathsep}{os.defpath}",
            "TMPDIR": str(tmp),
            "LANG": processes.LANG,
            # A loaded machine must not fail tests that are not about the budget.
            "LINT_AI_HOOK_TIMEOUT_MS": "20000",
            **linux_folders(self.home),
        }
        (self.home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        self.repo = self.new_repo("shop")

    @property
    def store(self):
        return store_of(self.repo)

    @property
    def views(self):
        """The folder of file views and recordings. It is used only once git ignores it."""
        return self.repo / ".lint-ai"

    def new_repo(self, name):
        """Makes a repository with one commit. Git builds the first, and the others are copies."""
        repo = self.home / name
        repo.mkdir(parents=True)
        if _template:
            for path, content in _template.items():
                (repo / path).mkdir() if content is None else (repo / path).write_bytes(content)
            return repo
        self.git("init", "-qb", "main", cwd=repo)
        self.commit("README.md", "# Shop\n", cwd=repo)
        for path in sorted(repo.rglob("*")):
            if path.suffix != ".sample":
                _template[path.relative_to(repo)] = path.read_bytes() if path.is_file() else None
        return repo

    def start(self, *argv, cwd=None, fresh=False, **env):
        """Starts a process with three binary pipes.

        lintai's commands and `python -c` are forked from a server that has imported lintai. Pass
        `fresh=True` where the test is about how Python starts, imports or exits.
        """
        return processes.start(argv, cwd or self.repo, self.env | env, fresh)

    def run(self, *argv, stdin="", check=True, **options):
        """Runs a process to its end. It takes the options of `start`."""
        with self.start(*argv, **options) as process:
            try:
                output = process.communicate(stdin.encode(), TIMEOUT_SECONDS)
            finally:
                process.kill()
        done = subprocess.CompletedProcess(argv, process.returncode, *map(bytes.decode, output))
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def git(self, *arguments, cwd=None):
        return self.run("git", *arguments, cwd=cwd).stdout.strip()

    def commit(self, path, text, cwd=None):
        """Returns the new revision."""
        file = (cwd or self.repo) / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        self.git("add", path, cwd=cwd)
        self.git("commit", "-qm", f"Change {path}", cwd=cwd)
        return self.git("rev-parse", "HEAD", cwd=cwd)

    def lintai(self, *arguments, check=True, **options):
        """Runs a command. To be sure of a separate process, use `run("lintai", ...)`."""
        if arguments[0] in _NEED_A_PROCESS or not self._may_stay_in_process(options):
            return self.run("lintai", *arguments, check=check, **options)
        done = CommandLine(self).run(*arguments, **options)
        assert not check or done.status == 0, done.out + done.err
        return subprocess.CompletedProcess(arguments, *done)

    def json(self, *arguments, **options):
        return json.loads(self.lintai(*arguments, "--json", **options).stdout)

    def view(self, name, *arguments, **options):
        return CommandLine(self).json("inspect", "--inspect-view", name, *arguments, **options)

    def turns(self, **options):
        documents = self.view("source-documents", **options)
        return [d for d in documents if d["concept"] in ("outcome", "checkpoint")]

    def search(self, query, *arguments, **options):
        """Searches memory, unless the arguments name another corpus."""
        found = self.lintai("search", "--corpus", "memory", *arguments, "--", query, **options)
        return json.loads(found.stdout)["results"]

    def hook(self, event, payload, faulty=False, provider="claude", cwd=None, **options):
        """Runs a hook, and returns the text that it injects.

        To be sure of a separate process, use `run("lintai-hook", ...)`.
        """
        # Only the installed hook hands its work to a running server.
        if self._may_stay_in_process(options) and not self.runtime_files():
            with like_a_new_process(self.env | options, cwd or self.repo):
                answer, error = run_cold_hook(provider, event, payload)
        else:
            command = "lintai-hook", provider, event
            done = self.run(*command, cwd=cwd, stdin=json.dumps(payload), **options)
            answer, error = done.stdout, done.stderr
        assert faulty or not error, error
        return injected(json.loads(answer))

    def _may_stay_in_process(self, options):
        return (
            self.in_process
            # All threads share one environment and one working directory.
            and threading.current_thread() is threading.main_thread()
            # Input, a different PATH, `fresh` and the like take effect only in a process.
            and all(name == "cwd" or name.startswith("LINT_AI_") for name in options)
            and self.env["PATH"].startswith(str(SCRIPTS))
        )

    def runtime_files(self):
        """Returns the sockets and locks of the machine's MCP servers."""
        return sorted(Path(self.env["TMPDIR"]).glob("lintai-*/*"))

    def captured_bytes(self):
        """All that is stored, except the hooks' own record of what they printed."""
        query = """SELECT body FROM bodies JOIN events USING (position)
                   WHERE type NOT IN ('HookRan', 'TextInjected')"""
        bodies = []
        if (log := self.store / "log.db").exists():
            with closing(sqlite3.connect(log)) as db:
                bodies = [body.encode() for (body,) in db.execute(query)]
        files = (path.read_bytes() for path in self.views.rglob("*") if path.is_file())
        return b"".join([*bodies, *files])

    def stored_bytes(self):
        paths = (*self.store.rglob("*"), *self.views.rglob("*"))
        return b"".join(path.read_bytes() for path in paths if path.is_file())
