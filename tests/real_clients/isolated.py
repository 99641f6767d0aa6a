"""Runs one client and its scripted model. This is a program, started by `run` in a network
namespace that has only loopback, so that the client can reach nothing else."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

from tests.real_clients.model import Model

ROOT = Path(__file__).resolve().parents[2]
CLIENT_SECONDS = 100


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
    assert found, f"This test needs `{name}` on PATH. `.ci/run` installs it."
    return found


def run(machine, client, argv, script):
    """Gives the client's `stdout` and the `requests` that the model got."""
    # An npm launcher may need `node`, wherever the developer has it.
    env = machine.env | {"PATH": f"{machine.env['PATH']}:{os.environ['PATH']}"}
    job = {"client": client, "argv": argv, "script": script, "cwd": str(machine.repo), "env": env}
    done = machine.run(
        *(program("unshare"), "-n" if os.getuid() == 0 else "-rn"),
        *("sh", "-c", '"$0" link set lo up && exec "$@"', program("ip")),
        *(sys.executable, "-m", __name__),
        cwd=ROOT,
        stdin=json.dumps(job),
    )
    return SimpleNamespace(**json.loads(done.stdout))


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This network namespace has more than loopback.")
    job = json.load(sys.stdin)
    client = import_module(job["client"])
    model = Model(client, job["script"])
    threading.Thread(target=model.serve_forever, daemon=True).start()
    child = subprocess.Popen(
        job["argv"],
        cwd=job["cwd"],
        env=job["env"] | client.environment(model.url),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    )
    try:
        stdout, _ = child.communicate(timeout=CLIENT_SECONDS)
    except BaseException:
        with suppress(ProcessLookupError):  # A launcher has the real client as its child.
            os.killpg(child.pid, signal.SIGKILL)
        raise
    json.dump({"stdout": stdout, "requests": model.requests}, sys.stdout)
    sys.exit(child.returncode)


if __name__ == "__main__":
    main()
