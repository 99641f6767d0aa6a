"""How recent a memory is, counted in conversations, so that a holiday makes nothing older."""

from sqlite3 import Connection

from msgspec import Struct

from lintai.recall.pieces_of_work import RECENT_TURNS, TRUNKS
from lintai_projections.folds import activity
from lintai_projections.folds.segments import segment_of

# A task often continues the last conversations without sharing a word with them, so their last
# turns are always candidates.
CONVERSATIONS, TURNS = 3, 5


class Recency(Struct, frozen=True):
    ends: list[int]  # When each of the latest conversations was last active, newest first.
    latest_row_ids: list[int]
    on_branch: frozenset[int]  # The row ids of this feature branch's turns.


def of_work(db: Connection, scope: int, branch: str, own_segment: int | None) -> Recency:
    """Describes the latest conversations, except the one that is asking."""
    conversations: dict[int, list[activity.WorkTurn]] = {}
    for turn in activity.latest_work(db, scope, RECENT_TURNS):
        conversations.setdefault(segment_of(turn.row_id), []).append(turn)
    others = [turns for segment, turns in conversations.items() if segment != own_segment]
    on_branch = (
        [] if branch in TRUNKS else activity.latest_on_branch(db, scope, branch, RECENT_TURNS)
    )
    return Recency(
        [turns[0].at for turns in others],
        [turn.row_id for turns in others[:CONVERSATIONS] for turn in turns[:TURNS]],
        frozenset(on_branch),
    )
