"""An in-memory inverted index: for each term, the tenant's documents that contain it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

# A key packs a term id, a document number and a count, in that order, so keys sort by term.
NUMBER_BITS, COUNT_BITS = 26, 6
MAX_COUNT = (1 << COUNT_BITS) - 1
# New keys go into a small array first, so that the cost of adding does not grow with the index.
RECENT_KEYS = 8192


class Postings:
    def __init__(self) -> None:
        self._main: Keys = np.zeros(0, np.uint64)
        self._recent: Keys = self._main

    def add(self, first: int, terms: NDArray[np.uint32], lengths: Sequence[int]) -> None:
        """Adds documents numbered from `first`, given all their term ids and each one's length."""
        numbers = np.repeat(np.arange(first, first + len(lengths), dtype=np.uint64), lengths)
        pairs, counts = np.unique(
            terms.astype(np.uint64) << NUMBER_BITS | numbers, return_counts=True
        )
        keys = pairs << COUNT_BITS | np.minimum(counts, MAX_COUNT).astype(np.uint64)
        self._recent = _merged(self._recent, keys)
        if len(self._recent) > RECENT_KEYS:
            self._main = _merged(self._main, self._recent)
            self._recent = np.zeros(0, np.uint64)

    def find(
        self, terms: Sequence[int]
    ) -> tuple[NDArray[np.int64], NDArray[np.float32], list[int]]:
        """Returns document numbers and counts, grouped by term, and the size of each group."""
        bounds = np.array(
            [key for t in terms for key in (t << 32, t << 32 | 0xFFFFFFFF)], np.uint64
        )
        old = self._main.searchsorted(bounds).tolist()
        new = self._recent.searchsorted(bounds).tolist()
        runs, sizes = [], []
        for at in range(0, len(bounds), 2):
            runs += [self._main[old[at] : old[at + 1]], self._recent[new[at] : new[at + 1]]]
            sizes.append(len(runs[-1]) + len(runs[-2]))
        keys = np.concatenate(runs).view(np.int64)
        counts = (keys & MAX_COUNT).astype(np.float32)
        return keys >> COUNT_BITS & (1 << NUMBER_BITS) - 1, counts, sizes


def _merged(first: Keys, second: Keys) -> Keys:
    """Merges two sorted arrays. The stable sort detects both runs and only merges them."""
    keys = np.concatenate([first, second])
    keys.sort(kind="stable")
    return keys
