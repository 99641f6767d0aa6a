"""From blocks to postings: one number for each term of each block.

From the top, a posting has 32 bits of term id, 24 of block number and 8 of strength. Sorted, they
are an inverted index that numpy can cut, join and score.
"""

import re
from array import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lintai.memory.workspace import kinds
from lintai.memory.workspace.blocks import Block
from lintai.recall.ranking.signals import K1, B
from lintai_projections.language.terms import MAX_TOKEN_CHARS, packed_terms, term_id

Postings = NDArray[np.uint64]

TERM_SHIFT, BLOCK_SHIFT = 32, 8
MAX_BLOCKS = 1 << TERM_SHIFT - BLOCK_SHIFT
FULL_STRENGTH = (1 << BLOCK_SHIFT) - 1
# Blocks are bounded, so BM25's mean length can be a constant: that of Python's standard library.
USUAL_TERMS = 90
# The part of a term's strength that it has for being in the block's own heading or symbol.
NAME_SHARE = 0.4
# About 50 MB in a builder. A word that is met again is analysed 200 times faster.
CACHED_WORDS = 300_000

# No term holds these, and without them far fewer words differ.
_PUNCTUATION = b'!"$%&()*,;<=>?@[]^`{|}~'
_TO_SPACES = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_DOTTED = re.compile(rb"\w++(?:\.\w++)+")
_SNAKE = re.compile(rb"_*+(?:[a-z]++(?:_++[a-z]++)+|[A-Z]++(?:_++[A-Z]++)+)_*")


class Analyser:
    """Gives the terms that memory would. Its cache of words goes when it does."""

    def __init__(self) -> None:
        self._word = lru_cache(CACHED_WORDS)(self._analyse)

    def term_ids(self, text: str) -> bytes:
        return b"".join(map(self._word, text.encode().translate(_TO_SPACES).split()))

    def _analyse(self, word: bytes) -> bytes:
        """Most new words of code are made of known ones, and are put together from their terms."""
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
        """Sorted. The blocks are numbered from 0, through all the files."""
        bodies, names, weights = [], [], []
        for path, blocks in files:
            *folders, file_name = path.split("/")
            place = self.term_ids(" ".join([*folders[-1:], file_name.rsplit(".", 1)[0]]))
            weights += [kinds.weight(path)] * len(blocks)
            for block in blocks:
                above = block.names[:-1] if block.is_opening else block.names
                body = self.term_ids(" ".join([*above, block.text])) + place
                name = self.term_ids(block.names[-1]) if block.names and block.is_opening else b""
                if block is blocks[0]:  # It stands for the file.
                    body += self.term_ids(path)
                    name += self.term_ids(file_name)
                bodies.append(body + name)
                names.append(name)
        keys, counts = np.unique(_keys(bodies), return_counts=True)
        owners = block_numbers(keys)
        lengths = np.array([len(body) / 4 / USUAL_TERMS for body in bodies])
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
