"""The store that the MCP server keeps open for hooks, and its short maintenance between them.

`lintai/servers/mcp/hook_listener.py` owns the socket, and calls this from one thread at a time.
"""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from lintai.base.errors import LintaiError
from lintai.base.hook_protocol import ANSWER, DECLINED, Request
from lintai.base.locate import LOG
from lintai.base.project import Project, Tracker
from lintai.hooks.handler import NotOurs, handle
from lintai.memory import forgetting, maintenance
from lintai.memory.error_reporting import report_error
from lintai.memory.service import MemoryService
from lintai.store.log_copy import FAILURES
from lintai.store.project_store import Store
from lintai.store.storage import find_storage
from lintai_events.bodies import BODY_TYPES
from lintai_projections.errors import Unavailable, is_damage

# A hook that arrives during maintenance waits for about this long.
SLICE_SECONDS = 0.03
# With more unfolded events than this, slices would take too long, and a worker does the fold.
MAX_LAG = 500
_COPIED_AT_ONCE = BODY_TYPES.keys() - {"HookRan", "LinesInjected", "TextInjected", "TranscriptRead"}


class Left(Enum):
    """How much maintenance is left after a slice."""

    NOTHING = auto()
    SOME = auto()
    MUCH = auto()
    PURGE = auto()


class WarmStore:
    def __init__(
        self,
        tracker: Tracker,
        provider: str,
        env: Mapping[str, str],
        replicate: Callable[[Project, Mapping[str, str]], None],
    ) -> None:
        """`replicate` asks for a sync with the shared log, and does not wait for it."""
        self.store = Store(tracker.current(), env, online=False)
        self.log_path: Path | None = None  # It is set once the log has been opened, and is trusted.
        self._tracker = tracker
        self._provider = provider
        self._env = env
        self._replicate = replicate
        self._has_replicated = self._has_warned = False
        self._copied: object = None
        with suppress(LintaiError):
            if find_storage(self.store.project, "", env, of_users=False):
                replicate(self.store.project, env)

    def answer(self, request: Request, send: Callable[[bytes], object]) -> None:
        try:
            handle(request, self._store_for, lambda text: send(ANSWER + text + b"\n"))
        except NotOurs:
            send(DECLINED + b"\n")
            return
        try:
            self._replicate_after_hook(request[4])
        except Exception as error:
            report_error(self.store, "storage", error)

    def maintain(self, warms_up: bool) -> Left:
        """Runs one slice. Only with `warms_up` does it load numpy, and compute vectors."""
        store = self._current_store()
        try:
            if not store.exists():
                return Left.NOTHING
            if not self._back_up():
                return Left.SOME
            self.log_path = store.folder / LOG
            memory = MemoryService(store, self._provider, self._env, SLICE_SECONDS)
            if maintenance.step(memory, embeds=warms_up, max_purged_bytes=0):
                if warms_up:
                    memory.warm_up()
                return Left.NOTHING
            if forgetting.is_pending(store):
                return Left.PURGE
            return Left.MUCH if store.projections.lag() > MAX_LAG else Left.SOME
        except Unavailable:
            return Left.SOME
        except Exception as error:
            if is_damage(error):  # It came during a repair, so the next slice repairs it again.
                return Left.SOME
            report_error(store, "upkeep", error)
            return Left.NOTHING

    def _replicate_after_hook(self, env: Mapping[str, str]) -> None:
        """Sends a hook's events to the shared log. The hook's setting wins over this server's."""
        of_hook, of_server = self.store.storage_for(env), self.store.storage_for(self._env)
        if of_hook != of_server and not self._has_warned:
            self._has_warned = True
            hooks, server = (storage or "the embedded log" for storage in (of_hook, of_server))
            warning = LintaiError(
                f"Hooks use {hooks}, but the MCP server uses {server}. "
                "Set it with `lintai config storage`, and not by LINT_AI_STORAGE."
            )
            report_error(self.store, "storage", warning)
        if of_hook or of_server or self._has_replicated:
            self._has_replicated = True
            self._replicate(self.store.project, env if of_hook else self._env)

    def _current_store(self) -> Store:
        if (current := self._tracker.current()).store != self.store.folder:
            self.store.close()
            self.store, self.log_path = Store(current, self._env, online=False), None
        return self.store

    def _store_for(self, project: Project) -> Store:
        store = self._current_store()
        if project.root != store.project.root:
            raise NotOurs
        store.project = project  # The hook may come from another worktree.
        return store

    def _back_up(self) -> bool:
        """Adds new events to the log's copy. Returns False if it ran out of time."""
        store, log = self.store, self.store.local_log
        state = log.project, log.last(_COPIED_AT_ONCE)
        if state != self._copied and (copy := store.copy):
            store.note_choices()
            with suppress(*FAILURES):  # Retrying at once would not help. `status` names the cause.
                if not copy.follow(log, time.monotonic() + SLICE_SECONDS, SLICE_SECONDS):
                    return False
                self._copied = state
        return True
