"""Every entry point refuses Windows with the same message."""

import sys

import pytest

from lintai import WINDOWS_REFUSAL

# Takes away what Windows lacks, so that reaching for any of it before the refusal fails.
AS_ON_WINDOWS = """
import _signal, _socket, asyncio, os, sys, uuid
sys.platform = "win32"
sys.modules.update(dict.fromkeys(["fcntl", "grp", "pwd", "resource", "termios"]))
del _signal.setitimer, _signal.SIGALRM, _socket.AF_UNIX, os.fork, os.getuid, os.O_NOFOLLOW
"""
LINTAI = "from lintai.cli import main; main()"
LINT_AI = "from lintai.cli import main_with_lint_ai_flags as main; main()"


def run(bare, code, words=""):
    return bare.run(sys.executable, "-c", AS_ON_WINDOWS + code, *words.split(), check=False)


@pytest.mark.parametrize(
    ("code", "words", "status", "output"),
    [
        (LINTAI, "remember Tabs.", 1, ""),
        (LINT_AI, "--codex-serve", 1, ""),
        (LINTAI, "hook claude stop", 0, "{}\n"),
        (LINT_AI, "--claude-code-hook stop", 0, "{}\n"),
        ("from lintai.relay import main; main()", "claude stop", 0, "{}\n"),
    ],
)
def test_a_command_fails_and_a_hook_lets_the_agent_go_on(bare, code, words, status, output):
    done = run(bare, code, words)
    assert (done.returncode, done.stdout) == (status, output)
    assert done.stderr == f"lintai: {WINDOWS_REFUSAL}\n" and "WSL" in done.stderr


@pytest.mark.parametrize("name", ["Memory", "SyncMemory"])
def test_the_library_raises_its_own_error(bare, name):
    done = run(bare, f"import lintai; lintai.{name}.open('memory')")
    assert done.stderr.endswith(f"LintaiError: {WINDOWS_REFUSAL}\n")
    assert not (bare.repo / "memory").exists()
