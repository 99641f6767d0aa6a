"""Opens the memory that a command works on."""

import os
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.project import find_project
from lintai.cli.options import HERE
from lintai.clients import DEFAULT_PROVIDER, PROVIDERS
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store


def open_memory(provider: str, folder: Path = HERE) -> MemoryService:
    memory = find_memory(provider, folder)
    store = memory.store.folder
    if store.is_dir() and not os.access(store, os.X_OK):  # The store would otherwise look empty.
        raise LintaiError(f"No permission to open {store}. `lintai doctor` says how to fix that.")
    return memory


def find_memory(provider: str, folder: Path = HERE) -> MemoryService:
    """Like `open_memory`, but accepts an inaccessible store, which `doctor` must report on."""
    if str(folder) in PROVIDERS and not folder.is_dir():
        raise LintaiError(f"{folder} is not a folder. For the client, write --provider {folder}.")
    return MemoryService(Store(find_project(folder)), provider, os.environ)


def open_index(index: Path | None, create: bool = False) -> MemoryService:
    """Opens the multi-user store that `--index` names, or else the current project's memory."""
    if index is None:
        return open_memory(DEFAULT_PROVIDER)
    from lintai.tenants.tenant_store import open_store

    return MemoryService(open_store(index, create), DEFAULT_PROVIDER, os.environ)
