"""Binds a server to one scope for its whole lifetime."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from lintai.base.errors import LintaiError
from lintai.base.project import Project
from lintai.capture import scopes
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store

# After this long, a call answers from what is folded so far, and its diagnostics report the lag.
FOLD_TIMEOUT_SECONDS = 10.0
DRIFT = (
    "The branch or the scope setting has changed since this server started, and it keeps its "
    "first scope. Tell the user to reconnect it, or to start a new conversation."
)


class Binding:
    """Records the branch at once, and the scope setting at first use (it may need the store)."""

    def __init__(self, project: Project) -> None:
        self._setting = ""
        self._place: scopes.Place | None = None
        with suppress(LintaiError):  # A call whose scope needs the branch reports the error.
            self._place = scopes.place_of(project)

    def scope(self, memory: MemoryService) -> str:
        self._setting = self._setting or memory.settings.scope
        if not scopes.follows_branch(self._setting):
            return scopes.resolve_scope(self._setting, memory.project, memory.store.node)
        self._place = self._place or scopes.place_of(memory.project)
        return self._place.scope(memory.store.node)


class BoundMemory(MemoryService):
    def __init__(self, store: Store, provider: str, env: Mapping[str, str], to: Binding) -> None:
        super().__init__(store, provider, env, FOLD_TIMEOUT_SECONDS)
        self._binding = to

    @cached_property
    def scope(self) -> str:
        return self._binding.scope(self)

    def has_drifted(self) -> bool:
        """Returns whether the scope has changed since the start. Hooks then use the new scope."""
        with suppress(LintaiError):  # The switches work even with settings that cannot be read.
            now = scopes.resolve_scope(self.settings.scope, self.project, self.store.node)
            return now != self._binding.scope(self)
        return False
