"""The maintenance that commands run before their own work, with a progress bar."""

from lintai.cli.opening import open_memory
from lintai.cli.output import progress_bar, warn
from lintai.memory import maintenance
from lintai.memory.forgetting import is_pending
from lintai.memory.forgetting.replaced import erase_replaced
from lintai.memory.forgetting.retention import is_due
from lintai.memory.service import MemoryService
from lintai_projections.errors import Unavailable


def run_maintenance(memory: MemoryService, force: bool = False) -> None:
    """Applies the age limits, and finishes a purge that was interrupted."""
    memory.store.follow_views()
    if not memory.store.exists():
        return
    erase_replaced(memory)
    if not (is_pending(memory.store) or is_due(memory, force)):
        return
    try:
        with progress_bar("Cleaning up") as advance:
            maintenance.step(memory, advance, force_age_limits=force)
    except Unavailable as error:
        warn(f"Forgotten text is not yet cleaned out of the store's files: {error}")


def open_and_maintain(provider: str) -> MemoryService:
    memory = open_memory(provider)
    run_maintenance(memory)
    return memory
