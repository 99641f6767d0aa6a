"""Applying the user's own redact patterns and excluded paths to an event from elsewhere.

The built-in rules were applied where the event was made. Whatever none of the user's own rules
matches stays exactly as it is.
"""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from lintai.capture.exclusions import Exclusions
from lintai.capture.secrets.rule import MASK, Span, span_of
from lintai.forgetting.bodies import holds_text
from lintai.settings import Settings
from lintai_events.bodies import RequestPart, TurnCaptured
from lintai_events.event import Event
from lintai_events.recorded import STEP_TEXTS

# The other fields hold ids and our own vocabulary, which a pattern could match only by chance.
_TEXTS = frozenset(
    (
        *("request", "result", "content", "title", "source", "speaker", "author", "headings"),
        *("text", "quote"),
        *("paths", "passed_as", "subject", "tickets", "commands", "namespace", "key", *STEP_TEXTS),
    )
)
_FREE_FORM = ("metadata", "value", "filters")


class OwnRules:
    def __init__(self, settings: Settings) -> None:
        self._patterns = [re.compile(pattern) for pattern in settings.redact_patterns]
        self._excluded = Exclusions(settings.exclude_paths)

    def apply(self, event: Event) -> Event:
        if not (self._patterns or self._excluded) or not holds_text(event):
            return event
        old = event.body
        new = msgspec.convert(self._walk(msgspec.to_builtins(old)), type(old))
        if isinstance(old, TurnCaptured) and isinstance(new, TurnCaptured):
            parts = tuple(
                RequestPart(p.origin, *(self._moved(old.request, at) for at in (p.start, p.end)))
                for p in old.request_parts
            )
            new = replace(
                new, request_parts=parts, answer_at=self._moved(old.result, old.answer_at)
            )
            if old.request and any(map(self._excluded.covers, old.paths)):
                new = replace(new, result="", answer_at=0, failures=())  # They may quote the file.
        return replace(event, body=new)

    def _walk(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict) and name == "files":
            return {path: hash for path, hash in value.items() if self._walk(path, "paths") == path}
        if isinstance(value, dict) and name in _FREE_FORM:
            return {self._masked(key): self._walk(inner, name) for key, inner in value.items()}
        if isinstance(value, dict):
            return {key: self._walk(inner, key) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._walk(inner, name) for inner in value]
        if isinstance(value, str) and name == "paths" and self._excluded.covers(value):
            return MASK
        is_text = isinstance(value, str) and (name in _TEXTS or name in _FREE_FORM)
        return self._masked(value) if is_text else value

    def _masked(self, text: str) -> str:
        kept, done = [], 0
        for start, end in self._spans(text):
            kept += [text[done:start], MASK]
            done = end
        return "".join(kept) + text[done:]

    def _moved(self, text: str, offset: int) -> int:
        """Where an offset of the text is once that is masked."""
        before = ((start, min(end, offset)) for start, end in self._spans(text) if start < offset)
        return offset + sum(len(MASK) - (end - start) for start, end in before)

    def _spans(self, text: str) -> list[Span]:
        """In order, and apart from each other."""
        found = [span_of(match) for pattern in self._patterns for match in pattern.finditer(text)]
        joined: list[Span] = []
        for start, end in sorted((*found, *self._excluded.spans(text))):
            if joined and start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            elif start < end:
                joined.append((start, end))
        return joined
