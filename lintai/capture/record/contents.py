"""Gathers all the redacted text that is stored of a turn."""

from functools import partial

from msgspec import Struct

from lintai.capture.record.checkout import Checkout
from lintai.capture.record.exposed_secrets import redact_with_repeats
from lintai.capture.record.request import plans_of
from lintai.capture.record.turn_record import make_record
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.turn import Turn
from lintai_events.bodies import TurnCaptured


class Contents(Struct, frozen=True):
    record: TurnCaptured
    plans: list[str]


def contents_of(turn: Turn, redact: Redactor, checkout: Checkout, subagent: str) -> Contents | None:
    """Returns None if the turn has nothing worth keeping."""
    record = make_record(turn, redact, checkout, subagent)
    if record is None:
        return None
    if not any(part.origin == "plan" for part in record.request_parts):
        return Contents(record, [])
    count = redact.count  # The record has counted these secrets already.
    plans = redact_with_repeats(turn, redact, partial(plans_of, turn))
    redact.count = count
    return Contents(record, plans)
