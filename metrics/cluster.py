"""A throw-away PostgreSQL cluster on loopback, for benchmarks and tests."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Any

# PostgreSQL refuses to run as root.
_OWNER = "nobody" if os.getuid() == 0 else None


def _programs() -> Path:
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not (initdb := next(filter(None, found), None)):
        raise RuntimeError("PostgreSQL's server is not installed.")
    return Path(initdb).resolve().parent


class Cluster:
    def __init__(self, *settings: str, parent: str = "/tmp") -> None:
        self.password = secrets.token_hex(12)
        self.folder = Path(tempfile.mkdtemp(prefix="lintai-postgres-", dir=parent))
        self._settings = ("listen_addresses=127.0.0.1", "unix_socket_directories=", *settings)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        (self.folder / "password").write_text(self.password)
        for path in (self.folder, self.folder / "password") if _OWNER else ():
            shutil.chown(path, _OWNER)
        login = ("-U", "lintai", "-A", "scram-sha-256", "--pwfile", "password")
        self._run("initdb", "-D", "data", *login, "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://lintai:{self.password}@127.0.0.1:{self.port}/{database}"

    def ask(self, query: Any, database: str = "postgres") -> list[tuple[Any, ...]]:
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as db:
            answer = db.execute(query)
            return answer.fetchall() if answer.description else []

    def new_database(self, options: str = "") -> str:
        """Creates a database and returns its URL."""
        name = f"db_{secrets.token_hex(6)}"
        self.ask(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def dump(self, url: str, *options: str) -> str:
        """lintai's schema as SQL that any role can run, without comments and psql's commands."""
        plain = ("--schema=lintai", "--inserts", "--no-owner", "--no-privileges")
        lines = self._run("pg_dump", *plain, *options, url).splitlines(keepends=True)
        return "".join(line for line in lines if not line.startswith(("\\", "--", "\n")))

    def is_running(self) -> bool:
        return (self.folder / "data/postmaster.pid").exists()

    def start(self) -> None:
        options = " ".join(f"-c {setting}" for setting in (f"port={self.port}", *self._settings))
        self._run("pg_ctl", "start", "-D", "data", "-l", "server.log", "-o", options)

    def crash(self) -> None:
        """Stops the server without a checkpoint, so that it has to recover."""
        self._run("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def close(self) -> None:
        if self.is_running():
            self.crash()
        shutil.rmtree(self.folder)

    def _run(self, program: str, *arguments: str) -> str:
        done = subprocess.run(
            [_programs() / program, *arguments],
            cwd=self.folder,
            user=_OWNER,
            env={"PATH": os.defpath, "LC_ALL": "C"},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")
        return done.stdout
