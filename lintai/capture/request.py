"""The request of a turn as it is stored, and where each part of it came from."""

from lintai.capture.fitting import fitted
from lintai.capture.redact import Redactor
from lintai.capture.turns import Turn
from lintai_events.bodies import RequestPart

REQUEST_BYTES = 2000


def request_of(turn: Turn, redact: Redactor) -> tuple[str, tuple[RequestPart, ...]]:
    """Redacted and bounded. The rest of the record has its own room, whatever this takes."""
    typed = "\n".join([turn.prompt.text, *turn.interjections])
    return fitted(lambda limit: (redact(typed, limit), ()), REQUEST_BYTES, redact)
