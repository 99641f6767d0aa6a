"""Arrays that are appended to, and picking the greatest of many values."""

from collections.abc import Iterable
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

T = TypeVar("T")

# Values are looked at in so many runs side by side. More would only give a slightly closer bound.
RUN = 512


class Column:
    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._room: NDArray[Any] = np.zeros((0, *width), dtype)
        self.values = self._room

    def extend(self, new: ArrayLike) -> None:
        size, new = len(self.values), np.asarray(new, self._room.dtype)
        end = size + len(new)
        if end > len(self._room):
            self._room = np.empty((end + end // 8, *new.shape[1:]), new.dtype)
            self._room[:size] = self.values
        self._room[size:end] = new
        self.values = self._room[:end]


class Codes(Generic[T]):
    """Numbers names as they come."""

    def __init__(self) -> None:
        self.names: list[T] = []
        self._codes: dict[T, int] = {}

    def of(self, names: Iterable[T]) -> list[int]:
        return [self._code(name) for name in names]

    def known(self, names: Iterable[T]) -> list[int]:
        """The numbers of those names that have one."""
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
    """The places of several runs, one after the other."""
    offsets = (firsts - starts(lengths)).repeat(lengths)
    return offsets + np.arange(len(offsets))


def leaders(values: NDArray[Any], limit: int) -> NDArray[np.intp]:
    """The places of the `limit` greatest positive values and their equals, among a few more."""
    sample = values
    if len(values) > 2 * RUN > 4 * limit:
        # Where `limit` runs reach a value, at least as many values do.
        sample = np.maximum.reduce(values[: len(values) // RUN * RUN].reshape(-1, RUN))
    bound = np.sort(sample)[-limit] if len(sample) > limit else 0
    return (values >= bound if bound else values > 0).nonzero()[0]
