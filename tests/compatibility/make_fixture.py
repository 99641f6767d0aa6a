"""Makes the fixture of a new format: `python -m tests.compatibility.make_fixture KIND`.

KIND is `format` for the embedded log, or `postgres` for a shared one. A fixture that has been
committed is never made again.
"""

import json
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from lintai import Message, SourceDocument, SyncMemory
from lintai_events.postgres import schema
from lintai_events.sqlite import migrations
from metrics.cluster import Cluster
from tests.support.conversation import Conversation
from tests.support.machine import Machine
from tests.support.server import Server

REMOTE = "git@example.com:acme/shop.git"
UNSENT = "The warehouse closes at noon."


def converse(machine):
    talk = Conversation(machine)
    talk.start()
    talk.ask(prompt := "The cart total is one cent short. Fix it.")
    talk.user(prompt)
    talk.tool("Bash", {"command": "pytest"}, "Exit code 1\nAssertionError: 999 != 1000", True)
    talk.tool("Edit", {"file_path": str(machine.repo / "README.md")})
    talk.assistant(answer := "We decided to keep all money as integer cents. 金额用整数。")
    talk.stop(answer)
    talk.hook("session-end")
    return talk.session


def curate(machine):
    notes = (
        "Deploys go out on Monday.",
        "Ship any day.",
        "Never push to main.",
        "Zanzibar is off.",
    )
    old, new, pinned, gone = (machine.json("remember", note)["id"] for note in notes)
    machine.lintai("supersede", old, new)
    machine.lintai("pin", new)
    machine.lintai("unpin", new)
    machine.lintai("pin", pinned)
    machine.lintai("forget", gone, "--yes")
    server = Server(machine).shake_hands()
    server.call("memory.ingest", source="src:notes/ledger", content="The ledger numbers invoices.")
    server.call("memory.scratchpad_write", key="plan", value="Round half up.")
    server.call("memory.scratchpad_read", key="plan")
    server.stop(None)
    machine.lintai("disable", "--provider", "codex")


def add_users(folder):
    with SyncMemory.open(folder) as memory:
        memory.add([Message("user", "I am allergic to peanuts.")], user_id="ada", request_id="r1")
        memory.upsert(SourceDocument(doc_id="home", content="Lives in Lisbon."), user_id="bo")


def copy_log(store, target):
    target.mkdir()
    with closing(sqlite3.connect(store / "log.db")) as log:
        log.execute("VACUUM INTO ?", (str(target / "log.db"),))


def save_views(machine, fixture, *names):
    views = {name: machine.view(name) for name in names}
    (fixture / "views.json").write_text(json.dumps(views, indent=1) + "\n")


def make_embedded(machine, fixture):
    machine.lintai("enable", machine.repo)
    machine.lintai("record", "start", machine.repo)
    session = converse(machine)
    curate(machine)
    machine.lintai("export", "--with-recordings", "--output", fixture / "export.jsonl")
    shutil.copytree(machine.store / "claude-sessions" / session, fixture / "recording")
    copy_log(machine.store, fixture / "project")
    save_views(machine, fixture, "events", "source-documents")
    add_users(machine.home / "users")
    copy_log(machine.home / "users", fixture / "users")


def make_shared(machine, fixture):
    """The database, and a node that still has a note to send to it."""
    with closing(Cluster()) as cluster:
        machine.git("remote", "add", "origin", REMOTE)
        machine.env["LINT_AI_STORAGE"] = os.environ["LINT_AI_STORAGE"] = cluster.url()
        machine.lintai("enable", machine.repo)
        converse(machine)
        curate(machine)
        save_views(machine, fixture, "source-documents")
        add_users(machine.home / "users")
        (fixture / "database.sql").write_text(cluster.dump(cluster.url()))
        cluster.crash()
        machine.lintai("remember", UNSENT)
        copy_log(machine.store, fixture / "project")


KINDS = {"format": (make_embedded, migrations.FORMAT), "postgres": (make_shared, schema.FORMAT)}

if __name__ == "__main__":
    make, number = KINDS[sys.argv[1]]
    (folder := Path(__file__).with_name(f"{sys.argv[1]}-{number}")).mkdir()
    with tempfile.TemporaryDirectory() as root:
        os.environ["XDG_CONFIG_HOME"] = root  # The library must not meet the developer's settings.
        make(Machine(Path(root), root), folder)
