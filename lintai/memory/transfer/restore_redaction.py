"""Redacts a restored event. Text that no rule matches stays exactly as it is.

The user's own patterns and excluded paths always apply. The built-in rules apply too, because an
earlier release may have written the event. They are skipped for a turn whose capture version is
current, and for an application's data, which may have been stored unredacted on purpose.
"""

import re
from collections import defaultdict
from typing import Any

import msgspec
from msgspec.structs import replace

from lintai.base.settings import Settings
from lintai.capture.redaction import asked_secrets
from lintai.capture.redaction.exclusions import Exclusions
from lintai.capture.redaction.pattern import MASK, Span, span_of
from lintai.capture.redaction.redactor import Redactor
from lintai.capture.redaction.repeats import Repeats
from lintai.memory.forgetting.stored_text import holds_text
from lintai_events.bodies import CAPTURE_VERSION, DocumentAdded, RequestPart, TurnCaptured
from lintai_events.event import Event
from lintai_events.recorded import STEP_TEXTS, StepRecorded, ToolCallStep

# The other fields hold ids and lintai's vocabulary, which a pattern could match only by chance.
_TEXTS = frozenset(
    (
        *("request", "result", "content", "title", "source", "speaker", "author", "headings"),
        *("text", "quote"),
        *("paths", "passed_as", "subject", "tickets", "commands", "namespace", "key", *STEP_TEXTS),
    )
)
_FREE_FORM = ("metadata", "value", "filters")
# These fields are used for lookups, so they are not masked merely for looking like a secret.
_NAMES = ("paths", "source", "namespace", "key", "branch", "root", "folder", "author", "metadata")


class Redaction:
    def __init__(self, settings: Settings) -> None:
        self._patterns = [re.compile(pattern) for pattern in settings.redact_patterns]
        self._excluded = Exclusions(settings.exclude_paths)
        self._secrets: dict[str, Repeats] = defaultdict(Repeats)  # Known secrets, by conversation.
        self._questions: dict[str, str] = {}
        self._built_in: Redactor | None = None  # The redactor for the current event.
        self._names: tuple[str, ...] = ()

    def apply(self, event: Event) -> Event:
        if not holds_text(event):
            return event
        self._built_in, self._names = self._redactor_for(event), _names_in(event)
        if not (self._built_in or self._patterns or self._excluded):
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

    def _redactor_for(self, event: Event) -> Redactor | None:
        turn, plain = event.body, Redactor()
        if event.scope.startswith("user:"):
            return None
        if not isinstance(turn, TurnCaptured):
            return plain
        if turn.capture_version >= CAPTURE_VERSION:
            return None
        repeats = self._secrets[event.session]
        asked = asked_secrets.in_next_prompt(self._questions.get(event.session, ""), turn.request)
        for value in (*asked, *plain.secrets_in(turn.request)):
            repeats.learn(value, is_typed=True)
        for value in plain.secrets_in(turn.result):
            repeats.learn(value)
        self._questions[event.session] = asked_secrets.question_in(turn.result)
        return plain.following(repeats)

    def _walk(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict) and name == "files":
            return {path: hash for path, hash in value.items() if self._walk(path, "paths") == path}
        if isinstance(value, dict) and name in _FREE_FORM:
            return {
                self._masked(key, by_look=False): self._walk(inner, name)
                for key, inner in value.items()
            }
        if isinstance(value, dict):
            return {key: self._walk(inner, key) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._walk(inner, name) for inner in value]
        if isinstance(value, str) and name == "paths" and self._excluded.covers(value):
            return MASK
        is_text = isinstance(value, str) and (name in _TEXTS or name in _FREE_FORM)
        return self._masked(value, by_look=name not in _NAMES) if is_text else value

    def _masked(self, text: str, by_look: bool) -> str:
        kept, done = [], 0
        for start, end in self._spans(text, by_look):
            kept += [text[done:start], MASK]
            done = end
        return "".join(kept) + text[done:]

    def _moved(self, text: str, offset: int) -> int:
        """Returns where an offset of the text is after masking."""
        before = ((start, min(end, offset)) for start, end in self._spans(text) if start < offset)
        return offset + sum(len(MASK) - (end - start) for start, end in before)

    def _spans(self, text: str, by_look: bool = True) -> list[Span]:
        """Returns the spans to mask, sorted and without overlaps."""
        found = [span_of(match) for pattern in self._patterns for match in pattern.finditer(text)]
        for start, end in self._built_in.spans(text, by_look) if self._built_in else ():
            if not any(text[start:end] in name for name in self._names):
                found.append((start, end))
        joined: list[Span] = []
        for start, end in sorted((*found, *self._excluded.spans(text))):
            if joined and start <= joined[-1][1]:
                joined[-1] = joined[-1][0], max(end, joined[-1][1])
            elif start < end:
                joined.append((start, end))
        return joined


def _names_in(event: Event) -> tuple[str, ...]:
    """Returns the event's paths, which its other fields may repeat."""
    match event.body:
        case StepRecorded(step=ToolCallStep(kind="read" | "edit", target=str(path))):
            return (path,)
        case DocumentAdded(concept="edit", paths=paths):
            return paths
    return ()
