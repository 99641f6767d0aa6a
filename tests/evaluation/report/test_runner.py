"""The scenario runner, where it must stop. tests/real_clients/ has its whole runs."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import stand_in
from tests.support.command_line import put
from tests.support.server import eventually

ROOT = Path(__file__).parents[3]


def command(machine, **scenario):
    path = put(machine.home / "mine.json", scenario)
    return [sys.executable, "-m", "metrics.run_scenarios", path, "--output", machine.home / "out"]


def refusal(machine, **scenario):
    done = machine.run(*command(machine, **scenario), cwd=ROOT, check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


def leftovers(machine):
    return list(Path(machine.env["TMPDIR"]).glob("lintai-replay-*"))


@pytest.mark.parametrize(("prompts", "cause"), [([], "no `prompts`"), (["Hi."], "new --output")])
def test_a_request_that_cannot_end_well_spends_nothing(bare, prompts, cause):
    stand_in.install(bare)
    put(bare.home / "out/mine/report.json", "earlier")
    assert cause in refusal(bare, prompts=prompts)
    assert stand_in.calls(bare) == []


def test_a_client_that_fails_in_the_history_ends_the_scenario(bare):
    stand_in.install(bare)
    said = refusal(bare, history=[["$ exit 3"]], prompts=["Hi."])
    assert said.index("spends model tokens: 12 prompts") < said.index("The client failed")
    assert len(stand_in.calls(bare)) == 1 and leftovers(bare) == []


def test_a_signal_ends_the_client_and_leaves_no_project(bare):
    stand_in.install(bare)
    argv = command(bare, prompts=["$ sleep 60"])
    with subprocess.Popen(argv, cwd=ROOT, env=bare.env, stdin=subprocess.DEVNULL) as runner:
        eventually(lambda: stand_in.calls(bare))
        runner.send_signal(signal.SIGTERM)
    assert runner.returncode == 130 and leftovers(bare) == []
    with pytest.raises(ProcessLookupError):
        os.kill(stand_in.calls(bare)[0]["pid"], 0)
