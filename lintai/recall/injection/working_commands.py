"""The build, test and lint commands that have worked in this project."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from sqlite3 import Connection

from lintai.recall.quotes import Quote
from lintai_projections.folds import mentions
from lintai_projections.folds.documents import Document

TURNS_LOOKED_AT = 60
# Words that show what a command does, either in the command or in a question about it.
_KINDS = {
    "test": r"(?<!la)test|spec\b|jest|mocha|phpunit|\btox\b|e2e",
    "lint": r"lint|ruff check|flake8|clippy|\bvet\b|rubocop|biome|staticcheck|shellcheck",
    "format": r"fmt|format|prettier|\bblack\b",
    "types": r"type.?check|mypy|pyright|\btsc\b",
    "build": r"build|compil|assemble|\bmake$",
}


def kinds_in(text: str) -> set[str]:
    return {kind for kind, words in _KINDS.items() if re.search(words, text)}


def that_worked(turns: Sequence[Document], limit: int, kinds: Collection[str] = ()) -> list[Quote]:
    """Quotes the turns' commands, most used first. `kinds` limits them to those kinds."""
    runs = [(command, turn) for turn in turns for command in turn.commands]
    runs = [run for run in runs if not kinds or kinds_in(run[0].lower()).intersection(kinds)]
    last_run = dict(runs)
    counts = Counter(command for command, _ in reversed(runs))
    return [
        Quote(last_run[command], "" if place else "Commands that worked", f"`{command}`")
        for place, (command, _) in enumerate(counts.most_common(limit))
    ]


def latest_runs(db: Connection, scope: int) -> list[Document]:
    """Returns the latest turns that ran such a command, oldest first."""
    found = mentions.turns_that_ran_commands(db, scope, TURNS_LOOKED_AT)
    return [turn for turn in found if not (turn.superseded_by or turn.rewound)]
