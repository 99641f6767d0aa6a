"""Chooses what to keep of the model's prose: the final answer, and earlier findings."""

from lintai.base.text import byte_size
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.turns.markdown_cuts import BREAK, OMISSION, cut
from lintai.capture.turns.narration import without_narration, without_preamble
from lintai.capture.turns.turn import Turn
from lintai_projections.language.patterns import lazy_pattern

# The share of the result that a long final answer leaves to the prose before it.
EARLIER_SHARE = 0.25
# Only the two ends of a longer message are read.
MESSAGE_BYTES = 64_000
# With less room than this, an earlier message is left out rather than cut.
SHORTEST_CUT_BYTES = 1000

# Claude Code's explanatory style draws these around a remark.
_RULER = lazy_pattern(r"(?m)^`(?:★ \w+ )?─{5,200}`$\n?")


def result_of(turn: Turn, redact: Redactor, room: int) -> tuple[str, int]:
    """Returns a text of at most `room` bytes, and the index at which the final answer begins."""
    split = len(turn.prose) - turn.closing
    closing = turn.prose[split:]
    final = redact(BREAK.join(map(_plain, closing)), MESSAGE_BYTES)
    final = without_preamble(final)
    earlier = [text for text in dict.fromkeys(turn.prose[:split]) if text not in closing]
    left = max(room - byte_size(final), int(room * EARLIER_SHARE))
    kept = _earlier(turn, earlier, redact, left)
    if not final:  # The turn ended on a tool call, so its last finding serves as the answer.
        return BREAK.join(kept), len(BREAK.join([*kept[:-1], ""]))
    before = BREAK.join([*kept, ""])
    return before + cut(final, room - byte_size(before)), len(before)


def _earlier(turn: Turn, messages: list[str], redact: Redactor, room: int) -> list[str]:
    """Returns the earlier messages that fit in `room`, in their original order.

    Messages that follow a failure are chosen first, and then the longest.
    """
    kept: dict[str, str] = {}
    is_cut = False
    room -= byte_size(OMISSION + BREAK)
    for text in sorted(
        messages, key=lambda text: (not turn.effects.follows_failure(text), -len(text))
    ):
        if is_cut and byte_size(text) > room:
            continue
        # Each message is redacted alone, so an unclosed `<private>` does not hide the others.
        # Redaction comes first, since a dropped sentence may be what shows a secret to be one.
        clean = redact(_plain(text), MESSAGE_BYTES)
        clean = without_narration(clean, turn.effects.follows_failure(text))
        if byte_size(clean + BREAK) > room:
            is_cut = True
            clean = cut(clean, room // 2) if room >= SHORTEST_CUT_BYTES else ""
        if clean and clean not in kept.values():
            kept[text] = clean
            room -= byte_size(clean + BREAK)
    return [OMISSION] * (is_cut and bool(kept)) + [kept[text] for text in messages if text in kept]


def _plain(text: str) -> str:
    """Removes rulers, and the `<thinking>` text of models that have no separate thinking block."""
    if text.startswith("<thinking>"):
        text = text.partition("</thinking>")[2].lstrip()
    return _RULER.sub("", text) if "─" in text else text
