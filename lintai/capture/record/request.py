"""Builds the stored request of a turn, and notes where each part of it came from."""

from lintai.base.text import byte_size, head_and_tail, one_row
from lintai.capture.record.sizing import stored_size
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.prompt_parts import split_prompt
from lintai.capture.turns.turn import Turn
from lintai_events.bodies import Origin, RequestPart
from lintai_projections.language.patterns import lazy_pattern

Part = tuple[Origin, str]

# The limit for the user's words and the questions they answer. The longest seen in use had 9 kB.
OWN_BYTES = 16_000
# The limit for pastes and others' messages. They never take room from the user's words.
OTHER_BYTES = 3000
PLAN_BYTES = 32_000
MAX_OWN_PARTS = 120
MAX_OTHER_PARTS = 12
# This much of a message is redacted and then split. It fits a whole plan and words after it.
MESSAGE_BYTES = PLAN_BYTES + OWN_BYTES
# The limit for all messages after the prompt together. It bounds the time that redaction takes.
ADDITIONS_BYTES = 128_000
NOTICE_CHARS = 200  # A shorter message from another agent is a notice, like "Task 3 is done."

_OWN = ("typed", "chosen", "question", "plan")  # The request keeps only a plan's title.
# A model wrote these, and may have quoted a file in them.
_BY_MODELS = ("question", "chosen", "plan", "agent", "notification")


def request_of(
    turn: Turn, redact: Redactor, is_withheld: bool = False
) -> tuple[str, tuple[RequestPart, ...]]:
    """Returns the redacted, bounded request and the position and origin of each part.

    The request has its own size limit, and takes no room from the rest of the record.
    """
    parts = [
        (origin, title_of(text) if origin == "plan" else text)
        for origin, text in redacted_parts(turn, redact)
        # A subagent's task is kept, since it was written before the subagent read anything.
        if not (is_withheld and origin in _BY_MODELS and origin != turn.prompt.origin)
    ]
    own = {n: text for n, (origin, text) in enumerate(parts) if origin in _OWN}
    other = {n: text for n, (origin, text) in enumerate(parts) if origin not in _OWN}
    kept = _fit_together(own, OWN_BYTES, MAX_OWN_PARTS) | _fit_together(
        other, OTHER_BYTES, MAX_OTHER_PARTS
    )
    request, spans = "", []
    for n, text in sorted(kept.items()):
        request += "\n" if request else ""
        spans.append(RequestPart(parts[n][0], len(request), len(request) + len(text)))
        request += text
    return request, tuple(spans)


def is_from_others(turn: Turn) -> bool:
    """Whether only short notices began the turn. Its answer then decides whether it is kept."""
    return not turn.prompt.text and all(
        part.origin == "notification" or (part.origin == "agent" and len(part.text) < NOTICE_CHARS)
        for part in turn.additions
    )


def plans_of(turn: Turn, redact: Redactor) -> list[str]:
    """Returns the redacted plans that were approved in the turn or handed over to it."""
    parts = redacted_parts(turn, redact)
    return [head_and_tail(text, PLAN_BYTES) for origin, text in parts if origin == "plan"]


def redacted_parts(turn: Turn, redact: Redactor) -> list[Part]:
    """Returns the request's parts with their origins.

    It redacts before it splits, because a secret and its label may be in different parts.
    """
    prompt, *additions = turn.request()
    sizes = [byte_size(addition.text) for addition in additions]
    share = min(_fair_share(sizes, ADDITIONS_BYTES), MESSAGE_BYTES)
    parts: list[Part] = []
    for message in (prompt, *additions):
        text = redact(message.text, MESSAGE_BYTES if message is prompt else share)
        parts += split_prompt(text) if message.origin == "typed" else [(message.origin, text)]
    # Text that was copied from a terminal is padded to its width.
    return [
        (origin, "\n".join(map(str.rstrip, text.split("\n")))) for origin, text in parts if text
    ]


def _fit_together(texts: dict[int, str], room: int, most: int) -> dict[int, str]:
    """Fits at most `most` texts into `room` bytes, by cutting the long ones to one length."""
    items = list(texts.items())
    if len(items) > most:
        items = items[: most // 2] + items[-most // 2 :]
    share = _fair_share([stored_size(text) for _, text in items], room)
    return {n: _cut(text, share) for n, text in items}


def _fair_share(sizes: list[int], room: int) -> int:
    """Returns the largest limit per item with which all items fit in `room`."""
    for n, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - n)):
            return share
        room -= size
    return room + max(sizes, default=0)


def _cut(text: str, room: int) -> str:
    kept, limit = head_and_tail(text, room), room
    while (size := stored_size(kept)) > room:
        limit = min(limit, byte_size(kept)) * room // size
        kept = head_and_tail(text, limit)
    return kept


TITLE_BYTES = 200
TITLE_LINES = 20  # The title is looked for in this many lines.
# Headings and marks that would fit any plan.
_GENERIC_HEADING = lazy_pattern(
    r"(?i)(?:(?:the|implementation|proposed) )?"
    r"(?:plan|context|overview|summary|goals?|approach|problem|background|steps)?\W*"
)
_PREFIX = lazy_pattern(r"(?i)\A(?:implementation )?plan ?[:：—–-] *")


def title_of(plan: str) -> str:
    """Returns the plan's first heading or line that says what the plan is about."""
    lines = [line.strip("#* \t") for line in plan.split("\n", TITLE_LINES)[:TITLE_LINES]]
    title = next((line for line in lines if not _GENERIC_HEADING.fullmatch(line)), "Plan")
    return one_row(_PREFIX.sub("", title), TITLE_BYTES)
