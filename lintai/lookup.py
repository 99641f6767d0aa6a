"""What `show` and `get_memory` answer: one memory, or the outline of a conversation."""

from lintai import views
from lintai.capture.text import printable
from lintai.errors import LintaiError
from lintai.memory import MIN_ID_PREFIX, MemoryService
from lintai.recall import outline
from lintai.views import Json
from lintai_projections.documents import Document


def look_up(memory: MemoryService, id: str, page: int = 1) -> Json:
    """`id` is a memory's or a conversation's, or a start of it that no other has."""
    prefix = printable(id).strip()
    sessions: list[str] = memory.read(
        lambda live, scope: outline.sessions_starting(live.db, scope.number, prefix), []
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
        lambda live, scope: outline.outline(live.db, scope.number, sessions[0], page), None
    )
    return views.conversation(found) if found else memory_view(memory, memory.get(id))


def memory_view(memory: MemoryService, document: Document) -> Json:
    none: tuple[str | None, str | None] = None, None
    ids = memory.read(lambda live, _: outline.neighbours(live.db, document), none)
    view = views.memory(document, memory.project, memory.successor(document))
    return view | dict(zip(("previous_id", "next_id"), ids, strict=True))
