"""Handles one hook call in five steps: parse, consent, capture, recall, answer.

It always answers, even after an error. The MCP server and the cold hook both call `handle`.

Imports are most of a cold hook's time. So in this package, code that most calls do not need is
imported by the function that uses it. tests/hooks/test_imports.py lists what must stay unloaded.
"""

import json
import os
import re
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress

from msgspec.structs import replace

from lintai.base.errors import LintaiError
from lintai.base.hook_protocol import FAULT, NEW_LINE, NOTHING, RESERVE_MS, Request, budget_ms
from lintai.base.project import Project, find_project
from lintai.base.settings import OFF
from lintai.base.text import printable
from lintai.clients import adapter_for
from lintai.clients.adapter import Adapter
from lintai.clients.hook_call import Call
from lintai.hooks import notices
from lintai.hooks.capturing import ENDING_PHASES, capture
from lintai.hooks.own_events import own_events
from lintai.hooks.recalling import recall
from lintai.hooks.running_hook import RunningHook
from lintai.memory.service import MemoryService
from lintai.store.project_store import Store
from lintai_events.event import session_name
from lintai_events.log import LogBusy
from lintai_projections.errors import Unavailable

# The part of the time limit that folding and reading transcripts may take. The rest is for
# answering.
WORK_SHARE = 0.4
# Maintenance after the answer is short, because a cold hook's client is still waiting.
MAINTENANCE_SECONDS = 0.15
COPY_SECONDS = 0.05  # The part of that time for updating the log's copy.
# A cold hook has no server to sync a shared log, so it spends this part of its remaining time.
NETWORK_SHARE = 0.4
_FETCHING_PHASES = ("start", "resume", "prompt")
_HOOK_NAME = re.compile(r"[a-z][a-z-]{0,39}")


class NotOurs(Exception):
    """The call is for another project than the one that this process serves."""


def handle(
    request: Request,
    open_store: Callable[[Project], Store],
    send: Callable[[bytes], object],
    is_cold: bool = False,
) -> str:
    """Sends exactly one answer, unless it raises `NotOurs`.

    If an error happens after the answer was sent, it returns that error's message.
    """
    handler = _Handler(request, open_store, send, is_cold)
    try:
        handler.run()
    except NotOurs:
        raise
    except Exception as error:
        return handler.fail(error)
    return ""


class _Handler:
    def __init__(
        self,
        request: Request,
        open_store: Callable[[Project], Store],
        send: Callable[[bytes], object],
        is_cold: bool,
    ) -> None:
        self._provider, self._name, self._project, self._cwd, *_ = request
        self._env, self._payload, self._deadline = request[4:]
        self._open_store, self._send, self._is_cold = open_store, send, is_cold
        # `fail` needs to know how far `run` came.
        self._call: Call | None = None
        self._store: Store | None = None
        self._has_answered = False

    def run(self) -> None:
        # 1. Parse the client's payload.
        call = self._call = self._parse()

        # 2. Do nothing unless the user has asked for memory in this project.
        if call is None or (memory := self._memory_with_consent(call)) is None:
            self._answer(NOTHING)
            return
        hook = self._start(call, memory)

        # 3. Capture the turns that the transcript has gained.
        captured = capture(hook)

        # 4. Recall what the agent should be told.
        injection = recall(hook)

        # 5. Answer. A captured turn is stored first, so an answer means that it is safe. An
        # injection is logged afterwards, so it does not count as shown if sending it fails.
        ends_a_turn = call.phase in ENDING_PHASES
        if ends_a_turn:
            hook.append([*captured, *own_events(hook, injection)])
        notice = None if hook.in_replay else notices.of_answer(memory, call, injection)
        if call.phase == "end" and not self._is_cold:
            # The client stops this server once it has the answer, so write the file views now.
            memory.deadline = self._maintenance_deadline()
            memory.flush()
        self._answer(_encode(memory.adapter, self._name, injection.text(), notice))
        if not ends_a_turn:
            hook.append([*captured, *own_events(hook, injection)])

        self._maintain(hook)

    def fail(self, error: Exception) -> str:
        if self._has_answered and isinstance(error, ConnectionError):
            return ""  # The installed hook has stopped waiting, and has logged that itself.
        from lintai.memory.error_reporting import report_error

        store, call = self._store, self._call
        with suppress(Exception):
            store = store or self._open_store(find_project(os.path.join(self._cwd, self._project)))
        fault = report_error(
            store, self._name if _HOOK_NAME.fullmatch(self._name) else "hook", error
        )
        if self._has_answered:
            return fault
        answer = NOTHING
        if store and call and not isinstance(error, LogBusy | Unavailable):  # These do not last.
            notice = notices.of_failure(store, call, fault)
            answer = _encode(adapter_for(self._provider), self._name, "", notice)
        self._send(answer + FAULT + fault.encode(errors="replace"))
        return ""

    def _parse(self) -> Call | None:
        """None for a call that is not meant for this hook."""
        adapter = adapter_for(self._provider)
        if not _HOOK_NAME.fullmatch(self._name):
            raise LintaiError("Write the hook's event in kebab-case, such as user-prompt-submit.")
        try:
            payload = json.loads(self._payload.decode("utf-8-sig", errors="replace"))
        except (ValueError, RecursionError):
            payload = None
        if not isinstance(payload, dict):
            raise LintaiError("The hook's input is not a JSON object of at most 32 MB.")
        call = adapter.parse_call(self._name, payload, self._env)
        # A replay installs its own hooks, which name its checkout. The user's hooks stand aside.
        replay = self._env.get("LINT_AI_REPLAY")
        if call is None or (replay and self._project != replay):
            return None
        return replace(
            call,
            session=session_name(call.session),
            agent=session_name(call.agent),
            transcript=printable(call.transcript),
        )

    def _memory_with_consent(self, call: Call) -> MemoryService | None:
        """A hook whose command names a project was installed for it, which counts as consent."""
        folder = self._project or (call.folder if os.path.isdir(call.folder) else "")
        store = self._store = self._open_store(find_project(os.path.join(self._cwd, folder)))
        store.use(self._env)
        memory = MemoryService(store, self._provider, self._env, self._time_left() * WORK_SHARE)
        if not store.exists():
            if not self._project and not memory.has_consent():
                return None
            store.create()
        return memory

    def _start(self, call: Call, memory: MemoryService) -> RunningHook:
        """Before a cold hook recalls, it fetches what teammates have added to a shared log."""
        may_fetch = self._is_cold and call.phase in _FETCHING_PHASES
        if may_fetch and memory.store.storage and memory.switches().memory:
            self._sync_shared_log(memory.store)
            memory.deadline = time.monotonic() + self._time_left() * WORK_SHARE
        started = self._deadline - (budget_ms(self._env) - RESERVE_MS) / 1000
        return RunningHook(
            call=call,
            memory=memory,
            switches=memory.switches(),
            started=min(started, time.monotonic()),
            deadline=self._deadline,
            in_replay=bool(self._env.get("LINT_AI_REPLAY")),
        )

    def _answer(self, answer: bytes) -> None:
        """Raises `ConnectionError` if the installed hook has stopped waiting."""
        self._has_answered = True
        self._send(answer)

    def _maintain(self, hook: RunningHook) -> None:
        """Folds the new events into the projections, and does other work that could wait."""
        call, memory, store = hook.call, hook.memory, hook.memory.store
        if call.phase in ("start", "answered") and hook.switches.memory:
            memory.note_use()
        if self._is_cold and (shared := store.shared) and shared.outbox.count_unsent():
            self._sync_shared_log(store)
        memory.deadline = self._maintenance_deadline()
        # Only captured turns are worth updating the log's copy for. Other events go with them.
        copy = store.copy if call.phase in ENDING_PHASES else None
        with copy.following(COPY_SECONDS) if copy else nullcontext():
            is_up_to_date = memory.flush()
        # After a warm hook, the server does the rest.
        if is_up_to_date and self._is_cold and not _can_leave_cleanup(hook):
            from lintai.memory.maintenance import maintain_briefly

            maintain_briefly(memory)

    def _sync_shared_log(self, store: Store) -> None:
        from lintai.memory.error_reporting import reporting_outage

        if shared := store.shared:
            with reporting_outage(store, shared):
                shared.try_sync(time.monotonic() + self._time_left() * NETWORK_SHARE)

    def _time_left(self) -> float:
        return self._deadline - time.monotonic()

    def _maintenance_deadline(self) -> float:
        return min(time.monotonic() + MAINTENANCE_SECONDS, self._deadline)


def _can_leave_cleanup(hook: RunningHook) -> bool:
    """Whether cleanup can wait for the end of the turn. A memory past its age limit cannot."""
    settings = hook.memory.settings
    has_age_limit = {settings.retention, settings.recording_retention} != {OFF}
    return not (hook.call.phase in ENDING_PHASES or has_age_limit)


def _encode(adapter: Adapter, hook: str, text: str, notice: str | None) -> bytes:
    """The answer in the client's format: `text` for the model, and `notice` for the user."""
    answer = dict(adapter.injecting(hook, text)) if text else {}
    if notice and adapter.notice_line:
        line = {**adapter.notice_line, adapter.notice_field: printable(notice)}
        return json.dumps(line).encode() + NEW_LINE + json.dumps(answer).encode()
    if notice and adapter.notice_field:
        answer[adapter.notice_field] = printable(notice)
    return json.dumps(answer).encode()
