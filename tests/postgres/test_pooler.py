"""A shared log behind PgBouncer, which lends one server session to many clients."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import psycopg
import pytest

from lintai_events.postgres.pool import pool_for
from lintai_events.postgres.postgres_log import PostgresLog
from tests.support.postgres import ask, forget, note, notes
from tests.support.server import eventually

pytestmark = pytest.mark.postgres

SESSION_STATE = """SELECT
    (SELECT array_agg(name) FROM pg_settings WHERE source = 'session' AND name LIKE '%timeout'),
    (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_listening_channels())"""


@pytest.fixture
def pooler(cluster, database, request):
    """The database's URL through PgBouncer. In transaction mode there is one server session."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        Path(folder, "users").write_text(f'"lintai" "{cluster.password}"\n')
        Path(folder, "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = users\npool_mode = {request.param}\n"
            f"default_pool_size = {1 if request.param == 'transaction' else 5}\n"
        )
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        user = None if os.getuid() else "nobody"
        with subprocess.Popen([program, "-q", "ini"], cwd=folder, user=user) as process:
            url = database.replace(f":{cluster.port}/", f":{port}/")
            try:
                eventually(lambda: session_state(url))
                yield url
            finally:
                pool_for(url).close()
                process.kill()


def session_state(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url, autocommit=True) as db:
        return db.execute(SESSION_STATE).fetchone()


@pytest.mark.parametrize("pooler", ["transaction", "session"], indirect=True)
def test_a_log_works_through_a_pooler_and_leaves_nothing_to_its_other_clients(pooler):
    texts = [f"note {number}" for number in range(20)]
    for half in (texts[:10], texts[10:]):  # A new connection would prepare the same names again.
        with closing(PostgresLog(pooler, "log", "0a")) as log:
            for text in half:
                log.append([note(text)])
    with closing(log.changes(0.01)) as changes:
        next(changes), next(changes)
        log.append([forget("note 0")])
        log.compact()

        assert notes(log) == texts[1:]
        assert log._ask("SHOW statement_timeout") == [("1min",)]
        assert session_state(pooler) == (None, 0, 0)


@pytest.mark.parametrize("pooler", ["transaction"], indirect=True)
def test_the_servers_defaults_do_not_weaken_an_append_through_a_pooler(cluster, database, pooler):
    name = database.rpartition("/")[2]
    for setting in ("synchronous_commit = off", "default_transaction_isolation = 'serializable'"):
        cluster.ask(f"ALTER DATABASE {name} SET {setting}")
    others = "FROM pg_stat_activity WHERE datname = current_catalog AND pid != pg_backend_pid()"
    ask(cluster, database, f"SELECT pg_terminate_backend(pid, 30000) {others}")
    eventually(lambda: session_state(pooler))  # Only a new session has the new defaults.
    log = PostgresLog(pooler, "log", "0a")
    log.head()
    spy = """CREATE TABLE commits (durability text, isolation text);
        CREATE FUNCTION spy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            INSERT INTO commits VALUES (
                current_setting('synchronous_commit'), current_setting('transaction_isolation'));
            RETURN NULL;
        END $$;
        CREATE CONSTRAINT TRIGGER spy AFTER INSERT OR UPDATE ON lintai.receipts
            INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION spy()"""
    ask(cluster, database, spy)
    for draft in (note("a"), note("b"), forget("a")):
        log.append([draft])
    assert ask(cluster, database, "TABLE commits") == [("on", "read committed")] * 3
