"""Runs an installed hook in a scratch project, and checks that it recalls a sample memory.

The user's settings are not used, as they could send the scratch project's events to a shared log.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from json import dumps
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.hook_protocol import MAX_BUDGET_MS
from lintai.base.processes import Ran, Stop, run
from lintai.base.text import one_row
from lintai.capture.redaction.redactor import Redactor
from lintai.clients import adapter_for
from lintai.clients.conventions import json_object
from lintai.store.storage import ONLY_EMBEDDED

ANSWER = "rounds half up"
NOTE = f"We decided that total_cents in shop/cart.py {ANSWER}, because floats broke invoices."
PROMPT = "Why does total_cents in shop/cart.py round half up?"
TIMEOUT_SECONDS = MAX_BUDGET_MS / 1000 + 5
STDERR_BYTES = 300


class Failed(Exception):
    """The message is the rest of a sentence that starts with the program's name."""


class SmokeTest:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        kept = {k: v for k, v in os.environ.items() if not k.startswith(("LINT_AI_", "CLAUDE_"))}
        own = {"LINT_AI_HOOK_TIMEOUT_MS": str(MAX_BUDGET_MS), "XDG_CONFIG_HOME": str(folder)}
        self._env = kept | own | ONLY_EMBEDDED

    def recall(self, program: str, provider: str) -> int:
        """Runs the prompt hook. Returns how many milliseconds it took, or raises `Failed`."""
        project = Path(tempfile.mkdtemp(dir=self._folder), "project")
        shutil.copytree(self._template, project)
        hook, payload = adapter_for(provider).wiring().sample_prompt(project, PROMPT)
        ran, detail = self._run([program, provider, hook], project, dumps(payload))
        # A notice may come on a line before the answer.
        answer = ran.stdout.rstrip().rpartition("\n")[2]
        if ANSWER not in dumps(json_object(answer.encode())):
            raise Failed(f"did not recall a sample memory{detail}")
        return ran.ms

    @cached_property
    def _template(self) -> Path:
        # Make it a repository, so that it is not seen as part of one that contains TMPDIR.
        (project := self._folder / "template").mkdir()
        lintai = [sys.executable, "-P", "-c", "from lintai.cli import main; main()"]
        for argv in (["git", "init", "--quiet", "--template="], [*lintai, "remember", NOTE]):
            try:
                self._run(argv, project)
            except Failed as failure:
                raise LintaiError(
                    f"Cannot create a scratch project to test the hook: {argv[0]} {failure}. "
                    "Check that git is on PATH, and that TMPDIR has room."
                ) from failure
        return project

    def _run(self, argv: list[str], folder: Path, stdin: str = "") -> tuple[Ran, str]:
        """Runs a program. Returns the result, and the last line of stderr as a message suffix."""
        try:
            ran = run(argv, folder, self._env, TIMEOUT_SECONDS, Stop(), stdin)
        except OSError as error:
            raise Failed(_why_not_started(argv[0], error)) from error
        if ran.ending != "exited":
            raise Failed(f"gave no answer in {TIMEOUT_SECONDS:.0f} s")
        last = Redactor()(ran.stderr.strip().rpartition("\n")[2])
        detail = f" ({one_row(last, STDERR_BYTES)})" if last else ""
        if ran.status:
            raise Failed(f"failed with status {ran.status}{detail}")
        return ran, detail


@contextmanager
def smoke_test() -> Iterator[SmokeTest]:
    with tempfile.TemporaryDirectory(prefix="lintai-doctor-") as folder:
        yield SmokeTest(Path(folder))


def _why_not_started(program: str, error: OSError) -> str:
    if not isinstance(error, FileNotFoundError):
        return f"cannot be started ({error.strerror})"
    if not os.path.isfile(program):
        return "is gone"
    with open(program, "rb") as script:
        python = os.fsdecode(script.readline(500).removeprefix(b"#!").strip())
    return f"needs the Python {python}, which was moved or deleted"
