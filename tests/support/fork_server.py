"""A process that imports lintai once, and then forks a child for each command that a test runs.

Imports are most of what a short command costs. Each child is still a process of its own, with its
own environment, pipes, locks and caches, so nothing passes from one command to the next.
`processes.py` starts this module, and is its only client.
"""

import atexit
import ctypes
import gc
import os
import pickle
import pkgutil
import resource
import signal
import socket
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from importlib import import_module, metadata
from pathlib import Path

from tests.support import adjustments
from tests.support.command_line import CommandLine
from tests.support.conversation import Conversation
from tests.support.machine import Machine
from tests.support.processes import FILE_LIMITS
from tests.support.waiting import eventually

PACKAGES = ("lintai", "lintai_events", "lintai_projections")
# Only the tests of PostgreSQL and LangGraph need these, and they are slow to import.
NOT_PRELOADED = ("lintai.langgraph", "lintai_events.postgres")
SAMPLE = "We decided on 3 May to keep `money` as integer cents, not floats. password=Ab1x9Qz7"
# Setting a variable moves it, so HOME's place in /proc/PID/environ is noted before anything does.
_getenv = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)(("getenv", ctypes.CDLL(None)))
FIRST_HOME, FIRST_HOME_ADDRESS = os.environ["HOME"], _getenv(b"HOME")


def preload():
    """Does once what every command would do first."""
    for package in map(import_module, PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.startswith(NOT_PRELOADED):
                import_module(module.name)
    with tempfile.TemporaryDirectory() as folder:
        rehearse(Machine(Path(folder), folder, in_process=True))
    gc.collect()
    gc.freeze()  # A collection in a child would otherwise copy every page of the heap.
    # A child would inherit any lock that another thread holds. tantivy's end soon after its index.
    eventually(lambda: len(os.listdir("/proc/self/task")) == 1)


def rehearse(machine):
    """Fills the caches of word lists and patterns. Those of files name a folder that is deleted."""
    cli, talk = CommandLine(machine), Conversation(machine)
    cli("remember", SAMPLE)
    talk.user(SAMPLE)
    talk.tool("Bash", {"command": "pytest -q"}, "Exit code 1\nKeyError: 'cents'", failed=True)
    talk.assistant("I fixed it in `shop/money.py`.")
    for event in ("stop", "session-end", "session-start", "user-prompt-submit"):
        payload = talk.payload(prompt="How did we keep money yesterday?", session_id=event)
        machine.hook(event, payload)
    cli("search", "--corpus", "memory", "money yesterday")


def serve(requests):
    """Returns only in a child. A request is four descriptors: three streams and a channel.

    The child reads its command from the channel. The server writes two lines to it: the child's
    process id, and later its exit status.
    """
    channels = {}

    def report_exits(*_):
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                with suppress(OSError), channels.pop(ended[0]) as channel:
                    channel.sendall(b"%d\n" % os.waitstatus_to_exitcode(ended[1]))

    signal.signal(signal.SIGCHLD, report_exits)
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        *streams, channel = descriptors
        channel = socket.socket(fileno=channel)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])  # Until the child is listed.
        if (child := os.fork()) == 0:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
            for inherited in (requests, *channels.values()):
                inherited.close()
            return streams, channel
        channels[child] = channel
        channel.sendall(b"%d\n" % child)
        for stream in streams:
            os.close(stream)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGCHLD])
    os._exit(0)


def take_over(streams, channel):
    """Gives this child the streams, folder and environment of its command. Returns the command."""
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    with channel, channel.makefile("rb") as file:
        argv, cwd, env, prefix = pickle.load(file)
    os.chdir(cwd)
    show_home_in_proc(os.fsencode(env["HOME"]))
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    tempfile.tempdir = None
    if prefix in FILE_LIMITS:
        resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_LIMITS[prefix],) * 2)
    elif prefix:
        drop_capabilities()
    return argv


def show_home_in_proc(home):
    """Overwrites HOME where /proc/PID/environ reads it, so that `processes_of` finds this child."""
    assert len(home) <= len(FIRST_HOME)
    ctypes.memmove(FIRST_HOME_ADDRESS, home + b"\0", len(home) + 1)


def drop_capabilities():
    """Does to this process what `setpriv` does in `OBEYING_MODES`."""
    libc, drop_from_bounding_set, version_3 = ctypes.CDLL(None), 24, 0x20080522
    for capability in range(64):
        libc.prctl(drop_from_bounding_set, capability, 0, 0, 0)
    assert libc.capset((ctypes.c_uint32 * 2)(version_3, 0), (ctypes.c_uint32 * 6)()) == 0


def run(argv, scripts):
    """Runs an installed script or `python -c`, and returns the exit status that Python would."""
    try:
        if argv[0] == sys.executable:
            sys.argv = ["-c", *argv[3:]]
            exec(argv[2], {"__name__": "__main__"})
        else:
            sys.argv = argv
            sys.exit(scripts[os.path.basename(argv[0])]())
    except SystemExit as exit:
        if not isinstance(exit.code, int | None):
            print(exit.code, file=sys.stderr)
            return 1
        return exit.code or 0
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def main():
    del sys.path[0]  # The working directory, which `-m` has put there.
    if "--adjusted" in sys.argv:
        adjustments.install()
    preload()
    scripts = {e.name: e.load() for e in metadata.distribution("lintai-memory").entry_points}
    status = run(take_over(*serve(socket.socket(fileno=int(sys.argv[1])))), scripts)
    # These are the steps of Python's shutdown that leave a trace. The rest only frees memory.
    atexit._run_exitfuncs()
    gc.collect()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
