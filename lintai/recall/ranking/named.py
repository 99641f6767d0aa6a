"""Finds the memories about the commits, PRs, tickets and branches that a text names."""

from sqlite3 import Connection

from lintai_projections.folds import activity, mentions
from lintai_projections.folds.mentions import references
from lintai_projections.language.patterns import lazy_pattern

# How many of the latest memories are taken for each name.
PER_NAME = 12
MAX_NAMES = 8
# The score of a memory that only mentions a PR or commit. The memory that made it scores 1.
ONLY_NAMED = 0.5

# A slash or a hyphen distinguishes a branch's name from an ordinary word.
_BRANCH = lazy_pattern(r"(?<![\w./-])\w[\w.]{0,80}+(?:[/-][\w.]{1,80}+){1,20}")
_NUMBER = lazy_pattern(r"(?<![\w.,:/#-])[1-9]\d{1,4}(?![\w%/-]|[.,:]\d)")
SHORT_QUERY_WORDS = 3


def named_memories(db: Connection, scope: int, text: str) -> dict[int, float]:
    """Maps each row id to how closely it belongs to one of the names, from 0 to 1."""
    found: dict[int, float] = {}
    for name in names_in(text):
        for mention in mentions.of_name(db, scope, name, PER_NAME):
            closeness = 1 if mention.is_own else ONLY_NAMED
            found[mention.row_id] = max(found.get(mention.row_id, 0), closeness)
    for branch in branches_in(db, scope, text):
        for row_id in activity.latest_on_branch(db, scope, branch, PER_NAME):
            found.setdefault(row_id, ONLY_NAMED)
    return found


def names_in(text: str) -> list[str]:
    """Returns the commits, PRs and tickets named. In a short query, a bare number means a PR."""
    is_short = len(text.split()) <= SHORT_QUERY_WORDS
    numbers = [f"#{number}" for number in _NUMBER.findall(text)] if is_short else []
    return list(dict.fromkeys([*references(text), *numbers]))[:MAX_NAMES]


def branches_in(db: Connection, scope: int, text: str) -> list[str]:
    words = [word.rstrip(".").removeprefix("origin/") for word in _BRANCH.findall(text)]
    return activity.known_branches(db, scope, words, MAX_NAMES) if words else []
