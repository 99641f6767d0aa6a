"""Release 0.1.0, taken from this repository's history and run on a throw-away machine."""

import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

import pytest

from tests.support.server import Server

COMMIT = "58d2ec3"
_GIT = ("git", "-C", Path(__file__).parents[2])
_SCRIPT = """#!{python}
import sys
sys.path[:0] = {paths!r}
from {module} import main
main()
"""

needs_release = pytest.mark.skipif(
    subprocess.run([*_GIT, "cat-file", "-e", COMMIT], capture_output=True).returncode != 0,
    reason="needs this repository's history",
)


class Released:
    def __init__(self, folder):
        archive = subprocess.check_output(
            [*_GIT, "archive", COMMIT, "lintai", "events", "projections"]
        )
        with tarfile.open(fileobj=BytesIO(archive)) as tar:
            tar.extractall(folder, filter="data")
        self._scripts = folder / "bin"
        self._scripts.mkdir()
        paths = [str(folder / part) for part in ("", "events", "projections")]
        for name, module in (("lintai", "lintai.cli"), ("lintai-hook", "lintai.relay")):
            script = _SCRIPT.format(python=sys.executable, paths=paths, module=module)
            (self._scripts / name).write_text(script)
            (self._scripts / name).chmod(0o755)

    def env(self, machine):
        """Returns variables with which the machine runs the release's commands."""
        return {"PATH": f"{self._scripts}:{machine.env['PATH']}"}

    def server(self, machine):
        return Server(machine, **self.env(machine)).shake_hands()


def is_acknowledged(server, decision):
    arguments = {"decision": decision, "rationale": "So."}
    call = {"name": "memory.record_decision", "arguments": arguments}
    return not server.request("tools/call", call).get("isError")
