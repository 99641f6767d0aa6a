"""The `Redactor`, which all text passes through before it reaches the disk."""

import re
from collections.abc import Sequence
from functools import lru_cache, partial

from lintai.base.fence import without_blocks
from lintai.base.text import GAP, head_and_tail, printable
from lintai.capture.redaction.exclusions import Exclusions
from lintai.capture.redaction.looks import look_spans
from lintai.capture.redaction.multiline import hide_blocks
from lintai.capture.redaction.pattern import MASK, Span, span_of
from lintai.capture.redaction.repeats import Repeats
from lintai.capture.redaction.scan import secret_spans
from lintai_projections.language.patterns import lazy_pattern

# When a long text is cut, this much past each cut is searched too, so that no cut splits a secret.
MARGIN_CHARS = 8000
# Hiding one secret can make a rule match another. Real text needs only one round.
MAX_ROUNDS = 4

_BROKEN_WORD = lazy_pattern(r"[A-Za-z0-9_+/=.-]*")


class Redactor:
    """Replaces secrets with a mask. `count` is how many it has replaced.

    With `by_look`, it also hides any string that looks random. That would break names that are used
    to find something again, such as a path, a branch or an application's id, so `name` redacts
    without it.
    """

    def __init__(
        self, patterns: Sequence[str] = (), excluded: Sequence[str] = (), by_look: bool = True
    ) -> None:
        self._options = patterns, excluded, by_look
        self._by_look = by_look
        self._own = [re.compile(pattern) for pattern in patterns]
        self.excluded = Exclusions(excluded)
        self.count = 0
        self._repeats: Repeats | None = None
        # This is cached because the same branches and paths appear in turn after turn.
        self.name = lru_cache(maxsize=4096)(partial(self.__call__, by_look=False))
        # A turn's request and commands are scanned for its secrets, and again to be redacted.
        self._scan = lru_cache(maxsize=32)(secret_spans)

    def __call__(self, text: str, limit: int = 0, by_look: bool | None = None) -> str:
        """Returns storable text without secrets, cut to `limit` bytes if a limit is given."""
        by_look = self._by_look if by_look is None else by_look
        text, hidden = hide_blocks(without_blocks(printable(text)))
        self.count += hidden
        if limit and len(text) > 2 * (limit + MARGIN_CHARS):
            text = self._ends(text, limit, by_look)
        for _round in range(MAX_ROUNDS):
            if not (spans := self._spans(text, by_look)):
                break
            text = self._masked(text, spans, 0, len(text))
        return head_and_tail(text.strip(), limit) if limit else text

    def fresh(self) -> "Redactor":
        """Returns a redactor with the same options, that has seen no text yet."""
        return Redactor(*self._options)

    def __reduce__(self) -> tuple[object, ...]:
        return Redactor, self._options

    def following(self, repeats: Repeats) -> "Redactor":
        """Returns a copy with its own count that also hides `repeats` and adds to them."""
        other = object.__new__(Redactor)
        vars(other).update(vars(self))
        other.count, other._repeats = 0, repeats
        if repeats.forgotten:
            other.name = lru_cache(partial(other.__call__, by_look=False))
        return other

    def secrets_in(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self._secret_spans(text)]

    def spans(self, text: str, by_look: bool = True) -> list[Span]:
        """Returns the spans that one round would hide, for a text that is already storable."""
        return self._spans(text, by_look)

    def _ends(self, text: str, chars: int, by_look: bool) -> str:
        head, tail = text[: chars + MARGIN_CHARS], text[-chars - MARGIN_CHARS :]
        # A word that began before the margin could be anything.
        broken = [word.span()] if (word := _BROKEN_WORD.match(tail)) else []
        start = self._masked(head, self._spans(head, by_look), 0, chars)
        end = self._masked(tail, self._spans(tail, by_look) + broken, MARGIN_CHARS, len(tail))
        return start + GAP + end

    def _secret_spans(self, text: str) -> list[Span]:
        own = (span_of(match) for pattern in self._own for match in pattern.finditer(text))
        return [*self._scan(text), *own]

    def _spans(self, text: str, by_look: bool) -> list[Span]:
        spans = self._secret_spans(text)
        if self._repeats is not None:
            for start, end in spans:
                self._repeats.learn(text[start:end])
            spans += self._repeats.spans(text)
        if by_look:  # Random strings are found without context, so they are not tracked as repeats.
            spans += look_spans(text)
        if self.excluded:
            spans += self.excluded.spans(text)
        return [span for span in spans if span[0] < span[1] and not _is_in_mask(text, *span)]

    def _masked(self, text: str, spans: list[Span], first: int, last: int) -> str:
        """Returns `text[first:last]`, with one mask for each run of overlapping spans."""
        kept: list[str] = []
        done = first
        for start, end in sorted(spans):
            if end > done and start < last:
                if start > done or not kept:
                    kept += [text[done:start], MASK]
                    self.count += 1
                done = end
        return "".join(kept) + text[done:last]


def _is_in_mask(text: str, start: int, end: int) -> bool:
    return MASK in text[max(end - len(MASK), 0) : start + len(MASK)]
