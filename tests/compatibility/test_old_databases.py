"""A PostgreSQL database that any release made opens whole, for new nodes and for its old ones."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from lintai_events.postgres.first_format import TOO_NEW
from lintai_events.postgres.postgres_log import PostgresLog
from lintai_events.postgres.schema import FORMAT
from tests.compatibility.contents import assert_remembers, assert_remembers_users
from tests.compatibility.make_fixture import REMOTE, UNSENT
from tests.support.postgres import ask, note, rows_of

pytestmark = pytest.mark.postgres


@pytest.fixture(params=range(1, FORMAT + 1), autouse=True)
def fixture(request, bare, cluster, database):
    """Its dump is in `database`, which `bare` uses."""
    folder = Path(__file__).with_name(f"postgres-{request.param}")
    ask(cluster, database, (folder / "database.sql").read_bytes())
    bare.git("remote", "add", "origin", REMOTE)
    bare.env["LINT_AI_STORAGE"] = database
    return folder


def test_a_new_clone_reads_all_of_it_and_can_add_and_erase(bare, cli, cluster, database, fixture):
    cli("enable")
    assert_remembers(bare, json.loads((fixture / "views.json").read_bytes()))
    cli("remember", "Refunds take a week.")
    cli("forget", "--matching", "Ship any day", "--yes")
    rows = rows_of(cluster, database)
    assert "Refunds take a week." in rows and "Ship any day" not in rows


def test_an_old_node_sends_what_it_owed_and_nothing_else(bare, cli, cluster, database, fixture):
    shutil.copytree(fixture / "project", bare.store)
    [(before,)] = ask(cluster, database, "SELECT count(*) FROM lintai.events")
    storage = cli.json("status")["storage"]
    assert (storage["error"], storage["unsent"], storage["unshared"]) == (None, 0, 0)
    assert ask(cluster, database, "SELECT count(*) FROM lintai.events") == [(before + 1,)]
    assert UNSENT in rows_of(cluster, database)


def test_a_connected_node_of_the_first_release_is_refused_after_the_migration(database):
    """That release reports this error code as "Upgrade lintai", and keeps its events queued."""
    with psycopg.connect(database, autocommit=True) as old:
        with closing(PostgresLog(database, "log", "node")) as log:
            log.head()
        with pytest.raises(psycopg.Error) as refusal:
            old.execute("SELECT lintai.append(1, 'log', '0b', 0, 1000, false, '', NULL, '[]')")
    assert refusal.value.sqlstate == TOO_NEW


def test_other_roles_keep_their_access(cluster, database):
    def log_of(role):
        return closing(PostgresLog(database.replace("//lintai:", f"//{role}:"), "log", "0a"))

    writer, reader = (f"{name}_{database[-6:]}" for name in ("writer", "reader"))
    for role, rights in ((writer, "ALL"), (reader, "SELECT")):
        cluster.ask(f"CREATE ROLE {role} LOGIN PASSWORD '{cluster.password}'")
        ask(cluster, database, f"GRANT USAGE ON SCHEMA lintai TO {role}")
        ask(cluster, database, f"GRANT {rights} ON ALL TABLES IN SCHEMA lintai TO {role}")
    with log_of("lintai") as owners:
        owners.append([note("a")])
    with log_of(writer) as writers, log_of(reader) as readers:
        writers.append([note("b")])
        assert readers.head() == 2


def test_the_memory_of_users_opens_whole(database, monkeypatch, tmp_path):
    monkeypatch.setenv("LINT_AI_STORAGE", database)
    assert_remembers_users(tmp_path / "users")


def test_it_ends_with_the_schema_of_a_new_database(cluster, database):
    """Otherwise a migration that users have already run was edited."""

    def schema(url):
        with closing(PostgresLog(url, "log", "node")) as log:
            log.head()
        return cluster.dump(url, "--schema-only")

    assert schema(database) == schema(cluster.new_database())
