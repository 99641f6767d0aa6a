"""Lists a store's scopes and capabilities."""

from lintai.base import times
from lintai.capture import scopes
from lintai.memory import status
from lintai.memory.json_views import Json
from lintai.memory.service import MemoryService
from lintai_projections.folds import segments
from lintai_projections.read_model import ReadModel


def list_scopes(memory: MemoryService) -> list[Json]:
    """Lists the scopes, oldest first. The caller's own scope is listed even while it is empty."""
    created: dict[str, str | None] = {}
    if memory.store.exists():
        created |= memory.store.projections.read(_creation_times, memory.deadline)
    created.setdefault(memory.scope, None)
    return [
        {"name": name, "created_at": at, "source": scopes.kind_of(name)}
        for name, at in created.items()
        if scopes.can_be_set(name)
    ]


def backend_status(memory: MemoryService) -> Json:
    count = memory.read(lambda _read_model, scope: scope.documents, 0)
    return {
        "scope": memory.scope,
        "backend": status.backend(memory.store),
        "capabilities": {
            "text_search": True,
            "vector_search": memory.settings.embedder != "off",
            "graph": memory.settings.graph,
            "as_of": True,
            "scratchpad": True,
        },
        "projection_lag": status.lag(memory),
        "memory_enabled": memory.switches().memory,
        "memories": count,
    }


def _creation_times(read_model: ReadModel) -> dict[str, str]:
    return {s.name: times.rfc3339(s.created) for s in segments.all_scopes(read_model.db)}
