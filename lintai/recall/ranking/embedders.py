"""Loads the embedder that the `embedder` setting names."""

from __future__ import annotations

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from lintai.base.errors import LintaiError
from lintai_projections.indexes.embedder import Embedder, FunctionEmbedder, static_embedder

if TYPE_CHECKING:  # Importing this before numpy permanently breaks another thread's numpy import.
    from numpy.typing import ArrayLike


@cache
def load_embedder(setting: str) -> Embedder | None:
    if setting in ("off", "static"):
        return static_embedder() if setting == "static" else None

    def embed(texts: list[str]) -> ArrayLike:
        try:
            vectors: ArrayLike = resolve_name(setting)(texts)
        except Exception as error:  # The error's own message could quote the text.
            raise LintaiError(
                f"The embedder {setting} failed ({type(error).__name__}). "
                "Fix it, or run `lintai config embedder static`."
            ) from error
        return vectors

    return FunctionEmbedder(setting, embed)
