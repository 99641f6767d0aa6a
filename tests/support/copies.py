"""Reads the backup copy of a machine's log, and the notices that hooks show to the user."""

import json
import sqlite3
from contextlib import closing


def copy_of(machine):
    return machine.store / "copy.db"


def rows(path):
    """Returns the rows of a log file's tables."""
    with closing(sqlite3.connect(path)) as db:
        return [db.execute(f"SELECT * FROM {t}").fetchall() for t in ("meta", "events", "bodies")]


def notice(conversation, event="user-prompt-submit", prefix=(), provider="claude", **fields):
    """Runs a hook, and returns the notice that it shows to the user."""
    payload = json.dumps(conversation.payload(prompt="Hello there.", **fields))
    done = conversation.machine.run(*prefix, "lintai-hook", provider, event, stdin=payload)
    return json.loads(done.stdout).get("systemMessage", "")
