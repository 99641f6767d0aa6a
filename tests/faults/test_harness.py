"""The short form of tools/faults, and proof that its audit can fail."""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.released import needs_release
from tests.support.server import eventually, processes_of
from tests.support.stores import needs_proc, sql
from tools.harness.audit import audit
from tools.harness.crowd import Crowd
from tools.harness.scenarios import SCENARIOS
from tools.harness.site import new_site

pytestmark = needs_proc
MARKS = {"full-disk": pytest.mark.mounts, "upgrades": needs_release}
NAMES = [pytest.param(name, marks=MARKS.get(name, [])) for name in SCENARIOS]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_no_promise_is_broken(name):
    command = [sys.executable, "-m", "tools.harness", name]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.startswith("ok"), done.stdout + done.stderr


def test_the_audit_finds_each_broken_promise():
    with new_site(seed=1, grace=-2) as site, closing(Crowd(site)) as crowd:
        machine, book = site.machine, site.book
        for word in ("mark901q", "mark902q", "mark902q", "mark903q"):
            machine.lintai("remember", f"Call it {word}.")
            book.wrote(word)
        crowd.hooks[0].step()
        sql(machine, "DELETE FROM bodies WHERE body LIKE '%mark901q%'")
        book.forgot("mark903q")
        with site.start("sleep", "600", env={}) as stray:
            eventually(lambda: stray.pid in processes_of(machine))  # /proc shows it a bit later.
            found = "\n".join(audit(crowd, linger=0))

    for broken in (
        "hook took",
        "was left",
        "acknowledged, but not in the log: mark901q",
        "twice in the projections: mark902q",
        "forgotten, but in the log: mark903q",
        "forgotten, but in .git/lintai/",
        "`rebuild --check` failed",
        "the copy differs",
    ):
        assert broken in found
