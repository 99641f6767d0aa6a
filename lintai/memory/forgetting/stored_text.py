"""Extracts the text from a stored event body of any type."""

import json
import re
from collections.abc import Iterator

from msgspec import Struct

from lintai.base.spelling import comparable, rendered
from lintai_events.bodies import DocumentAdded, RuleStated, ScratchpadWritten, Stamp, TurnCaptured
from lintai_events.event import Event
from lintai_events.recorded import RECORDED_TYPES, STEP_TEXTS, AnswerStep, PromptStep, StepRecorded

# Every type of body that holds users' text, with the name that users see for it. Forgetting and
# the redaction of a restore skip any type that is missing here. `TextInjected` needs neither: the
# log erases it with its memory, and it is never exported.
KINDS = {
    "TurnCaptured": "turn",
    "DocumentAdded": "note",
    "RuleStated": "rule",
    "ScratchpadWritten": "scratchpad",
    **dict.fromkeys(RECORDED_TYPES, "recording"),
}
PREVIEW_CHARS = 120
# These fields hold ids and lintai's own vocabulary, so a user's word could match only by chance.
_NOT_TEXT = {"role", "copy_of", "follows", "replaces", "origin"}
# Fields that hold a caller's own JSON, where keys and numbers are text too.
_FREE_FORM = {"metadata", "value", "filters"}
_MAIN_FIELDS = ("request", "content", "result", "value", "text")
# Matches only paired marks around more than a short word, so `*.pem` does not find every ".pem".
_EMPHASIZED = r"(\*{1,3}|`|~~)([^\s*`][^*`]{4,}?)\1"
# Matches text that is the same in JSON and in Markdown, and is too long to occur by chance.
_SAMPLE = r'[^"\\\x00-\x1f]{12,80}'


def holds_text(event: Event) -> bool:
    return event.body is not None and event.type in KINDS


def spellings(text: str) -> tuple[str, ...]:
    """Returns the forms to search for: as given, without emphasis, and escaped as in JSON."""
    if not comparable(text):
        return ()
    escaped = (json.dumps(text.strip(), ensure_ascii=ascii)[1:-1] for ascii in (False, True))
    return tuple(dict.fromkeys(map(comparable, (text, re.sub(_EMPHASIZED, r"\2", text), *escaped))))


def texts_of(event: Event) -> list[str]:
    return [text for _, text in _texts("", event.body)]


def opening(event: Event) -> str:
    texts = sorted(_texts("", event.body), key=lambda text: text[0] not in _MAIN_FIELDS)
    return " ".join(texts[0][1][: PREVIEW_CHARS * 4].split())[:PREVIEW_CHARS] if texts else ""


def place_of(body: object, needles: tuple[str, ...], field: str = "") -> str:
    """Returns the words around the first match of any needle, or "" if there is none."""
    for name, written in _texts(field, body):
        for text in dict.fromkeys((written, rendered(written))):
            for at in map(comparable(text).find, needles):
                if at >= 0:
                    start = max(at - PREVIEW_CHARS // 4, 0)
                    label = "" if name in _MAIN_FIELDS else f"({name}) "
                    shown = " ".join(text.split())[start : start + PREVIEW_CHARS]
                    return f"{label}{'…' if start else ''}{shown}" or "…"
    return ""


def statements(event: Event) -> list[str]:
    """Returns what was said or noted in the event, without paths, facts and intermediate steps."""
    match event.body:
        case TurnCaptured(request=request, result=result):
            return [request, result]
        case DocumentAdded(content=text) | StepRecorded(step=PromptStep(text=text)):
            return [text]
        case RuleStated(text=text, quote=quote):
            return [text, quote]
        case StepRecorded(step=AnswerStep(text=str(answer))):
            return [answer]
        case ScratchpadWritten(value=value):
            return [text for _, text in _texts("value", value)]
    return []


def sample_of(texts: list[str]) -> str:
    """Returns a sample with which files can be searched, or "" if the texts are too short."""
    pieces = (piece.strip() for text in texts for piece in re.findall(_SAMPLE, text))
    return max(pieces, key=len, default="")


def _texts(name: str, value: object) -> Iterator[tuple[str, str]]:
    """Yields each text in the value, with the name of its field."""
    if isinstance(value, Stamp):
        yield from _texts("branch", value.branch)
        yield from _texts("paths", list(value.files))
    elif isinstance(value, StepRecorded):
        for field in STEP_TEXTS:
            yield from _texts(field, getattr(value.step, field, None))
    elif isinstance(value, Struct):
        for field in value.__struct_fields__:
            # A document's concept is lintai's own word, unless the caller supplied it.
            is_internal = field in _NOT_TEXT or (field == "concept" and not name)
            yield from () if is_internal else _texts(field, getattr(value, field))
    elif isinstance(value, dict | list | tuple):
        for inner in (*value.values(), *value) if isinstance(value, dict) else value:
            yield from _texts(name, inner)
    elif value != "" and (isinstance(value, str) or name in _FREE_FORM):
        yield name, str(value)
