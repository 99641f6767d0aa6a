"""Runs the cleanup that is due: age limits, secrets in replaced revisions, and pending purges."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from lintai.base.locate import LOG
from lintai.memory.forgetting import retention
from lintai.memory.forgetting.purging import is_pending, purge
from lintai.memory.forgetting.replaced import erase_replaced
from lintai_projections.errors import Unavailable

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService
    from lintai_projections.runtime.runner import Progress

# A purge's last step takes about 20 ms a megabyte, and a hook's caller is waiting.
MAX_HOOK_LOG_BYTES = 4_000_000


def maintain_briefly(memory: MemoryService) -> None:
    """Runs maintenance in a hook: only the work that is sure to end before `memory.deadline`."""
    is_small = (memory.store.folder / LOG).stat().st_size <= MAX_HOOK_LOG_BYTES
    with suppress(Unavailable):  # Another process is doing this work.
        if retention.apply(memory) and erase_replaced(memory):
            purge(memory.store, deadline=memory.deadline, finishes=is_small, wait=0)


def run_maintenance(
    memory: MemoryService, progress: Progress | None = None, force: bool = False
) -> bool:
    """Runs maintenance in a server or a command, and returns whether all of it is done.

    It raises `Unavailable` if another process is in the way or the disk refuses writes.
    """
    if not (retention.apply(memory, force) and erase_replaced(memory)):
        return False
    if not is_pending(memory.store):
        return True
    return purge(memory.store, progress, memory.embedder, memory.deadline, wait=0)
