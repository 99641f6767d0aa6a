"""Validates and redacts JSON that a caller wants to store, and changes nothing else in it."""

import json
import math
from typing import Any

from lintai.base.errors import LintaiError
from lintai.base.text import byte_size, printable
from lintai.capture.redaction.pattern import MASK
from lintai.capture.redaction.redactor import Redactor

# This is far below the limits of the decoders that read the value, and above what anybody writes.
MAX_DEPTH = 16
# The projections keep documents as MessagePack, which has no larger integers.
INTEGERS = range(-(1 << 63), 1 << 64)
# A field's name is judged with this much of its value.
PROBE_CHARS = 500


def check_size(field: str, text: str, max_bytes: int, remedy: str = "Shorten it.") -> None:
    if (size := byte_size(text)) > max_bytes:
        raise LintaiError(f"{field} has {size:,} bytes, and the limit is {max_bytes:,}. {remedy}")


def storable(value: Any, redact: Redactor, field: str, max_bytes: int, name: str = "") -> Any:
    """Returns `value` without its secrets, or raises an error if it is invalid or too large.

    `field` names the value in errors. `name` is the key that it is stored under, which may mark it
    as a secret.
    """
    _check(value, field, MAX_DEPTH)
    check_size(field, as_text(value), max_bytes)
    return _redacted(value, redact, name)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _check(value: object, field: str, room: int) -> None:
    match value:
        case dict() | list() | tuple() if not room:
            raise LintaiError(f"{field} is nested more than {MAX_DEPTH} levels deep. Flatten it.")
        case dict() if all(isinstance(key, str) for key in value):
            _check(list(value.values()), field, room)
        case list() | tuple():
            for item in value:
                _check(item, field, room - 1)
        case int() | float():
            if isinstance(value, float) and not math.isfinite(value):
                raise LintaiError(f"{field} has {value}, which JSON lacks. Give it as a string.")
            if isinstance(value, int) and int(value) not in INTEGERS:
                raise LintaiError(f"{field} has a number past 64 bits. Give it as a string.")
        case str() | None:
            pass
        case _:
            raise LintaiError(f"{field} is not JSON. Use strings, numbers, lists and objects.")


def _redacted(value: Any, redact: Redactor, name: str) -> Any:
    if isinstance(value, dict):
        return _redacted_fields(value, redact, name)
    if isinstance(value, list | tuple):
        return [_redacted(item, redact, name) for item in value]
    if value is None or isinstance(value, bool):
        return value
    text = _verbatim(str(value), redact)
    if name and MASK not in text and _is_secret_by_name(name, text, redact):
        return MASK
    return value if text == str(value) else text


def _redacted_fields(fields: dict[str, Any], redact: Redactor, name: str) -> dict[str, Any]:
    # As in {"name": "DB_PASSWORD", "value": ...} and {"password": {"value": ...}}.
    label = fields.get("name") or fields.get("key")
    label = label if isinstance(label, str) else name
    kept: dict[str, Any] = {}
    for key, value in fields.items():
        shown = _verbatim(key, redact)
        if shown != key and (shown in kept or shown in fields):
            shown = f"{shown} {len(kept)}"
        kept[shown] = _redacted(value, redact, label if key.lower() == "value" else key)
    return kept


def _is_secret_by_name(name: str, text: str, redact: Redactor) -> bool:
    """Whether more of the text is hidden under this name than under none."""
    value = json.dumps(text[:PROBE_CHARS], ensure_ascii=False)
    named = redact.name(f"{json.dumps(name[-PROBE_CHARS:])}: {value}")
    return MASK in named and not named.endswith(redact.name(f": {value}"))


def _verbatim(text: str, redact: Redactor) -> str:
    """Redacts a text, but returns it unchanged if it has no secret.

    Plain redaction would also drop its control characters.
    """
    text = text.encode(errors="replace").decode()
    clean, plain = redact(text), printable(text)
    if plain == text:
        return clean
    if redact(text, by_look=False) == plain:
        # Dropping a control character may join a secret to the word before it, so that no rule
        # matches.
        spaced = "".join(c if c.isprintable() or c in "\t\n" else " " for c in text)
        if (hidden := redact(spaced)) != spaced:
            return hidden
        if clean == plain:
            return text
    return clean.replace("\n", "\r\n") if text.count("\r\n") == text.count("\n") else clean
