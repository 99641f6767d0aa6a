"""A throw-away home with a repository in it, and the installed commands run there."""

import json
import os
import subprocess
import sysconfig
from pathlib import Path

from tests.support.command_line import CommandLine
from tests.support.hooks import injected

SCRIPTS = Path(sysconfig.get_path("scripts"))


def store_of(repo):
    return repo / ".git/lintai"


class Machine:
    def __init__(self, root, tmp):
        self.home = root / "home"
        self.home.mkdir(parents=True)
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{SCRIPTS}{os.pathsep}{os.defpath}",
            "TMPDIR": str(tmp),
            "LANG": "C.UTF-8",
            # A loaded machine must not fail tests that are not about the budget.
            "LINT_AI_HOOK_TIMEOUT_MS": "20000",
        }
        (self.home / ".gitconfig").write_text("[user]\nname = Dev\nemail = dev@example.com\n")
        self.repo = self.new_repo("shop")

    @property
    def store(self):
        return store_of(self.repo)

    @property
    def views(self):
        """The Markdown files and recordings are here only once `.gitignore` covers it."""
        return self.repo / ".lint-ai"

    def new_repo(self, name):
        repo = self.home / name
        repo.mkdir(parents=True)
        self.git("init", "-qb", "main", cwd=repo)
        self.commit("README.md", "# Shop\n", cwd=repo)
        return repo

    def run(self, *argv, cwd=None, stdin="", check=True, **env):
        done = subprocess.run(
            [str(word) for word in argv],
            cwd=cwd or self.repo,
            env=self.env | env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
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

    def lintai(self, *arguments, **options):
        return self.run("lintai", *arguments, **options)

    def json(self, *arguments, **options):
        return json.loads(self.lintai(*arguments, "--json", **options).stdout)

    def view(self, name, *arguments, **options):
        return CommandLine(self).json("inspect", "--inspect-view", name, *arguments, **options)

    def turns(self, **options):
        documents = self.view("source-documents", **options)
        return [d for d in documents if d["concept"] in ("outcome", "checkpoint")]

    def search(self, query, *arguments, **options):
        """Of memory, unless the arguments name another corpus."""
        found = self.lintai("search", "--corpus", "memory", *arguments, "--", query, **options)
        return json.loads(found.stdout)["results"]

    def hook(self, event, payload, faulty=False, **options):
        """Runs the fast entry, and returns the text that it injects."""
        done = self.run("lintai-hook", "claude", event, stdin=json.dumps(payload), **options)
        assert faulty or not done.stderr, done.stderr
        return injected(json.loads(done.stdout))

    def stored_bytes(self):
        paths = (*self.store.rglob("*"), *self.views.rglob("*"))
        return b"".join(path.read_bytes() for path in paths if path.is_file())
