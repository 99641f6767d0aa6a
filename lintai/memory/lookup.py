"""Answers `show` and `get_memory` with one memory, or with the outline of a conversation."""

from lintai.base.errors import LintaiError
from lintai.base.text import printable
from lintai.memory import json_views
from lintai.memory.json_views import Json
from lintai.memory.service import MIN_ID_PREFIX, MemoryService
from lintai.recall import conversation_outline
from lintai_projections.folds.documents import Document


def look_up(memory: MemoryService, id: str, page: int = 1) -> Json:
    """Returns the memory or conversation with this id, or with this unique id prefix."""
    prefix = printable(id).strip()
    sessions: list[str] = memory.read(
        lambda read_model, scope: conversation_outline.sessions_starting(
            read_model.db, scope.number, prefix
        ),
        [],
    )
    if prefix not in sessions:
        if not sessions or len(prefix) < MIN_ID_PREFIX:
            return memory_view(memory, memory.get(id))
        if len(sessions) > 1 or memory.starting_with(prefix):
            raise LintaiError(
                f"Several memories or conversations have an id that starts with {prefix[:40]!r}. "
                "Give more of it."
            )
    found = memory.read(
        lambda read_model, scope: conversation_outline.outline(
            read_model.db, scope.number, sessions[0], page
        ),
        None,
    )
    return json_views.conversation(found) if found else memory_view(memory, memory.get(id))


def memory_view(memory: MemoryService, document: Document) -> Json:
    none: tuple[str | None, str | None] = None, None
    ids = memory.read(
        lambda read_model, _: conversation_outline.neighbours(read_model.db, document), none
    )
    view = json_views.memory(document, memory.project, memory.successor(document))
    return view | dict(zip(("previous_id", "next_id"), ids, strict=True))
