"""The scope that a server keeps from its start to its end."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from lintai.base.errors import LintaiError
from lintai.base.project import Project
from lintai.capture import scopes
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store

# A call answers from what is folded by then, and its diagnostics give the lag.
PATIENCE_SECONDS = 10.0
DRIFT = (
    "The branch or the scope setting has changed since this server started, and it keeps its "
    "first scope. Tell the user to reconnect it, or to start a new conversation."
)


class Binding:
    """Notes the branch at once. The setting may need the store, and is noted at its first use."""

    def __init__(self, project: Project) -> None:
        self._setting = ""
        self._place: scopes.Place | None = None
        with suppress(LintaiError):  # A call will say so, if its scope needs the branch.
            self._place = scopes.place_of(project)

    def scope(self, memory: MemoryService) -> str:
        self._setting = self._setting or memory.settings.scope
        if not scopes.follows_branch(self._setting):
            return scopes.resolve_scope(self._setting, memory.project, memory.store.node)
        self._place = self._place or scopes.place_of(memory.project)
        return self._place.scope(memory.store.node)


class BoundMemory(MemoryService):
    def __init__(self, store: Store, provider: str, env: Mapping[str, str], to: Binding) -> None:
        super().__init__(store, provider, env, PATIENCE_SECONDS)
        self._binding = to

    @cached_property
    def scope(self) -> str:
        return self._binding.scope(self)

    def has_drifted(self) -> bool:
        """Whether a server that started now would have another scope, as the hooks then do."""
        with suppress(LintaiError):  # The switches work even with settings that cannot be read.
            now = scopes.resolve_scope(self.settings.scope, self.project, self.store.node)
            return now != self._binding.scope(self)
        return False
