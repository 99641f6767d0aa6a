"""Ranks blocks by BM25, multiplied by their coverage: the share of the query that they contain."""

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
from lintai.memory.workspace.tree import File, Tree, digest, display_path
from lintai.recall.ranking.query import EVERYDAY_SHARE, MAX_TERMS, rarity, term_shares
from lintai.recall.term_weights import specificity
from lintai_projections.language.terms import term_id, word_terms

# A long query, such as a pasted log, has only this many of its terms looked up.
MAX_LOOKUPS = 100
# The extra weight of an identifier that two neighbouring words of the query spell.
NAME_BONUS = 0.7
CANDIDATES_PER_RESULT = 10
# Each further block of a file is multiplied by this again, so that results name several files.
SAME_FILE = 0.8
# Each result costs the agent tokens, so results below this share of the best score are left out.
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
    weights: dict[str, float]  # Each query term's share of the coverage. The shares sum to 1.


class _Candidate(NamedTuple):
    score: float
    coverage: float
    path: bytes
    digest: bytes
    position: int  # The block's position in its file.


def rank(tree: Tree, index: Index, query: str, limit: int, hidden: Container[bytes]) -> Ranking:
    """Returns the best blocks with their text, except those of the `hidden` paths."""
    with index.transaction("DEFERRED"):
        candidates, weights = _candidates(index, query, limit * CANDIDATES_PER_RESULT)
    passages: dict[str, Passage] = {}
    for passage in _passages(
        tree, _demote_repeated_files([c for c in candidates if c.path not in hidden])
    ):
        best = next(iter(passages.values()), passage)
        if passage.score < best.score * MIN_SHARE_OF_BEST:
            break
        passages.setdefault(passage.block.text, passage)  # Identical blocks are shown once.
        if len(passages) == limit:
            break
    return Ranking(list(passages.values()), weights)


def _candidates(index: Index, query: str, limit: int) -> tuple[list[_Candidate], dict[str, float]]:
    alive = index.alive()
    total = int(alive.sum())
    shares = dict(list(term_shares(query).items())[:MAX_LOOKUPS])
    found = {term: index.postings(term_id(term), alive) for term in shares}
    rarities = {term: rarity(len(found[term]), total) for term in shares}
    importance = {t: s * (EVERYDAY_SHARE if t in specificity() else 1) for t, s in shares.items()}
    # Coverage takes the square root of rarity. Otherwise one word that no file contains would
    # outweigh all the others.
    parts = {term: importance[term] * sqrt(1 + rarities[term]) for term in shares}
    weights = {term: part / sum(parts.values()) for term, part in parts.items()}
    known = sorted((t for t in shares if len(found[t])), key=lambda t: -parts[t])[:MAX_TERMS]
    if not known:
        return [], weights
    gains = {term: importance[term] * rarities[term] for term in known}
    for name in _spelled_identifiers(query) - shares.keys():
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


def _spelled_identifiers(query: str) -> set[str]:
    """Returns the identifiers that word pairs spell, such as `socket_path` for "socket path"."""
    words = re.findall(r"\w+", query)[:MAX_TERMS]
    pairs = (pair for pair in pairwise(words) if all(word_terms[word] for word in pair))
    return {term for pair in pairs for term in word_terms["_".join(pair)][-1:]}


def _demote_repeated_files(candidates: list[_Candidate]) -> list[_Candidate]:
    def order(candidate: _Candidate) -> tuple[float, int, bytes, int]:
        return -candidate.score, len(candidate.path), candidate.path, candidate.position

    seen: Counter[bytes] = Counter()
    demoted = []
    for candidate in sorted(candidates, key=order):
        demoted.append(
            candidate._replace(score=candidate.score * SAME_FILE ** seen[candidate.path])
        )
        seen[candidate.path] += 1
    return sorted(demoted, key=order)


def _passages(tree: Tree, candidates: Iterable[_Candidate]) -> Iterator[Passage]:
    @cache
    def read(path: bytes, indexed: bytes) -> tuple[File, list[Block]]:
        """Returns no blocks if the file changed after indexing, as they may have moved."""
        file = tree.read(path, indexed)
        return file, split(display_path(path), file.text) if digest(file.text) == indexed else []

    for score, coverage, path, indexed, position in candidates:
        file, blocks = read(path, indexed)
        if position < len(blocks):
            line = file.text.count("\n", 0, blocks[position].start) + 1
            score = round(score, 4)
            yield Passage(
                display_path(path), line, blocks[position], file.modified_ms, score, coverage
            )
