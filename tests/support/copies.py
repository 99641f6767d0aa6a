"""The copy of a machine's log, and what hooks tell the user."""

import json
import sqlite3
from contextlib import closing


def copy_of(machine):
    return machine.store / "copy.db"


def rows(path):
    """All that a log's file says."""
    with closing(sqlite3.connect(path)) as db:
        return [db.execute(f"SELECT * FROM {t}").fetchall() for t in ("meta", "events", "bodies")]


def notice(conversation, event="user-prompt-submit", prefix=(), provider="claude", **fields):
    """What the hook shows to the user."""
    payload = json.dumps(conversation.payload(prompt="Hello there.", **fields))
    done = conversation.machine.run(*prefix, "lintai-hook", provider, event, stdin=payload)
    return json.loads(done.stdout).get("systemMessage", "")
