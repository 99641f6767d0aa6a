"""One PostgreSQL cluster for the whole run, and an empty database in it for each test."""

import socket
import threading
from contextlib import closing, suppress

import pytest

from lintai_events.bodies import DocumentAdded
from lintai_events.erasure import Forgotten
from lintai_events.event import Draft, digest, event_id, tombstone
from metrics.cluster import Cluster


@pytest.fixture(scope="session")
def cluster():
    # A crash of the server leaves the system's cache, so what was committed survives it anyway.
    with closing(Cluster("fsync=off", "shared_buffers=16MB", "max_connections=200")) as made:
        yield made


@pytest.fixture
def database(cluster):
    """Gives a new database's URL. The test may leave the server stopped."""
    url = cluster.new_database()
    yield url
    if not cluster.is_running():
        cluster.start()
    cluster.ask(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


def ask(cluster, url, query):
    return cluster.ask(query, url.rpartition("/")[2])


def rows_of(cluster, url):
    """Returns all of the database's rows as one text."""
    tables = ("logs", "events", "bodies")
    return str([ask(cluster, url, f"SELECT * FROM lintai.{table}") for table in tables])


def note(text):
    return Draft(DocumentAdded(at=1, content=text), event_id(text), subject=digest(text))


def forget(text, **fields):
    return tombstone(Forgotten(**fields), "project", digest(text))


def notes(log):
    return [event.body.content for event in log.read(types=["DocumentAdded"]) if event.body]


class Line:
    """A loopback proxy. State `cut` hangs up, `mute` drops all data, and `deaf` drops replies."""

    def __init__(self, port, url):
        self.state = "open"
        self._port = port
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = url.replace(f":{port}/", f":{self._server.getsockname()[1]}/")
        self.calls = []  # The connections since the state was last set.
        self._ends = []
        threading.Thread(target=self._accept, daemon=True).start()

    def set(self, state):
        self.state, self.calls = state, []
        while state in ("cut", "open") and self._ends:
            with closing(self._ends.pop()) as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.set("cut")
        with suppress(OSError):
            self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _accept(self):
        with suppress(OSError):
            while client := self._server.accept()[0]:
                self.calls.append(client)
                if self.state == "cut":
                    client.close()
                    continue
                server = socket.create_connection(("127.0.0.1", self._port))
                self._ends += client, server
                for way in ((client, server, ["mute"]), (server, client, ["mute", "deaf"])):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, target, dropping):
        with suppress(OSError):
            while data := source.recv(65536):
                if self.state not in dropping:
                    target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)
