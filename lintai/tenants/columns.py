"""NumPy helpers: growable arrays, integer codes for names, and fast top-k selection."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

T = TypeVar("T")

# `leaders` splits the values into this many groups. More would tighten its bound only slightly.
GROUPS = 512


class Column:
    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._buffer: NDArray[Any] = np.zeros((0, *width), dtype)
        self.values = self._buffer

    def extend(self, new: ArrayLike) -> None:
        size, new = len(self.values), np.asarray(new, self._buffer.dtype)
        end = size + len(new)
        if end > len(self._buffer):
            self._buffer = np.empty((end + end // 8, *new.shape[1:]), new.dtype)
            self._buffer[:size] = self.values
        self._buffer[size:end] = new
        self.values = self._buffer[:end]


class Codes(Generic[T]):
    """Gives each distinct name a consecutive integer code, in order of first appearance."""

    def __init__(self) -> None:
        self.names: list[T] = []
        self._codes: dict[T, int] = {}

    def of(self, names: Iterable[T]) -> list[int]:
        return [self._code(name) for name in names]

    def known(self, names: Iterable[T]) -> list[int]:
        """Returns the codes of the given names, skipping names that have no code yet."""
        return [self._codes[name] for name in names if name in self._codes]

    def _code(self, name: T) -> int:
        code = self._codes.setdefault(name, len(self.names))
        if code == len(self.names):
            self.names.append(name)
        return code


def starts(lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    ends: NDArray[np.int64] = lengths.cumsum()
    return ends - lengths


def runs(firsts: NDArray[np.int64], lengths: NDArray[np.int64]) -> NDArray[np.int64]:
    """Returns the concatenated indexes of the ranges with the given starts and lengths."""
    offsets = (firsts - starts(lengths)).repeat(lengths)
    return offsets + np.arange(len(offsets))


def leaders(values: NDArray[Any], limit: int) -> NDArray[np.intp]:
    """Returns the indexes of the `limit` greatest positive values, their ties, and a few more."""
    sample = values
    if len(values) > 2 * GROUPS > 4 * limit:
        # If the maxima of `limit` groups reach a bound, at least `limit` values reach it.
        sample = np.maximum.reduce(values[: len(values) // GROUPS * GROUPS].reshape(-1, GROUPS))
    bound = np.sort(sample)[-limit] if len(sample) > limit else 0
    return (values >= bound if bound else values > 0).nonzero()[0]
