"""Turns text into index terms.

Words are stemmed and lose case and accents. An identifier gives its parts and itself, so that
`getUserId` matches `get_user_id`, and `src/a/b.py` matches `b.py`. Scripts written without spaces
give overlapping pairs of characters.
"""

import re
import unicodedata
from array import array
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar
from zlib import crc32

from lintai_projections.heap import CacheSizes
from lintai_projections.language import languages
from lintai_projections.language.patterns import lazy_pattern
from lintai_projections.language.stopwords import STOPWORDS

T = TypeVar("T")

# Longer runs without a space are encoded data, which nobody searches for.
MAX_TOKEN_CHARS = 160
# A text's language is detected from this many of its first words.
LANGUAGE_WORDS = 60

# No term begins or ends with one of these.
_PUNCTUATION = '"`*()[]{}<>,.:;!?|='
_HAN = "\u3400-\u9fff\uf900-\ufaff"
_UNSPACED = f"{_HAN}\u3041-\u30fa\u30fc\uac00-\ud7af\u0e01-\u0e4e"  # Kana, Hangul and Thai too.
_UNSPACED_RUN = lazy_pattern(f"([{_UNSPACED}]+)")
_ACCENT = lazy_pattern("[\u0300-\u036f]")
_CONTRACTION = lazy_pattern(r"(?<=\w)(?:n['’]t|['’](?:s|d|m|re|ve|ll))\b", re.IGNORECASE)
_TOKEN = lazy_pattern(r"\w+(?:(?:[-./\\]|::)\w+)*(?:\+\+|#(?!\w))?")
_PATH_SEPARATOR = lazy_pattern(r"[/\\]|::")
_NAME_SEPARATOR = lazy_pattern(r"[./\\]|::")
_NAME_PART = lazy_pattern(r"[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[^\W_A-Z]+|[A-Z](?:\+\+|#)?|(?<=c)\+\+")


class WordCache(dict[str, T]):
    """Caches a function of one word. Lookups through `map` run at the speed of a dict."""

    def __init__(self, compute: Callable[[str], T]) -> None:
        self._compute = compute

    def __missing__(self, word: str) -> T:
        value = self._compute(word)
        if len(self) >= CacheSizes.words:
            self.clear()
        if len(word) <= MAX_TOKEN_CHARS:
            self[word] = value
        return value


def terms(text: str) -> list[str]:
    return [term for word in text.split() for term in word_terms[word]]


def term_id(term: str) -> int:
    return crc32(term.encode())


def packed_terms(text: str) -> bytes:
    """Returns the ids of the text's terms and then of its language's stems, four bytes each."""
    words = text.split()
    packed = b"".join(map(_word_ids.__getitem__, words))
    if language := language_of(words):
        packed += b"".join(map(_stem_ids(language).__getitem__, words))
    return packed


def language_of(words: list[str]) -> str:
    """Returns the language's name, or "" if it is English or unknown."""
    return languages.likeliest(sum(map(_votes.__getitem__, words[:LANGUAGE_WORDS])))


def spaced(text: str) -> str:
    """Puts spaces around each run of a script that is written without them."""
    return text if text.isascii() else _UNSPACED_RUN.sub(r" \1 ", text)


def is_unspaced(term: str) -> bool:
    return not term.isascii() and bool(_UNSPACED_RUN.match(term))


def name_parts(word: str) -> list[str]:
    """Returns the plain words in a word or identifier, as written, without stopwords."""
    parts = (
        [word]
        if word.isalpha() and word.islower()
        else _NAME_PART.findall(_without_contractions(word))
    )
    return [part[:MAX_TOKEN_CHARS] for part in parts if part.lower() not in STOPWORDS]


def _without_contractions(word: str) -> str:
    return _CONTRACTION.sub("", word) if "'" in word or "’" in word else word


def _analyse(word: str) -> tuple[str, ...]:
    if word.isascii():
        if word.isalpha() and word.islower() and len(word) <= MAX_TOKEN_CHARS:
            return _stems[word]
        return tuple(_spaced_terms(word))
    found: list[str] = []
    for index, run in enumerate(_UNSPACED_RUN.split(unicodedata.normalize("NFKC", word))):
        if index % 2:
            found += _pairs(run)
        else:
            found += _spaced_terms(_ACCENT.sub("", unicodedata.normalize("NFD", run)))
    return tuple(found)


def _pairs(run: str) -> list[str]:
    # A Han character is often a word by itself.
    singles = [char for char in run if "\u3400" <= char <= "\u9fff" or len(run) == 1]
    return [run[at : at + 2] for at in range(len(run) - 1)] + singles


def _spaced_terms(word: str) -> Iterator[str]:
    for token in _TOKEN.findall(_without_contractions(word)):
        if len(token) > MAX_TOKEN_CHARS:
            continue
        names = _NAME_SEPARATOR.split(token)
        for name in names:
            parts = [name] if name.isalpha() and name.islower() else _NAME_PART.findall(name)
            if name.endswith(("++", "#")):
                parts = [name]
            for part in parts:
                yield from _stems[part.casefold()]
            if len(parts) > 1:
                yield from _stems["".join(parts).casefold()]
        if len(names) > 1:
            whole = token.casefold()
            last = _PATH_SEPARATOR.split(whole)[-1]
            yield whole
            if last != whole and "." in last:
                yield last


def _packed_ids(word: str) -> bytes:
    # Most new words are known ones with other punctuation.
    if word.isascii() and (bare := word.strip(_PUNCTUATION)) != word:
        return _word_ids[bare]
    return array("I", map(crc32, map(str.encode, _analyse(word)))).tobytes()


def _stem(word: str) -> tuple[str, ...]:
    return () if word in STOPWORDS else tuple(languages.stemmer(languages.ENGLISH).analyze(word))


@cache
def _stem_ids(language: str) -> WordCache[bytes]:
    def packed(word: str) -> bytes:
        stem = languages.stem(word[:MAX_TOKEN_CHARS], language)
        return array("I", [term_id(stem)]).tobytes() if stem else b""

    return WordCache(packed)


_votes = WordCache(lambda word: languages.votes_of(word[:MAX_TOKEN_CHARS]))
_stems = WordCache(_stem)
word_terms = WordCache(_analyse)
_word_ids: WordCache[bytes] = WordCache(_packed_ids)
