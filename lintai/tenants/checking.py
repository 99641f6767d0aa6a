"""Parses a request's body into a typed request, or raises an error that names the bad field."""

import json
import re
from difflib import get_close_matches
from typing import Any, get_type_hints

import msgspec

from lintai.base.errors import Refused
from lintai.base.text import one_row, printable
from lintai.tenants.schemas import (
    ID_PATTERN,
    IGNORED,
    ITEM_TYPES,
    MAX_BODY_BYTES,
    MAX_NESTING,
    MAX_VALUES,
    NOT_BLANK,
    OPERATIONS,
    AddRequest,
    DeleteRequest,
    EraseRequest,
    Message,
    SourceDocument,
    UpsertRequest,
    UserRequest,
)
from lintai_projections.language.patterns import lazy_pattern

_SURROGATE = re.compile("[\ud800-\udfff]")
_PLACE = re.compile(r" - at (?:`key` in )?`\$\.?(.*)`$")
_MISSING = re.compile(r"Object missing required field `(\w+)`")
# Clearer wording for some of msgspec's error messages.
_PLAINER = {
    f"Expected `str` matching regex {ID_PATTERN!r}": "Expected no NUL, U+FFFD or lone surrogate",
    f"Expected `str` matching regex {NOT_BLANK!r}": "Expected some text",
    "Invalid RFC3339 encoded datetime": "Expected Unix milliseconds or an RFC 3339 time",
}
_CHOICES = {
    "role": "Expected `user`, `assistant`, `system`, `developer`, `tool` or `function`",
    "order": "Expected `newest` or `oldest`",
}
_ITEM_TYPE = re.compile(ITEM_TYPES)
# Matches up to the next comma or opening bracket outside a string. One of those precedes every
# value but the first. Empty lists and objects are skipped, since they contain no value.
_UP_TO_A_VALUE = lazy_pattern(
    rb"""(?: [^",\[{]++ | "(?:[^"\\]++|\\.)*+" | \[\s*+\] | \{\s*+\} )*+ [,\[{]""", re.X | re.S
)
_ACCEPTED: dict[type[Any], frozenset[str]] = {
    kind: frozenset([*get_type_hints(kind), *IGNORED.get(kind, ())]) - {"_"}
    for kind in (Message, SourceDocument, *(each.request for each in OPERATIONS.values()))
}
_FREE_FORM = ("metadata", "filters")


def parse(operation: str, body: bytes | bytearray) -> UserRequest:
    if len(body) > MAX_BODY_BYTES:
        raise too_large()
    try:
        value = _well_formed(_decoded(body), "", MAX_NESTING)
    except RecursionError:
        raise _too_deep("body") from None
    except ValueError as error:
        raise Refused(f"body: Not JSON ({error}). Send one JSON object.", "body") from None
    kind = OPERATIONS[operation].request
    if isinstance(value, dict):
        _check_fields(value, kind)
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise _explained(str(error)) from None


def _decoded(body: bytes | bytearray) -> Any:
    if (encoding := json.detect_encoding(body)) != "utf-8":  # Windows tools often save UTF-16.
        body = body.decode(encoding, "surrogatepass").encode(errors="surrogatepass")
    _check_values(body)
    try:
        return msgspec.json.decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError):
        pass
    return json.loads(body)  # This parser needs more memory, but reads lone surrogates and NaN.


def _check_values(text: bytes | bytearray) -> None:
    """Limits the number of JSON values before parsing, which can take 30 times the body's size."""
    if sum(map(text.count, b",[{")) < MAX_VALUES:
        return
    at = 0
    for _ in range(MAX_VALUES):
        if not (found := _UP_TO_A_VALUE.match(text, at)):
            return
        at = found.end()
    raise Refused(f"body: More than {MAX_VALUES:,} JSON values. Send it in parts.", "body", 413)


def _check_fields(request: dict[str, Any], kind: type[UserRequest]) -> None:
    _refuse_unknown(request, kind, "")
    if kind is UpsertRequest and isinstance(document := request.get("document"), dict):
        _refuse_unknown(document, SourceDocument, "document.")
    if kind is AddRequest and isinstance(messages := request.get("messages"), list):
        if request.get("session_id") is not None and request.get("run_id") is not None:
            raise Refused("run_id: It is another name for `session_id`. Give only one.", "run_id")
        for index, message in enumerate(messages):
            if isinstance(message, dict):
                messages[index] = _checked_message(message, f"messages[{index}].")
    if issubclass(kind, EraseRequest):
        for name, given in request.items():
            if name != "user_id" and given in (None, "", {}):
                cause = "Null or empty, so it would not limit the deletion. Give a value or omit it"
                raise Refused(f"{name}: {cause}.", name)
    if kind is DeleteRequest and request.keys() == {"user_id"}:
        cause = "Required, unless you give a filter. To erase everything, use /delete-user"
        raise Refused(f"doc_id: {cause}.", "doc_id")


def _checked_message(message: dict[str, Any], place: str) -> dict[str, Any]:
    if "role" not in message:
        kind = message.get("type")
        return {"role": "tool"} if isinstance(kind, str) and _ITEM_TYPE.match(kind) else message
    if not message.keys() <= _ACCEPTED[Message]:
        # New releases of an SDK add fields and send them as null, so null fields are allowed.
        _refuse_unknown({k: v for k, v in message.items() if v is not None}, Message, place)
    return message


def _refuse_unknown(given: dict[str, Any], kind: type[Any], place: str) -> None:
    for name in given:
        if name not in _ACCEPTED[kind]:
            shown = one_row(printable(name), 60)
            near = get_close_matches(shown, _ACCEPTED[kind].difference(IGNORED.get(kind, ())), 1)
            remedy = f"Did you mean `{near[0]}`?" if near else "Leave it out."
            raise Refused(f"{place}{shown}: Unknown field. {remedy}", f"{place}{shown}")


def too_large() -> Refused:
    return Refused(f"body: Larger than {MAX_BODY_BYTES:,} bytes. Send it in parts.", "body", 413)


def _too_deep(field: str) -> Refused:
    return Refused(f"{field}: Nested more than {MAX_NESTING} levels deep. Flatten it.", field)


def _well_formed(value: Any, field: str, levels_left: int, is_api_field: bool = True) -> Any:
    """Returns the value with lone surrogates replaced, and refuses nesting that is too deep.

    JavaScript leaves a lone surrogate where it cuts a string in the middle of a character.
    """
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if is_api_field and isinstance(value, float) and value.is_integer():
        return int(value)  # In JSON, 10.0 is an integer. A caller's metadata keeps its types.
    if not isinstance(value, dict | list):
        return value
    if not levels_left:
        raise _too_deep(one_row(printable(field), 80) or "body")
    # The value is changed in place, since a copy would double the memory of a large body.
    if isinstance(value, list):
        for index, item in enumerate(value):
            value[index] = _well_formed(item, field, levels_left - 1, is_api_field)
        return value
    for key, item in value.items():
        value[key] = _well_formed(
            item, field or key, levels_left - 1, is_api_field and key not in _FREE_FORM
        )
    if all(map(str.isascii, value)):
        return value
    return {_well_formed(key, field, levels_left): item for key, item in value.items()}


def _explained(message: str) -> Refused:
    place = _PLACE.search(message)
    field, cause = (place[1], message[: place.start()]) if place else ("", message)
    if missing := _MISSING.fullmatch(cause):
        field, cause = f"{field}.{missing[1]}".lstrip("."), "Required"
    cause = next((plain for start, plain in _PLAINER.items() if cause.startswith(start)), cause)
    if cause.startswith("Invalid enum value"):
        cause = _CHOICES[field.rpartition(".")[2]]
    field = field or "body"
    return Refused(f"{field}: {cause}.", field)
