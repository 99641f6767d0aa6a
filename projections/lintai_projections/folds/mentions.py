"""Maps a file, commit, pull request or ticket to the memories that mention it.

Chat messages are left out, because they have none of these.
"""

import re
from sqlite3 import Connection

from msgspec import Struct

from lintai_projections.folds import documents, segments
from lintai_projections.folds.documents import Document
from lintai_projections.folds.projection import Erased, Projection
from lintai_projections.language.references import commit_ids, tickets

_SCHEMA = """
CREATE TABLE mentions (
    row_id INTEGER, name TEXT, scope INTEGER, is_own INTEGER, PRIMARY KEY (row_id, name)
) WITHOUT ROWID;
CREATE INDEX mentions_by_name ON mentions (scope, name, is_own);
"""
# Git's shortest usual form of a commit's id. Longer forms are cut to this, so that they match.
COMMIT_DIGITS = 7
FILE = "file:"
# A turn that ran a build, test or lint command successfully has this name.
RAN_COMMANDS = "commands:"
MAX_NAMED = 32
_TICKET_IN_BRANCH = r"(?i)(?:^|/)([a-z]{2,10}-\d{1,6})(?=[-_/]|$)"


class Mention(Struct, frozen=True):
    row_id: int
    is_own: bool  # The memory made or worked on the thing, and did not only name it.


class Mentions(Projection):
    schema = _SCHEMA

    def put_document(self, scope: int, document: Document) -> None:
        db = self.db
        if document.concept == "message":
            return
        row_id = document.row_id
        db.execute("DELETE FROM mentions WHERE row_id = ?", (row_id,))
        named = [*branch_tickets(document.stamp.branch), *document.tickets]
        names = dict.fromkeys([*named, *references(document.content)], False)
        names |= dict.fromkeys(_own_names(document), True)
        rows = [(row_id, name, scope, is_own) for name, is_own in names.items()]
        db.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?)", rows)

    def remove_document(self, erased: Erased) -> None:
        self.db.execute("DELETE FROM mentions WHERE row_id = ?", (erased.row_id,))


def branch_tickets(branch: str) -> list[str]:
    """Returns the tickets in a branch's name, such as "ENT-221" in `alex/ent-221-totals`."""
    return [found.upper() for found in re.findall(_TICKET_IN_BRANCH, branch)]


def references(text: str) -> list[str]:
    """Returns the tickets, PRs and commits in a text, such as "ENT-221", "#87" and "3f8af0d"."""
    commits = (id[:COMMIT_DIGITS] for id in commit_ids(text))
    return list(dict.fromkeys([*tickets(text), *commits]))[:MAX_NAMED]


def _own_names(document: Document) -> list[str]:
    """Returns the names of what the memory made or worked on, and did not only mention."""
    return [
        *(commit.id[:COMMIT_DIGITS] for commit in document.commits),
        *(f"#{pull.number}" for pull in document.pull_requests),
        *(FILE + path for path in document.paths),
        *([RAN_COMMANDS] if document.commands else []),
    ]


def of_name(db: Connection, scope: int, name: str, limit: int) -> list[Mention]:
    """Returns the memories that worked on the thing first, and otherwise the latest first."""
    query = """SELECT row_id, is_own FROM mentions WHERE scope = ? AND name = ?
               ORDER BY is_own DESC, row_id DESC LIMIT ?"""
    return [Mention(row_id, bool(own)) for row_id, own in db.execute(query, (scope, name, limit))]


def is_mentioned(db: Connection, scope: int, name: str, segment: int | None = None) -> bool:
    """Returns whether any memory of the scope, or of just one segment, mentions the name."""
    query = "SELECT 1 FROM mentions WHERE scope = ? AND name = ?"
    if segment is None:
        return bool(db.execute(query, (scope, name)).fetchone())
    query += f" AND row_id >> {segments.PLACE_BITS} = ?"
    return bool(db.execute(query, (scope, name, segment)).fetchone())


def turns_that_ran_commands(db: Connection, scope: int, limit: int) -> list[Document]:
    """Returns the latest turns in which a build, test or lint command passed, oldest first."""
    query = """SELECT document FROM documents WHERE row_id IN (
        SELECT row_id FROM mentions WHERE scope = ? AND name = ? AND is_own = 1
        ORDER BY row_id DESC LIMIT ?) ORDER BY at"""
    return list(documents.decoded(db.execute(query, (scope, RAN_COMMANDS, limit))))
