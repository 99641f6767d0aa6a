"""What is kept of the model's prose: the final answer, and what had substance before it."""

import re

from lintai.capture.redact import Redactor
from lintai.capture.text import byte_size, head_and_tail, one_row
from lintai.capture.turns import Turn

# The share of the result that a long final answer leaves to the prose before it.
EARLIER_SHARE = 0.25
# Shorter remarks between tool calls are such as "That worked." and "Now the tests:".
SUBSTANTIAL_CHARS = 60
# What is sure to be kept of the remark that follows a failure, and often says how it was solved.
REMARK_BYTES = 160
_BREAK = "\n\n"

_NARRATION = re.compile(
    r"(?:(?:ok(?:ay)?|good|great|perfect|excellent|now|next|first|then|finally)[,.!]? ){0,4}"
    r"(?:I['’]ll|I will|I need to|I['’]m going to|let me|let['’]s)\b[^\n]{0,200}",
    re.IGNORECASE,
)
# An announcement that gives a reason, or goes on to a finding, is more than narration.
_SUBSTANCE = re.compile(r"\b(?:because|since|instead|rather than|so that)\b|\w\. [A-Z](?!et me)")


def result_of(turn: Turn, redact: Redactor, room: int) -> tuple[str, int]:
    """At most `room` bytes, and where in them the final answer begins."""
    prose = [_without_thinking(text) for text in turn.prose]
    closing = max(turn.closing, 1)
    final = redact(_BREAK.join(prose[-closing:]), room)
    earlier = dict.fromkeys(prose[:-closing])
    remarks = list(turn.work.remarks.values())
    blocks = [text for text in earlier if text in remarks or _is_substantial(text)]
    if not (blocks := [text for text in blocks if text not in prose[-closing:]]):
        return final, 0
    left = max(room - byte_size(final), int(room * EARLIER_SHARE)) - len(_BREAK)
    # Each by itself, so that a `<private>` left open in one does not swallow the others.
    clean = {text: redact(text, left) for text in blocks}
    before = _cut(list(clean.values()), [clean[r] for r in remarks if r in clean], left)
    before = before + _BREAK if before else ""
    result = (before + head_and_tail(final, room - byte_size(before))).rstrip()
    return result, len(before) if final else 0


def _cut(blocks: list[str], remarks: list[str], room: int) -> str:
    """A cut takes the middle, and so the remarks on failures are put back after it."""
    whole = _BREAK.join(filter(None, blocks))
    if byte_size(whole) <= room:
        return whole
    openings = [one_row(remark, REMARK_BYTES) for remark in remarks]
    kept = head_and_tail(whole, room - sum(byte_size(_BREAK + text) for text in openings))
    lost = [text for text, remark in zip(openings, remarks, strict=True) if remark not in kept]
    return head_and_tail(_BREAK.join([kept, *lost]), room).strip()


def _without_thinking(text: str) -> str:
    """Models without a thinking block of their own write it in tags."""
    return text.partition("</thinking>")[2].lstrip() if text.startswith("<thinking>") else text


def _is_substantial(text: str) -> bool:
    if len(text) < SUBSTANTIAL_CHARS:
        return False
    return not _NARRATION.fullmatch(text) or bool(_SUBSTANCE.search(text))
