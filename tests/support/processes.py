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
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from lintai_projections.heap import ONE_THREAD

SCRIPTS = Path(sysconfig.get_path("scripts"))
LANG = "C.UTF-8"
# These go in front of a command. Root ignores file modes unless it drops its capabilities.
OBEYING_MODES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.getuid() == 0 else ()
WITHOUT_SPACE = ("sh", "-c", 'ulimit -f 0 && exec "$@"', "sh")
# Limits each file to 32 KB. Shells disagree on the unit of `ulimit -f`.
_LIMIT = """import os, resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (32768, 32768))
os.execvp(sys.argv[1], sys.argv[1:])"""
WITH_LITTLE_SPACE = (sys.executable, "-ISc", _LIMIT)
FILE_LIMITS = {WITHOUT_SPACE: 0, WITH_LITTLE_SPACE: 32768}
_COMMANDS = ("lintai", "lintai-hook", "lint-ai", "lintai-memory")
_PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)


def start(argv, cwd, env, fresh=False):
    """Returns a process with three binary pipes. With `fresh`, it never comes from a fork."""
    argv = [str(word) for word in argv]
    # A fork applies a known prefix to itself.
    prefix = next((p for p in (*FILE_LIMITS, OBEYING_MODES) if tuple(argv[: len(p)]) == p), ())
    command = argv[len(prefix) :]
    if not fresh and ForkServer.running and (program := _forkable(command, env)):
        return ForkServer.running.fork([program, *command[1:]], cwd, env, prefix=prefix)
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

    def __init__(self, adjusted=False):
        """Only with `adjusted` do the children run as `adjustments.py` describes."""
        self._flags = ["--adjusted"] if adjusted else []

    def __enter__(self):
        self._requests, theirs = socket.socketpair()
        command = sys.executable, "-m", "tests.support.fork_server"
        with theirs:
            self.process = subprocess.Popen(
                [*command, str(theirs.fileno()), *self._flags],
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

    def fork(self, argv, cwd, env, errors=None, prefix=()):
        """With `errors`, the child writes its stderr to that file."""
        (its_input, stdin), (stdout, its_output), (stderr, its_errors) = (os.pipe() for _ in "123")
        env = {name: str(value) for name, value in env.items()}
        channel, its_channel = socket.socketpair()
        if errors:
            os.dup2(errors.fileno(), its_errors, inheritable=False)
        descriptors = [its_input, its_output, its_errors, its_channel.detach()]
        try:
            socket.send_fds(self._requests, [b"!"], descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            channel.sendall(pickle.dumps((argv, str(cwd), env, prefix)))
            return Forked(argv, channel, stdin, stdout, stderr)
        except ConnectionError:
            raise AssertionError(f"The fork server ended: {self.process.stderr.read()}") from None


class Forked:
    """A child of the fork server, with the part of `subprocess.Popen`'s interface that we use."""

    def __init__(self, argv, channel, stdin, stdout, stderr):
        self.args, self.returncode, self._waiting = argv, None, threading.Lock()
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
        """Several threads may call it, as with `Popen`."""
        if not self._waiting.acquire(timeout=-1 if timeout is None else timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        try:
            if self.returncode is None:
                if not select.select([self._channel], [], [], timeout)[0]:
                    raise subprocess.TimeoutExpired(self.args, timeout)
                with self._channel:
                    self.returncode = int(self._channel.readline())
        finally:
            self._waiting.release()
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
