"""Rules out most turns and recorded steps before their texts are searched one by one.

Normalizing a text and removing its Markdown usually change only spaces and punctuation. The ASCII
letters and digits of a match are then a run among those of the whole body, which is quick to check.
A body with anything that could change them, such as a ligature, is not ruled out.
"""

import re
import string
import unicodedata
from functools import cache
from itertools import accumulate

import msgspec

from lintai.base.spelling import comparable
from lintai_events.bodies import TextInjected, TurnCaptured
from lintai_events.recorded import StepRecorded

MAX_LETTERS = 32
_ASCII = bytes(range(128))
_LOWER = bytes(range(256)).lower()
_OTHERS = bytes(set(range(256)) - set((string.ascii_letters + string.digits).encode()))


class QuickFilter:
    def __init__(self, needles: tuple[str, ...]) -> None:
        self._wanted = {_letters(n.encode(errors="replace"))[:MAX_LETTERS] for n in needles}
        self._starts = tuple({own[:end] for own in self._wanted for end in range(1, len(own))})
        self._escape = re.compile(rb"\\(?:u....|.)")
        self._entity = re.compile(rb"&[^ &]")
        # Two patterns that each start with a literal are faster than one with alternatives.
        self._hidden = re.compile(rb"\](?=[(\[])"), re.compile(rb"<(?=[/A-Za-z!?])")

    def rules_out(self, body: object) -> bool:
        # Other bodies may hold any JSON value.
        if not isinstance(body, TurnCaptured | StepRecorded | TextInjected):
            return False
        text = self._escape.sub(b"", msgspec.json.encode(body))
        letters = _letters(text)
        return not (
            any(wanted in letters for wanted in self._wanted)
            or self._entity.search(text)
            or any(map(_may_change_letters, set(text.translate(None, _ASCII).decode())))
            or self._may_go_on_after_markup(text, letters)
        )

    def _may_go_on_after_markup(self, text: bytes, letters: bytes) -> bool:
        """Whether the start of a match comes just before a tag or a link's address."""
        for hidden in self._hidden:
            for end in accumulate(len(_letters(piece)) for piece in hidden.split(text)[:-1]):
                if letters.endswith(self._starts, 0, end):
                    return True
        return False


def _letters(text: bytes) -> bytes:
    return text.translate(_LOWER, _OTHERS)


@cache
def _may_change_letters(character: str) -> bool:
    """Whether it can become an ASCII letter or digit, as within a Latin word, or merge with one."""
    is_accent = any(unicodedata.category(each).startswith("M") for each in comparable(character))
    return is_accent or _letters(comparable(f"x{character}x").encode()) != b"xx"
