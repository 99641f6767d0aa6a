"""Standing rules: what the user has said, in so many words, is to hold in every conversation.

A prompt seldom shares a word with the rule that applies to it, so the briefing brings them.
"""

from collections.abc import Iterator
from sqlite3 import Connection

from lintai.recall.block import Item
from lintai.recall.quotes import Quote
from lintai_projections import documents
from lintai_projections.mentions import STATES_RULE, stated_rules

TURNS_LOOKED_AT = 40


def standing_rules(db: Connection, scope: int) -> Iterator[Item]:
    """Newest first."""
    where = (
        "slot IN (SELECT slot FROM mentions WHERE scope = ? AND name = ?) ORDER BY at DESC LIMIT ?"
    )
    for turn in list(documents.select(db, where, scope, STATES_RULE, TURNS_LOOKED_AT)):
        if not (turn.superseded_by or turn.rewound):
            yield Item(turn, [Quote(turn, "Request", " ".join(stated_rules(turn)))], "rule")
