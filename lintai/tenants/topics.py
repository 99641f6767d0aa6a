"""Links a request to relevant facts that share no word with it, such as a snack to an allergy.

The topics and their words are in `topics.toml`.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np

from lintai_projections.indexes.embedder import Floats, static_embedder
from lintai_projections.language.terms import word_terms

Side = Literal["asked", "stated"]

# An unlisted word scores from 0 to 1 as its cosine to the nearest listed word goes between these.
UNRELATED_COSINE, SAME_COSINE = 0.35, 0.75
_WORD = re.compile(r"[^\W\d_]{2,30}")


def topics_of(texts: Sequence[str], side: Side, by_meaning: bool) -> Floats:
    """Returns a score from 0 to 1 for each text and topic: how surely the text is about it."""
    own = [_WORD.findall(text.lower()) for text in texts]
    rows = {word: row for row, word in enumerate(sorted(set().union(*own)))}
    by_term, count = _listed(side), len(_table())
    of_words: Floats = np.zeros((len(rows), count), np.float32)
    if by_meaning and rows:
        vectors, firsts = _vectors(side)
        cosines = static_embedder().embed([*rows]) @ vectors.T
        nearest = np.maximum.reduceat(cosines, firsts, axis=1)
        of_words = np.clip((nearest - UNRELATED_COSINE) / (SAME_COSINE - UNRELATED_COSINE), 0, 1)
    for word, row in rows.items():
        for term in word_terms[word]:
            if term in by_term:
                of_words[row, by_term[term]] = 1
    found = [of_words[[*map(rows.__getitem__, words)]].max(0, initial=0) for words in own]
    return np.array(found, np.float32).reshape(len(texts), count)


def topic_count() -> int:
    return len(_table())


@cache
def _table() -> list[dict[Side, str]]:
    return list(tomllib.loads(files(__package__).joinpath("topics.toml").read_text()).values())


@cache
def _listed(side: Side) -> dict[str, list[int]]:
    by_term: dict[str, list[int]] = {}
    for number, topic in enumerate(_table()):
        for word in topic[side].split():
            for term in word_terms[word]:
                by_term.setdefault(term, []).append(number)
    return by_term


@cache
def _vectors(side: Side) -> tuple[Floats, list[int]]:
    """Returns the vectors of all listed words, and the index at which each topic's words begin."""
    words: list[str] = []
    firsts = []
    for topic in _table():
        firsts.append(len(words))
        words += topic[side].split()
    return static_embedder().embed(words), firsts
