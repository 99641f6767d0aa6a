"""The one maintenance step, which cold hooks, commands and servers all run."""

from __future__ import annotations

from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from lintai.base.locate import LOG
from lintai.memory.forgetting import retention
from lintai.memory.forgetting.purging import PURGE_WAIT, is_pending, purge
from lintai.memory.forgetting.replaced import erase_replaced
from lintai_projections.errors import Unavailable

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService
    from lintai_projections.generations.runner import Progress

# A purge copies two databases and cannot pause meanwhile, and a hook's caller is waiting.
MAX_HOOK_LOG_BYTES = 4_000_000


def step(
    memory: MemoryService,
    progress: Progress | None = None,
    *,
    embeds: bool = True,
    max_purged_bytes: float = inf,
    waits_for_purge: bool = False,
    force_age_limits: bool = False,
) -> bool:
    """Works until `memory.deadline`, and returns whether all maintenance is done.

    It applies the age limits, erases replaced revisions that show a secret, purges unless the log
    is larger than `max_purged_bytes`, and then folds and indexes what is left. Without `embeds` it
    does not load numpy. It raises `Unavailable` if the disk refuses a purge's writes, or if another
    process is in the way. With `waits_for_purge`, it first waits for another process's purge.
    """
    store = memory.store
    if not store.exists():
        return True
    is_clean = retention.apply(memory, force_age_limits) and erase_replaced(memory)
    if is_clean and is_pending(store):
        is_clean = (store.folder / LOG).stat().st_size <= max_purged_bytes and purge(
            store,
            progress,
            memory.embedder if embeds else None,
            memory.deadline,
            PURGE_WAIT if waits_for_purge else 0,
        )
    return memory.flush(progress, vectors=embeds) and is_clean


def maintain_briefly(memory: MemoryService) -> None:
    """Runs maintenance in a hook: only the work that is sure to end before `memory.deadline`."""
    with suppress(Unavailable):  # Another process is doing this work.
        step(memory, embeds=False, max_purged_bytes=MAX_HOOK_LOG_BYTES)
