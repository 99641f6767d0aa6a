"""What finds a memory exactly: its branch, its files, and the commits, PRs and tickets it names.

`activity` orders memories in time, by branch. `mentions` maps a name to the memories that have it.
A chat's messages have none of these, and are left out.
"""

import re
from sqlite3 import Connection

from lintai_projections.folds.documents import Document
from lintai_projections.language.references import commit_ids, tickets

SCHEMA = """
CREATE TABLE activity (
    row_id INTEGER PRIMARY KEY, scope INTEGER, branch TEXT, at INTEGER, is_work INTEGER
);
CREATE INDEX activity_by_time ON activity (scope, is_work, at);
CREATE INDEX activity_by_branch ON activity (scope, branch, at);
CREATE TABLE mentions (
    row_id INTEGER, name TEXT, scope INTEGER, is_own INTEGER, PRIMARY KEY (row_id, name)
) WITHOUT ROWID;
CREATE INDEX mentions_by_name ON mentions (scope, name, is_own);
"""
# Git's shortest usual form of a commit's id. Longer forms of one id meet here.
COMMIT_DIGITS = 7
FILE = "file:"
# A turn that ran a build, test or lint command with success has this name.
RAN_COMMANDS = "commands:"
MAX_NAMED = 32
_TICKET_IN_BRANCH = r"(?i)(?:^|/)([a-z]{2,10}-\d{1,6})(?=[-_/]|$)"


def fold(db: Connection, scope: int, document: Document) -> None:
    if document.concept == "message":
        return
    row_id = document.row_id
    row = (row_id, scope, document.stamp.branch, document.at, is_work(document))
    db.execute("REPLACE INTO activity VALUES (?, ?, ?, ?, ?)", row)
    db.execute("DELETE FROM mentions WHERE row_id = ?", (row_id,))
    named = [*branch_tickets(document.stamp.branch), *document.tickets]
    names = dict.fromkeys([*named, *references(document.content)], False)
    names |= dict.fromkeys(_own_names(document), True)
    rows = [(row_id, name, scope, is_own) for name, is_own in names.items()]
    db.executemany("INSERT INTO mentions VALUES (?, ?, ?, ?)", rows)


def is_work(document: Document) -> bool:
    """Whether it is a turn of a conversation's main line, which no script began."""
    is_aside = document.subagent or document.rewound or document.superseded_by
    return document.is_turn and not is_aside and "script" not in document.origins


def branch_tickets(branch: str) -> list[str]:
    """Such as "ENT-221" of `alex/ent-221-totals`."""
    return [found.upper() for found in re.findall(_TICKET_IN_BRANCH, branch)]


def references(text: str) -> list[str]:
    """The tickets, PRs and commits that a text names, such as "ENT-221", "#87" and "3f8af0d"."""
    commits = (id[:COMMIT_DIGITS] for id in commit_ids(text))
    return list(dict.fromkeys([*tickets(text), *commits]))[:MAX_NAMED]


def _own_names(document: Document) -> list[str]:
    """Of what it made or worked on, rather than only named."""
    return [
        *(commit.id[:COMMIT_DIGITS] for commit in document.commits),
        *(f"#{pull.number}" for pull in document.pull_requests),
        *(FILE + path for path in document.paths),
        *([RAN_COMMANDS] if document.commands else []),
    ]
