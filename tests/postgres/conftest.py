import tempfile
from contextlib import ExitStack, closing

import pytest

from lintai_events.shared.shared_log import SharedLog, Storage
from lintai_events.sqlite.sqlite_log import SqliteLog
from tests.support.machine import Machine
from tests.support.postgres import Line

REMOTE = "git@example.com:acme/shop.git"


@pytest.fixture
def line(cluster, database):
    """A proxy for the database, which the test can disconnect."""
    with closing(Line(cluster.port, database)) as made:
        yield made


@pytest.fixture
def node(tmp_path, database):
    """Opens a node's copy of the log. The same name gives the same file."""
    with ExitStack() as stack:

        def open_node(name, url=database, log="log", **options):
            shared = SharedLog(SqliteLog(tmp_path / f"{name}.db"), Storage(url, log), **options)
            return stack.enter_context(closing(shared))

        yield open_node


@pytest.fixture
def clone(tmp_path, database):
    """Makes somebody's machine, with a clone that has a store."""
    with ExitStack() as stack:

        def make(author, remote=REMOTE, url=database):
            tmp = stack.enter_context(tempfile.TemporaryDirectory(prefix="t"))
            machine = Machine(tmp_path / author, tmp)
            machine.git("config", "user.name", author)
            machine.git("remote", "add", "origin", remote)
            machine.env["LINT_AI_STORAGE"] = url
            machine.store.mkdir()
            machine.hook("notification", {})
            return machine

        yield make
