"""How recent a memory is, counted in conversations, so that a holiday makes nothing older."""

from sqlite3 import Connection
from weakref import WeakKeyDictionary

from msgspec import Struct

from lintai.recall.pieces_of_work import RECENT_TURNS, TRUNKS
from lintai_projections.folds import activity
from lintai_projections.folds.segments import segment_of
from lintai_projections.read_model import ReadModel

# A task often continues the last conversations without sharing a word with them, so their last
# turns are always candidates.
CONVERSATIONS, TURNS = 3, 5

# The latest turns by segment, and the row ids on the branch.
_Work = tuple[dict[int, list[activity.WorkTurn]], frozenset[int]]
# The rows change only with the log position, so an idle server reads them before the next prompt.
_last_read: WeakKeyDictionary[ReadModel, tuple[object, _Work]] = WeakKeyDictionary()


class Recency(Struct, frozen=True):
    ends: list[int]  # When each of the latest conversations was last active, newest first.
    latest_row_ids: list[int]
    on_branch: frozenset[int]  # The row ids of this feature branch's turns.


def of_work(read_model: ReadModel, scope: int, branch: str, own_segment: int | None) -> Recency:
    """Describes the latest conversations, except the one that is asking."""
    state = read_model.checkpoint(), scope, branch
    if read_model not in _last_read or _last_read[read_model][0] != state:
        _last_read[read_model] = state, _read(read_model.db, scope, branch)
    conversations, on_branch = _last_read[read_model][1]
    others = [turns for segment, turns in conversations.items() if segment != own_segment]
    return Recency(
        [turns[0].at for turns in others],
        [turn.row_id for turns in others[:CONVERSATIONS] for turn in turns[:TURNS]],
        on_branch,
    )


def _read(db: Connection, scope: int, branch: str) -> _Work:
    conversations: dict[int, list[activity.WorkTurn]] = {}
    for turn in activity.latest_work(db, scope, RECENT_TURNS):
        conversations.setdefault(segment_of(turn.row_id), []).append(turn)
    on_branch = (
        [] if branch in TRUNKS else activity.latest_on_branch(db, scope, branch, RECENT_TURNS)
    )
    return conversations, frozenset(on_branch)
