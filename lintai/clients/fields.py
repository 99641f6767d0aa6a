"""Reads the fields of a client's JSON. A missing or mistyped field gives an empty value."""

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
    """Returns the objects in a list. Any other value is treated as a list of one."""
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, dict)]


def strings_in(value: object) -> list[str]:
    """Returns the strings in a list. Any other value is treated as a list of one."""
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, str)]


def count_of(source: Json, key: str) -> int | None:
    """Returns a non-negative integer that JSON can represent exactly, or else None."""
    value = source.get(key)
    return value if type(value) is int and 0 <= value < 2**53 else None
