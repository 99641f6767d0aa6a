"""The one maintenance step, which cold hooks, commands and servers all run."""

from __future__ import annotations

from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from lintai.base.locate import LOG
from lintai_projections.errors import Unavailable

if TYPE_CHECKING:
    from lintai.memory.service import MemoryService
    from lintai_projections.runtime.runner import Progress

# A purge's last step takes about 20 ms a megabyte, and a hook's caller is waiting.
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

    It folds and indexes new events, applies the age limits, erases replaced revisions that show a
    secret, and purges, unless the log is larger than `max_purged_bytes`. Without `embeds` it does
    not load numpy. It raises `Unavailable` if the disk refuses writes, or if another process is in
    the way. With `waits_for_purge`, it first waits for another process's purge.
    """
    # A hook that only recalls need not load these.
    from lintai.memory.forgetting import purging, replaced, retention

    store = memory.store
    if not store.exists():
        return True
    if not memory.flush(progress, vectors=embeds):
        return False
    if not (retention.apply(memory, force_age_limits) and replaced.erase_replaced(memory)):
        return False
    if not purging.is_pending(store):
        return True
    if (store.folder / LOG).stat().st_size > max_purged_bytes:
        return False
    embedder = memory.embedder if embeds else None
    wait = purging.PURGE_WAIT if waits_for_purge else 0
    return purging.purge(store, progress, embedder, memory.deadline, wait=wait)


def maintain_briefly(memory: MemoryService) -> None:
    """Runs maintenance in a hook: only the work that is sure to end before `memory.deadline`."""
    with suppress(Unavailable):  # Another process is doing this work.
        step(memory, embeds=False, max_purged_bytes=MAX_HOOK_LOG_BYTES)
