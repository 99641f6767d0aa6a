"""Ranking blocks: BM25, more for a heading or symbol, and more for holding the whole query."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from functools import cache
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

import numpy as np

from lintai.memory.workspace.block_postings import FULL_STRENGTH, block_numbers
from lintai.memory.workspace.blocks import Block, split
from lintai.memory.workspace.file_index import Index
from lintai.memory.workspace.tree import File, Tree, digest, shown
from lintai.recall.ranking.query import EVERYDAY_SHARE, MAX_TERMS, rarity, term_shares
from lintai.recall.term_weights import specificity
from lintai_projections.language.terms import term_id, word_terms

# Of a pasted log, no more terms than this are looked up.
MAX_LOOKUPS = 100
# What an identifier counts that two words of the query spell, beside the words themselves.
NAME_BONUS = 0.7
CANDIDATES_PER_RESULT = 10
# Each further block of one file counts this much less, so that results name several places.
SAME_FILE = 0.8
# The caller pays for each result, so one that is this far behind the best is left out.
MIN_SHARE_OF_BEST = 0.25


class Passage(NamedTuple):
    path: str
    start_line: int
    block: Block
    modified_ms: int
    score: float
    coverage: float


class Ranking(NamedTuple):
    passages: list[Passage]
    weights: dict[str, float]  # Each term's part in the coverage of the query. They sum to 1.


class _Candidate(NamedTuple):
    score: float
    coverage: float
    path: bytes
    digest: bytes
    place: int


def rank(tree: Tree, index: Index, query: str, limit: int, without: Container[bytes]) -> Ranking:
    with index.transaction("DEFERRED"):
        candidates, weights = _candidates(index, query, limit * CANDIDATES_PER_RESULT)
    passages: dict[str, Passage] = {}
    for passage in _passages(tree, _spread([c for c in candidates if c.path not in without])):
        best = next(iter(passages.values()), passage)
        if passage.score < best.score * MIN_SHARE_OF_BEST:
            break
        passages.setdefault(passage.block.text, passage)  # A copy adds nothing.
        if len(passages) == limit:
            break
    return Ranking(list(passages.values()), weights)


def _candidates(index: Index, query: str, limit: int) -> tuple[list[_Candidate], dict[str, float]]:
    alive = index.alive()
    total = int(alive.sum())
    shares = dict(list(term_shares(query).items())[:MAX_LOOKUPS])
    found = {term: index.postings(term_id(term), alive) for term in shares}
    rarities = {term: rarity(len(found[term]), total) for term in shares}
    telling = {t: s * (EVERYDAY_SHARE if t in specificity() else 1) for t, s in shares.items()}
    # Rarity counts less here, or one word that the tree lacks would outweigh all the others.
    parts = {term: telling[term] * sqrt(1 + rarities[term]) for term in shares}
    weights = {term: part / sum(parts.values()) for term, part in parts.items()}
    known = sorted((t for t in shares if len(found[t])), key=lambda t: -parts[t])[:MAX_TERMS]
    if not known:
        return [], weights
    gains = {term: telling[term] * rarities[term] for term in known}
    for name in _as_names(query) - shares.keys():
        found[name] = index.postings(term_id(name), alive)
        if len(found[name]):
            gains[name] = NAME_BONUS * rarity(len(found[name]), total)
    scores, coverage = np.zeros((2, len(alive)), np.float32)
    whole = sum(gains.values()) * FULL_STRENGTH
    for term, gain in sorted(gains.items()):
        blocks = block_numbers(found[term])
        scores[blocks] += (found[term] & FULL_STRENGTH) * (gain / whole)
        coverage[blocks] += weights.get(term, 0)
    scores *= coverage
    best = np.flatnonzero(scores > 0)
    if len(best) > limit:
        best = best[np.argpartition(-scores[best], limit)[:limit]]
    rows = zip(best.tolist(), scores[best].tolist(), coverage[best].tolist(), strict=True)
    return [_Candidate(score, part, *index.owner(block)) for block, score, part in rows], weights


def _as_names(query: str) -> set[str]:
    """The identifiers that neighbouring words spell: "socket path" also means `socket_path`."""
    words = re.findall(r"\w+", query)[:MAX_TERMS]
    pairs = (pair for pair in pairwise(words) if all(word_terms[word] for word in pair))
    return {term for pair in pairs for term in word_terms["_".join(pair)][-1:]}


def _spread(candidates: list[_Candidate]) -> list[_Candidate]:
    def order(candidate: _Candidate) -> tuple[float, int, bytes, int]:
        return -candidate.score, len(candidate.path), candidate.path, candidate.place

    seen: Counter[bytes] = Counter()
    spread = []
    for candidate in sorted(candidates, key=order):
        spread.append(candidate._replace(score=candidate.score * SAME_FILE ** seen[candidate.path]))
        seen[candidate.path] += 1
    return sorted(spread, key=order)


def _passages(tree: Tree, candidates: Iterable[_Candidate]) -> Iterator[Passage]:
    @cache
    def read(path: bytes, indexed: bytes) -> tuple[File, list[Block]]:
        """No blocks of a file that has changed since: their numbers would mean other lines."""
        file = tree.read(path, indexed)
        return file, split(shown(path), file.text) if digest(file.text) == indexed else []

    for score, coverage, path, indexed, place in candidates:
        file, blocks = read(path, indexed)
        if place < len(blocks):
            line = file.text.count("\n", 0, blocks[place].start) + 1
            own = round(score, 4)
            yield Passage(shown(path), line, blocks[place], file.modified_ms, own, coverage)
