"""The embedded log's schema. A migration that has been released is never edited."""

import sqlite3

APPLICATION_ID = 0x4C4E5441  # "LNTA". It distinguishes a log from any other SQLite file.

# Each key is the format that its statements produce. The first entry starts from an empty file.
MIGRATIONS: dict[int, tuple[str, ...]] = {
    2: (
        f"PRAGMA application_id = {APPLICATION_ID}",
        "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
        """INSERT INTO meta VALUES
            ('project', lower(hex(randomblob(8)))), ('node', lower(hex(randomblob(4)))),
            ('key', lower(hex(randomblob(16))))""",
        """CREATE TABLE events (
            position INTEGER PRIMARY KEY,
            lsn      INTEGER NOT NULL,
            id       BLOB    NOT NULL UNIQUE,
            type     TEXT    NOT NULL,
            version  INTEGER NOT NULL,
            time     INTEGER NOT NULL,
            node     TEXT    NOT NULL,
            scope    TEXT    NOT NULL,
            provider TEXT    NOT NULL,
            session  TEXT    NOT NULL,  -- A UUID is kept as its 16 bytes.
            subject  TEXT    NOT NULL
        )""",
        """CREATE TABLE bodies (
            position INTEGER PRIMARY KEY REFERENCES events,
            copy_of  TEXT,
            body     TEXT NOT NULL
        )""",
        # Hook events are most of the log, and are never looked up by type.
        "CREATE INDEX events_by_type ON events (type) WHERE type != 'HookRan'",
        "CREATE INDEX events_by_subject ON events (scope, subject) WHERE subject != ''",
        "CREATE INDEX events_that_forget ON events (subject) WHERE type = 'Forgotten'",
        "CREATE INDEX bodies_by_original ON bodies (copy_of) WHERE copy_of IS NOT NULL",
        """CREATE TRIGGER events_are_not_changed BEFORE UPDATE ON events
            BEGIN SELECT RAISE(ABORT, 'events are immutable'); END""",
        """CREATE TRIGGER events_are_not_deleted BEFORE DELETE ON events
            BEGIN SELECT RAISE(ABORT, 'events are immutable'); END""",
        """CREATE TRIGGER bodies_are_not_changed BEFORE UPDATE ON bodies
            BEGIN SELECT RAISE(ABORT, 'events are immutable'); END""",
        # shared/outbox.py uses the next two tables. They are empty without a shared log.
        """CREATE TABLE links (
            name     TEXT PRIMARY KEY,
            log      TEXT    NOT NULL DEFAULT '',
            position INTEGER NOT NULL DEFAULT 0,
            mark     TEXT    NOT NULL DEFAULT '',
            trouble  TEXT    NOT NULL DEFAULT '',
            stalled  INTEGER NOT NULL DEFAULT 0
        ) WITHOUT ROWID""",
        """CREATE TABLE shared (
            position INTEGER REFERENCES events,
            name     TEXT REFERENCES links,
            log      TEXT NOT NULL,  -- The id of the log that it was read from; empty until then.
            PRIMARY KEY (position, name)
        ) WITHOUT ROWID""",
        "CREATE INDEX shared_unsent ON shared (name, position) WHERE log = ''",
        # Queues a tombstone for every shared log that this file has used, even if the process
        # that wrote the tombstone has another `storage` setting, or none.
        """CREATE TRIGGER tombstones_are_shared AFTER INSERT ON events WHEN new.type = 'Forgotten'
            BEGIN INSERT INTO shared SELECT new.position, name, '' FROM links; END""",
    ),
}
FIRST_FORMAT, FORMAT = min(MIGRATIONS), max(MIGRATIONS)


def stored_format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Runs each missing migration in its own transaction, so a kill never leaves half of one."""
    for number, statements in MIGRATIONS.items():
        with db:
            db.execute("BEGIN IMMEDIATE")
            if stored_format(db) < number:
                for statement in statements:
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {number}")
