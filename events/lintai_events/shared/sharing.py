"""Which events leave the machine for a shared log. A type that is not named here never does."""

from lintai_events.bodies import (
    Body,
    DocumentAdded,
    Pinned,
    RequestAccepted,
    RuleRemoved,
    RuleStated,
    Superseded,
    TurnCaptured,
    Unpinned,
)
from lintai_events.erasure import Forgotten

# The latest of these events wins, so all nodes must apply them in the database's order.
Curation = Pinned | Unpinned | Superseded
Authored = TurnCaptured | DocumentAdded | RuleStated


def is_shared(body: Body | None) -> bool:
    if isinstance(body, Forgotten):
        return not body.by_age  # One node's age limit must not erase the team's memories.
    return isinstance(body, Authored | Curation | RequestAccepted | RuleRemoved)
