"""Turns blocks into postings: one 64-bit number for each distinct term of each block.

The high 32 bits of a posting are the term's id, and the next 24 are the block's number. The low 8
are its strength: BM25's term frequency part, raised for names and lowered for tests and the like.
Sorted postings form an inverted index that numpy can slice, join and score.
"""

import re
from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lintai.memory.workspace import file_kinds
from lintai.memory.workspace.blocks import Block
from lintai.recall.ranking.signals import K1, B
from lintai_projections.language.terms import MAX_TOKEN_CHARS, packed_terms, term_id

Postings = NDArray[np.uint64]

TERM_SHIFT, BLOCK_SHIFT = 32, 8
MAX_BLOCKS = 1 << TERM_SHIFT - BLOCK_SHIFT
FULL_STRENGTH = (1 << BLOCK_SHIFT) - 1
# Blocks have a maximum size, so BM25's mean length can be a constant. This is the mean in Python's
# standard library.
MEAN_BLOCK_TERMS = 90
# The share of the full strength that a term earns by being in its block's own heading or symbol.
NAME_SHARE = 0.4
# A full cache takes about 50 MB. A cached word is analysed 200 times faster.
CACHED_WORDS = 300_000

# No term contains these characters. Removing them leaves far fewer distinct words to cache.
_PUNCTUATION = b'!"$%&()*,;<=>?@[]^`{|}~'
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_DOTTED = re.compile(rb"\w++(?:\.\w++)+")
_SNAKE = re.compile(rb"_*+(?:[a-z]++(?:_++[a-z]++)+|[A-Z]++(?:_++[A-Z]++)+)_*")


class Analyser:
    """Finds the same terms in a text as memory search does, with a word cache for each instance."""

    def __init__(self) -> None:
        self._word = lru_cache(CACHED_WORDS)(self._analyse)

    def term_ids(self, text: str) -> bytes:
        return b"".join(map(self._word, text.encode().translate(_TO_SPACES).split()))

    def _analyse(self, word: bytes) -> bytes:
        """Returns the packed term ids of one word.

        Most new words in code are compounds of cached words, so their parts are looked up.
        """
        if (bare := word.strip(b"'.:-/\\")) != word:
            return self._word(bare)
        if len(word) <= MAX_TOKEN_CHARS:
            if _DOTTED.fullmatch(word):
                whole = array("I", [term_id(word.decode().lower())]).tobytes()
                return b"".join(map(self._word, word.split(b"."))) + whole
            if _SNAKE.fullmatch(word):
                parts = word.lower().replace(b"_", b" ").split()
                return b"".join(map(self._word, [*parts, b"".join(parts)]))
        return packed_terms(word.decode())

    def postings(self, files: Sequence[tuple[str, Sequence[Block]]]) -> Postings:
        """Returns the sorted postings. Blocks are numbered from 0, across all the files."""
        bodies, names, weights = [], [], []
        for path, blocks in files:
            *folders, file_name = path.split("/")
            location = self.term_ids(" ".join([*folders[-1:], file_name.rsplit(".", 1)[0]]))
            weights += [file_kinds.weight(path)] * len(blocks)
            for block in blocks:
                above = block.names[:-1] if block.is_opening else block.names
                body = self.term_ids(" ".join([*above, block.text])) + location
                name = self.term_ids(block.names[-1]) if block.names and block.is_opening else b""
                if block is blocks[0]:  # A search for the file's path finds its first block.
                    body += self.term_ids(path)
                    name += self.term_ids(file_name)
                bodies.append(body + name)
                names.append(name)
        keys, counts = np.unique(_keys(bodies), return_counts=True)
        owners = block_numbers(keys)
        lengths = np.array([len(body) / 4 / MEAN_BLOCK_TERMS for body in bodies])
        strengths = counts / (counts + (K1 * (1 - B + B * lengths))[owners]) * (1 - NAME_SHARE)
        named = _keys(names)
        # A term says more about a short name than about a long one.
        name_terms = np.array([len(name) / 4 for name in names])[block_numbers(named)]
        strengths[np.searchsorted(keys, named)] += NAME_SHARE * np.minimum(3 / name_terms, 1)
        strengths *= np.array(weights)[owners] * FULL_STRENGTH
        keys |= np.ceil(strengths).astype(np.uint64)
        return keys


def block_numbers(postings: Postings) -> NDArray[np.int64]:
    return (postings >> BLOCK_SHIFT & MAX_BLOCKS - 1).astype(np.int64)


def _keys(blocks: list[bytes]) -> Postings:
    terms = np.frombuffer(b"".join(blocks), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(blocks), dtype=np.uint64), [len(b) // 4 for b in blocks])
    return (terms << TERM_SHIFT | owners << BLOCK_SHIFT).astype(np.uint64, copy=False)
