"""Arithmetic in which any unknown (None) input gives an unknown result."""

import statistics
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]
Figure = float | None
DIGITS = 6  # A millionth of a dollar.


def total(values: Iterable[Figure]) -> Figure:
    known = _all_known(values)
    return None if known is None else round(sum(known), DIGITS)


def median(values: Iterable[Figure]) -> Figure:
    known = _all_known(values)
    return round(statistics.median(known), DIGITS) if known else None


def spread(values: Iterable[Figure]) -> Json | None:
    if not (known := _all_known(values)):
        return None
    return {"median": median(known), "min": min(known), "max": max(known)}


def _all_known(values: Iterable[Figure]) -> list[float] | None:
    given = list(values)
    return None if None in given else [value for value in given if value is not None]
