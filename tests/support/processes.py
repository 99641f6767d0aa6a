"""Starts lintai's commands as children of the fork server, or else as fresh Python processes."""

import os
import pickle
import select
import shutil
import signal
import socket
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from lintai_projections.heap import ONE_THREAD

SCRIPTS = Path(sysconfig.get_path("scripts"))
LANG = "C.UTF-8"
_COMMANDS = ("lintai", "lintai-hook", "lint-ai", "lintai-memory")
_PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def start(argv, cwd, env, fresh=False):
    """Returns a process with three binary pipes. With `fresh`, it never comes from a fork."""
    argv = [str(word) for word in argv]
    if not fresh and ForkServer.running and (program := _forkable(argv, env)):
        return ForkServer.running.fork([program, *argv[1:]], cwd, env)
    return subprocess.Popen(argv, cwd=cwd, env=env, **_PIPES)


def _forkable(argv, env):
    """Returns the program's path if a fork would behave as a fresh process does."""
    # Python reads these variables only while it starts.
    if env.get("LANG") != LANG or any(name.startswith(("PYTHON", "LC_")) for name in env):
        return None
    if argv[:2] == [sys.executable, "-c"]:
        return sys.executable
    if (name := os.path.basename(argv[0])) in _COMMANDS:
        program = shutil.which(argv[0], path=env["PATH"])
        return program if program == str(SCRIPTS / name) else None
    return None


class ForkServer:
    """Each pytest worker runs one. Without one, every process is fresh."""

    running = None

    def __enter__(self):
        self._requests, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "tests.support.fork_server", str(theirs.fileno())],
                # Each child writes its own home over this one.
                env={"HOME": "/nowhere" * 200, "LANG": LANG, **ONE_THREAD},
                cwd=Path(__file__).parents[2],
                pass_fds=[theirs.fileno()],
                **_PIPES,  # Python's stream objects remember that they were made for pipes.
            )
        ForkServer.running = self
        return self

    def __exit__(self, *_):
        ForkServer.running = None
        self._requests.close()
        self.process.communicate()

    def fork(self, argv, cwd, env, errors=None):
        """With `errors`, the child writes its stderr to that file."""
        (its_input, stdin), (stdout, its_output), (stderr, its_errors) = (os.pipe() for _ in "123")
        channel, its_channel = socket.socketpair()
        if errors:
            os.dup2(errors.fileno(), its_errors, inheritable=False)
        descriptors = [its_input, its_output, its_errors, its_channel.detach()]
        try:
            socket.send_fds(self._requests, [b"!"], descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            channel.sendall(pickle.dumps((argv, str(cwd), {n: str(v) for n, v in env.items()})))
            return Forked(argv, channel, stdin, stdout, stderr)
        except ConnectionError:
            raise AssertionError(f"The fork server ended: {self.process.stderr.read()}") from None


class Forked:
    """A child of the fork server, with the part of `subprocess.Popen`'s interface that we use."""

    def __init__(self, argv, channel, stdin, stdout, stderr):
        self.args, self.returncode = argv, None
        self.stdin = open(stdin, "wb")  # noqa: SIM115
        self.stdout, self.stderr = open(stdout, "rb"), open(stderr, "rb")  # noqa: SIM115
        with channel:
            self._channel = channel.makefile("rb", buffering=0)
        self.pid = int(self._channel.readline())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for pipe in (self.stdin, self.stdout, self.stderr):
            with suppress(BrokenPipeError):
                pipe.close()
        self.wait()

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._channel], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._channel:
                self.returncode = int(self._channel.readline())
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)
        return None

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def communicate(self, input=b"", timeout=None):
        """Unlike `Popen`, it kills a process that outlasts the timeout."""

        def write():
            with suppress(BrokenPipeError), self.stdin:
                self.stdin.write(input)

        with ThreadPoolExecutor(3) as pool:
            pool.submit(write)
            out, err = pool.submit(self.stdout.read), pool.submit(self.stderr.read)
            try:
                self.wait(timeout)
            finally:
                self.kill()
            return out.result(), err.result()
