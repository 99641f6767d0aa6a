"""The shared log's schema. Migration N takes format N - 1 to format N; none is ever edited."""

from typing import Any

from psycopg import Connection

from lintai_events.postgres import first_format, group_commit

MIGRATION_LOCK = first_format.LOG_LOCK + 1
MIGRATIONS: tuple[str, ...] = (first_format.MIGRATION, group_commit.MIGRATION)
FORMAT = len(MIGRATIONS)


def stored_format(db: Connection[Any]) -> int:
    made = "SELECT 1 FROM pg_tables WHERE schemaname = 'lintai' AND tablename = 'format'"
    if not db.execute(made).fetchone():
        return 0
    return int(db.execute("SELECT number FROM lintai.format").fetchall()[0][0])


def migrate(db: Connection[Any]) -> None:
    """Runs in one transaction under one lock, so that several nodes can start at the same time."""
    with db.transaction():
        db.execute(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK}, 0)")
        # An administrator may have created the schema for a role that lacks that right.
        if not db.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'lintai'").fetchone():
            db.execute("CREATE SCHEMA lintai")
        found = stored_format(db)
        for number, script in enumerate(MIGRATIONS[found:], found + 1):
            db.execute(f"{script}; UPDATE lintai.format SET number = {number}")
