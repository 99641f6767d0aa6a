import gc
import os
import signal
import sys
import tempfile
import time
from contextlib import closing, nullcontext

import pytest

from lintai.base import settings
from lintai.base.project import find_project
from lintai.store.project_store import Store
from lintai_projections.heap import ONE_THREAD
from tests.support import adjustments
from tests.support.command_line import CommandLine
from tests.support.conversation import Conversation
from tests.support.hooks import run_hook
from tests.support.machine import Machine, linux_folders
from tests.support.postgres import cluster, database
from tests.support.processes import ForkServer
from tests.support.server import Server

__all__ = ["cluster", "database"]

_OWN_VARIABLES = ("LINT_AI_", "XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "COPILOT_", "GIT_", "TZ")


def pytest_configure():
    """Gives the tests the same environment, however the run was started."""
    for name in [name for name in os.environ if name.startswith(_OWN_VARIABLES)]:
        del os.environ[name]
    os.environ.update(ONE_THREAD)  # Idle threads of numpy would spin.
    time.tzset()
    os.umask(0o022)
    adjustments.install()
    # nohup and `&` ignore these, which children would inherit. They do not inherit a handler.
    for number in (signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_collection_finish():
    gc.freeze()  # Otherwise every full garbage collection walks all the modules and test items.
    gc.set_threshold(50_000)


def pytest_addoption(parser):
    parser.addoption("--fresh", action="store_true", help="start a new Python for every command")


@pytest.fixture(autouse=True, scope="session")
def fork_server(request):
    """On macOS, Apple's frameworks can crash a child that was only forked, so it has no server."""
    is_wanted = sys.platform == "linux" and not request.config.getoption("--fresh")
    with ForkServer(adjusted=True) if is_wanted else nullcontext():
        yield


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """Code that runs in this process has the home of `bare`, and never the developer's."""
    home = tmp_path / "home"
    for name, value in {"HOME": str(home), **linux_folders(home)}.items():
        monkeypatch.setenv(name, value)
    settings.settings_file.cache_clear()
    yield
    settings.settings_file.cache_clear()


@pytest.fixture
def bare(tmp_path, pytestconfig):
    """A machine whose repository has no store."""
    # Sockets go in TMPDIR only if its path is short.
    with tempfile.TemporaryDirectory(prefix="t", dir=os.path.realpath("/tmp")) as tmp:
        yield Machine(tmp_path, tmp, in_process=not pytestconfig.getoption("--fresh"))


@pytest.fixture
def machine(bare):
    """A machine with a store, memory on and recording off."""
    bare.store.mkdir()
    with closing(Store(find_project(bare.repo))) as store:
        run_hook("claude", "notification", {}, bare.repo, open_store=lambda _: store)
    return bare


@pytest.fixture
def cli(bare):
    return CommandLine(bare)


@pytest.fixture
def talk(machine):
    """Makes a new conversation on `machine`."""
    return lambda **options: Conversation(machine, **options)


@pytest.fixture
def serve(bare):
    """Starts MCP servers, and kills any that still run after the test."""
    started = []

    def start(*arguments, on=bare, **options):
        started.append(Server(on, *arguments, **options))
        return started[-1]

    yield start
    for server in started:
        server.discard()


@pytest.fixture
def anyio_backend():
    return "asyncio"
