"""Orders memories in time and by branch, to answer where the work stands.

Chat messages are left out, because they have no branch.
"""

import json
from math import inf
from sqlite3 import Connection

from msgspec import Struct

from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.projection import Erased, Projection

_SCHEMA = """
CREATE TABLE activity (
    row_id INTEGER PRIMARY KEY, scope INTEGER, branch TEXT, at INTEGER, is_work INTEGER
);
CREATE INDEX activity_by_time ON activity (scope, is_work, at);
CREATE INDEX activity_by_branch ON activity (scope, branch, at);
"""


class WorkTurn(Struct, frozen=True):
    """A turn for which `is_work` is true."""

    row_id: int
    branch: str
    at: int


class Activity(Projection):
    schema = _SCHEMA

    def put_document(self, scope: int, document: Document) -> None:
        if document.concept != "message":
            row = (document.row_id, scope, document.stamp.branch, document.at, is_work(document))
            self.db.execute("REPLACE INTO activity VALUES (?, ?, ?, ?, ?)", row)

    def remove_document(self, erased: Erased) -> None:
        self.db.execute("DELETE FROM activity WHERE row_id = ?", (erased.row_id,))


def is_work(document: Document) -> bool:
    """Returns whether it is a turn of a conversation's main line, that no script started."""
    is_off_main_line = document.subagent or document.rewound or document.superseded_by
    return document.is_turn and not is_off_main_line and "script" not in document.origins


def latest_on_branch(db: Connection, scope: int, branch: str, limit: int) -> list[int]:
    """Returns the row ids of a branch's memories of any kind, newest first."""
    query = "SELECT row_id FROM activity WHERE scope = ? AND branch = ? ORDER BY at DESC LIMIT ?"
    return [row_id for (row_id,) in db.execute(query, (scope, branch, limit))]


def known_branches(db: Connection, scope: int, names: list[str], limit: int) -> list[str]:
    """Returns the names that are the branch of some memory."""
    query = """SELECT DISTINCT value FROM json_each(?)
               WHERE EXISTS (SELECT 1 FROM activity WHERE scope = ? AND branch = value) LIMIT ?"""
    return [name for (name,) in db.execute(query, (json.dumps(names), scope, limit))]


def latest_work(
    db: Connection, scope: int, limit: int, branch: str | None = None
) -> list[WorkTurn]:
    """Returns the work on one branch, or on all branches, newest first."""
    on_branch = "" if branch is None else "AND branch = ?3"
    index = "activity_by_time" if branch is None else "activity_by_branch"
    query = f"""SELECT row_id, branch, at FROM activity INDEXED BY {index}
                WHERE scope = ?1 AND is_work = 1 {on_branch} ORDER BY at DESC LIMIT ?2"""
    values = (scope, limit) if branch is None else (scope, limit, branch)
    return [WorkTurn(*row) for row in db.execute(query, values)]


def work_between(db: Connection, scope: int, start: int, end: int, limit: int) -> list[WorkTurn]:
    """Returns the work from `start` up to, but not including, `end`, newest first."""
    query = """SELECT row_id, branch, at FROM activity WHERE scope = ? AND is_work = 1
               AND at >= ? AND at < ? ORDER BY at DESC LIMIT ?"""
    return [WorkTurn(*row) for row in db.execute(query, (scope, start, end, limit))]


def work_mentioning(db: Connection, scope: int, name: str, limit: int) -> list[WorkTurn]:
    """Returns the work that mentions a ticket, pull request or commit, newest first."""
    query = """SELECT row_id, branch, at FROM mentions JOIN activity USING (row_id)
               WHERE mentions.scope = ? AND name = ? AND is_work ORDER BY at DESC LIMIT ?"""
    return [WorkTurn(*row) for row in db.execute(query, (scope, name, limit))]


def last_branch(db: Connection, segment: int, before: float = inf) -> str:
    """Returns the branch of a conversation's last work before a time, or "" if there is none."""
    query = """SELECT branch FROM activity NOT INDEXED WHERE row_id BETWEEN ? AND ? AND is_work
               AND at < ? ORDER BY row_id DESC LIMIT 1"""
    found = db.execute(query, (*segments.row_ids(segment), before)).fetchone()
    return str(found[0]) if found else ""


def last_turns(db: Connection, segment: int, limit: int) -> list[Document]:
    """Returns a conversation's latest work on any branch, oldest first."""
    query = """SELECT document FROM documents WHERE row_id IN (
        SELECT row_id FROM activity NOT INDEXED WHERE row_id BETWEEN ? AND ? AND is_work
        ORDER BY at DESC LIMIT ?) ORDER BY at, row_id"""
    return list(documents.decoded(db.execute(query, (*segments.row_ids(segment), limit))))


def sampled_turns(
    db: Connection,
    segment: int,
    branch: str,
    before: float,
    *,
    first: int,
    last: int,
    with_commits: int,
) -> list[Document]:
    """Returns some of a conversation's work on one branch, oldest first.

    The sample consists of the `first` turns, the `last` turns, and the latest `with_commits` turns
    that made a commit or worked on a pull request.
    """
    work = """FROM activity NOT INDEXED WHERE row_id BETWEEN ?1 AND ?2 AND branch = ?3 AND is_work
              AND at < ?4"""
    # The other names, those of files and commands, contain a colon.
    committing = """SELECT row_id FROM mentions WHERE row_id BETWEEN ?1 AND ?2 AND is_own
                    AND instr(name, ':') = 0"""
    query = f"""SELECT document FROM documents WHERE row_id IN (
        SELECT * FROM (SELECT row_id {work} ORDER BY at, row_id LIMIT {first}) UNION
        SELECT * FROM (SELECT row_id {work} ORDER BY at DESC, row_id DESC LIMIT {last}) UNION
        SELECT * FROM (SELECT row_id {work} AND row_id IN ({committing})
                       ORDER BY at DESC LIMIT {with_commits})
    ) ORDER BY at, row_id"""
    return list(documents.decoded(db.execute(query, (*segments.row_ids(segment), branch, before))))
