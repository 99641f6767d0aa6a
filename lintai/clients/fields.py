"""Reading fields of a client's JSON, which may have any shape."""

from collections.abc import Mapping
from typing import Any

Json = Mapping[str, Any]


def text_of(source: Json, key: str) -> str:
    value = source.get(key)
    return value if isinstance(value, str) else ""


def object_of(source: Json, key: str) -> Json:
    value = source.get(key)
    return value if isinstance(value, dict) else {}


def objects_in(value: object) -> list[Json]:
    """Those in a list, or the value itself."""
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, dict)]


def strings_in(value: object) -> list[str]:
    """Those in a list, or the value itself."""
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str)]


def count_of(source: Json, key: str) -> int | None:
    """None unless the client gave a count, and one that JSON holds exactly."""
    value = source.get(key)
    return value if type(value) is int and 0 <= value < 2**53 else None
