"""From the `embedder` setting to the embedder."""

from __future__ import annotations

from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from lintai.base.errors import LintaiError
from lintai_projections.indexes.embedder import Embedder, FunctionEmbedder, static_embedder

if TYPE_CHECKING:  # Imported ahead of numpy, it breaks another thread's import of numpy for good.
    from numpy.typing import ArrayLike


@cache
def load_embedder(setting: str) -> Embedder | None:
    if setting in ("off", "static"):
        return static_embedder() if setting == "static" else None

    def embed(texts: list[str]) -> ArrayLike:
        try:
            vectors: ArrayLike = resolve_name(setting)(texts)
        except Exception as error:  # Its message could quote the text.
            raise LintaiError(
                f"The embedder {setting} failed ({type(error).__name__}). "
                "Mend it, or run `lintai config embedder static`."
            ) from error
        return vectors

    return FunctionEmbedder(setting, embed)
