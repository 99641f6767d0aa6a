"""How recent a memory is, counted in conversations, so that a holiday makes nothing older."""

from sqlite3 import Connection

from msgspec import Struct

from lintai.recall.pieces_of_work import RECENT_TURNS, TRUNKS
from lintai_projections.folds.segments import segment_of

# A task often goes on from the last conversations without sharing a word with them. So their
# last turns are always candidates.
CONVERSATIONS, TURNS = 3, 5


class Recency(Struct, frozen=True):
    ends: list[int]  # When each of the latest conversations was last active, newest first.
    latest_row_ids: list[int]
    on_branch: frozenset[int]  # The row_ids of this feature branch's turns.


def of_work(db: Connection, scope: int, branch: str, own_segment: int | None) -> Recency:
    """Without the conversation that is asking."""
    query = """SELECT row_id, at FROM activity INDEXED BY activity_by_time
               WHERE scope = ? AND is_work = 1 ORDER BY at DESC LIMIT ?"""
    conversations: dict[int, list[tuple[int, int]]] = {}
    for row_id, at in db.execute(query, (scope, RECENT_TURNS)):
        conversations.setdefault(segment_of(row_id), []).append((row_id, at))
    others = [turns for segment, turns in conversations.items() if segment != own_segment]
    query = "SELECT row_id FROM activity WHERE scope = ? AND branch = ? ORDER BY at DESC LIMIT ?"
    rows = () if branch in TRUNKS else db.execute(query, (scope, branch, RECENT_TURNS))
    return Recency(
        [turns[0][1] for turns in others],
        [row_id for turns in others[:CONVERSATIONS] for row_id, _ in turns[:TURNS]],
        frozenset(row_id for (row_id,) in rows),
    )
