"""Turns text into unit vectors, with WordLlama's static weights, or a function of the user's."""

from array import array
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from lintai_projections.language.terms import WordCache, name_parts

Floats = NDArray[np.floating[Any]]

# The vocabulary's longest piece, and the mark with which a word's first piece begins.
MAX_PIECE_CHARS = 16
WORD_START = "▁"
STATIC_DIMENSIONS = 256


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Identifies the embedder. When the name changes, all vectors are computed again."""

    def embed(self, texts: Sequence[str]) -> Floats: ...

    def embed_query(self, text: str, weight: Callable[[str], float]) -> Floats:
        """`weight` returns how rare a word is in the store."""


class FunctionEmbedder:
    def __init__(self, name: str, function: Callable[[list[str]], ArrayLike]) -> None:
        self.name = name
        self._function = function

    def embed(self, texts: Sequence[str]) -> Floats:
        return unit(np.asarray(self._function(list(texts)), np.float32).reshape(len(texts), -1))

    def embed_query(self, text: str, weight: Callable[[str], float]) -> Floats:
        vector: Floats = self.embed([text])[0]
        return vector


class _Vocabulary(msgspec.Struct):
    vocab: dict[str, int]


class _Tokenizer(msgspec.Struct):
    model: _Vocabulary


class StaticEmbedder:
    """A text's vector is the sum of its word pieces' vectors.

    It opens the wordllama package's two data files and cuts words into the longest known pieces.
    That ranks as well as the model's own tokenizer, whose start-up alone would double a cold hook.
    """

    name = "static"

    def __init__(self) -> None:
        self._pieces = WordCache(self._cut)

    def embed(self, texts: Sequence[str]) -> Floats:
        # A word counts once, so that a repeated one does not drown the rest.
        words = (dict.fromkeys(text.split()) for text in texts)
        packed = [b"".join(map(self._pieces.__getitem__, own)) for own in words]
        # Converting a row to float32 costs more than adding it, so each is converted once.
        used, places = np.unique(np.frombuffer(b"".join(packed), np.uint16), return_inverse=True)
        table = self._rows(used)
        sums = np.empty((len(texts), STATIC_DIMENSIONS), np.float32)
        bounds = accumulate((len(pieces) // 2 for pieces in packed), initial=0)
        for row, (start, end) in zip(sums, pairwise(bounds), strict=True):
            np.add.reduce(table.take(places[start:end], 0), 0, out=row)
        return unit(sums)

    def embed_query(self, text: str, weight: Callable[[str], float]) -> Floats:
        words = list(dict.fromkeys(text.split()))
        packed = [self._pieces[word] for word in words]
        pieces = np.frombuffer(b"".join(packed), np.uint16)
        weights = [weight(w) for w, own in zip(words, packed, strict=True) for _ in own[::2]]
        return unit(np.array(weights, np.float32) @ self._rows(pieces))

    def _cut(self, word: str) -> bytes:
        pieces, vocabulary = array("H"), self._vocabulary
        for part in name_parts(word):
            rest = WORD_START + part.lower()
            while rest:
                size = min(len(rest), MAX_PIECE_CHARS)
                while size > 1 and rest[:size] not in vocabulary:
                    size -= 1
                if rest[:size] != WORD_START and rest[:size] in vocabulary:
                    pieces.append(vocabulary[rest[:size]])
                rest = rest[size:]
        return pieces.tobytes()

    def _rows(self, pieces: NDArray[np.uint16]) -> Floats:
        return self._table.take(pieces, 0).astype(np.float32)

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        config = _package_file("tokenizers/l2_supercat_tokenizer_config.json").read_bytes()
        return msgspec.json.decode(config, type=_Tokenizer).model.vocab

    @cached_property
    def _table(self) -> NDArray[np.float16]:
        # A safetensors file of one tensor: the length of a header, the header, the rows.
        raw = np.memmap(_package_file("weights/l2_supercat_256.safetensors"), mode="r")
        start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
        return np.asarray(raw[start:]).view("<f2").reshape(-1, STATIC_DIMENSIONS)


@cache
def static_embedder() -> StaticEmbedder:
    return StaticEmbedder()


def unit(vectors: Floats) -> Floats:
    lengths = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    scaled: Floats = vectors / np.maximum(lengths, 1e-9)
    return scaled


def _package_file(name: str) -> Path:
    """Locates a file of wordllama without importing the package, which takes 260 ms."""
    spec = find_spec("wordllama")
    if spec is None or spec.origin is None:
        raise FileNotFoundError("The wordllama package is missing. Reinstall lintai.")
    return Path(spec.origin).parent / name
