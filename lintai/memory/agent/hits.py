"""Search results in the short form that the `memory.recall` tool returns."""

from math import inf

from lintai.base import times
from lintai.memory.json_views import PREVIEW_CHARS, Json
from lintai.memory.service import MemoryService
from lintai.recall.snippet import snippet


def recall(
    memory: MemoryService, query: str, k: int, source_prefix: str = "", as_of: float = inf
) -> list[Json]:
    # A time that is not in the past can use the current projections, without a rebuild.
    as_of = as_of if as_of < times.now() else inf
    results = memory.search(query, k, as_of, source_prefix=source_prefix)
    # The text and vector signals sum to at most 1, but a date or a pin can push a score higher.
    scale = max([1.0, *(result.score for result in results)])
    hits = []
    for result in results:
        document, whole = result.document, result.document.content
        text = whole if len(whole) <= PREVIEW_CHARS else result.excerpt or whole
        hit = {
            "episode_id": document.id,
            "source": document.source,
            "content": snippet(text, query, PREVIEW_CHARS),
            "score": round(max(result.score, 0) / scale, 4),
            "ingested_at": times.rfc3339(document.ingested),
        }
        hits.append(hit)
    return hits
