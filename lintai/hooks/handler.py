"""One hook call, from its payload to its answer. It never raises, and always answers."""

import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from lintai import faults
from lintai.agents import adapter_for
from lintai.agents.adapter import Adapter, Call
from lintai.capture.drafts import session_name
from lintai.capture.redact import Redactor
from lintai.capture.text import printable
from lintai.errors import LintaiError, with_remedy
from lintai.forgetting.upkeep import keep_up
from lintai.hooks import notices
from lintai.hooks.moments import HookRun
from lintai.memory import MemoryService
from lintai.project import Project, find_project
from lintai.relay import FAULT, NEW_LINE, NOTHING, RESERVE_MS, Request, budget_ms
from lintai.store import Store
from lintai_events.log import LogBusy, LogError
from lintai_projections.errors import Unavailable, is_disk_trouble

if TYPE_CHECKING:
    from lintai_events.shared import SharedLog

# The part of the budget that folding and reading transcripts may take; the rest is for answering.
WORK_SHARE = 0.4
# After the answer, a cold hook's caller is still waiting.
UPKEEP_SECONDS = 0.15
COPY_SECONDS = 0.05  # Of those.
# A cold hook has no server to keep a shared log's copy fresh, and spends this part of what is left.
NETWORK_SHARE = 0.4
_FETCHING = ("start", "resume", "prompt")
# The moments that capture turns. What the others write can wait for the next of these.
_COPYING = ("answered", "subagent-answered", "compacting", "end")
# Errors whose message is ours, is meant for the user, and quotes no conversation.
USER_ERRORS = (LintaiError, LogError, Unavailable)
_HOOK_NAME = re.compile(r"[a-z][a-z-]{0,39}")


class NotOurs(Exception):
    """The call is for another project than the one that this process serves."""


def handle(
    request: Request,
    store_of: Callable[[Project], Store],
    send: Callable[[bytes], object],
    is_cold: bool = False,
) -> str:
    """Sends exactly one answer, unless it raises `NotOurs`. Returns any fault after that."""
    provider, hook, named, cwd, env, _, deadline = request
    store, call, answered = None, None, False
    try:
        call, replay = _parse(request), env.get("LINT_AI_REPLAY")
        # A replay brings its own hooks, which name its checkout.
        if call is None or (replay and named != replay):
            send(NOTHING)
            return ""
        folder = named or (call.folder if os.path.isdir(call.folder) else "")
        store = store_of(find_project(os.path.join(cwd, folder)))
        store.use(env)
        patience = (deadline - time.monotonic()) * WORK_SHARE
        memory = MemoryService(store, provider, env, patience)
        if not store.exists():
            if not named and not memory.has_consent():
                answered = True
                send(NOTHING)
                return ""
            store.create()
        if is_cold and store.storage and call.moment in _FETCHING and memory.switches().memory:
            _exchange(store, deadline)
            memory.until = time.monotonic() + (deadline - time.monotonic()) * WORK_SHARE
        started = min(deadline - (budget_ms(env) - RESERVE_MS) / 1000, time.monotonic())
        run = HookRun(memory, call, deadline, bool(replay), started)
        text = run.answer()
        notice = None if replay else notices.of_answer(memory, call, run)
        if call.moment == "end" and not is_cold:
            # The client ends this server once it has the answer, and the views would stay behind.
            memory.until = min(time.monotonic() + UPKEEP_SECONDS, deadline)
            memory.settle()
        answered = True
        # If the relay has given up this raises, and nothing counts as shown.
        _answer(send, memory.adapter, hook, text, notice)
        run.record()
        if call.moment in ("start", "answered") and memory.switches().memory:
            memory.note_use()
        if is_cold and (shared := store.shared) and shared.ledger.count_unsent():
            _exchange(store, deadline)
        memory.until = min(time.monotonic() + UPKEEP_SECONDS, deadline)
        copy = store.copy if call.moment in _COPYING else None
        with copy.following(COPY_SECONDS) if copy else nullcontext():
            is_settled = memory.settle()
        if is_settled:
            keep_up(memory)
    except NotOurs:
        raise
    except Exception as error:
        if answered and isinstance(error, ConnectionError):
            return ""
        with suppress(Exception):
            store = store or store_of(find_project(os.path.join(cwd, named)))
        fault = report_fault(store, hook if _HOOK_NAME.fullmatch(hook) else "hook", error)
        if answered:
            return fault
        reason = FAULT + fault.encode(errors="replace")
        if store and call and not isinstance(error, LogBusy | Unavailable):  # Those pass.
            notice = notices.of_failure(store, call, fault)
            _answer(lambda answer: send(answer + reason), adapter_for(provider), hook, "", notice)
        else:
            send(NOTHING + reason)
    return ""


def _answer(
    send: Callable[[bytes], object], adapter: Adapter, hook: str, text: str, notice: str | None
) -> None:
    answer = dict(adapter.injecting(hook, text)) if text else {}
    if notice and adapter.notice_line:
        line = {**adapter.notice_line, adapter.notice_field: printable(notice)}
        send(json.dumps(line).encode() + NEW_LINE + json.dumps(answer).encode())
    elif notice and adapter.notice_field:
        send(json.dumps(answer | {adapter.notice_field: printable(notice)}).encode())
    else:
        send(json.dumps(answer).encode())


def report_fault(store: Store | None, where: str, error: Exception) -> str:
    """Of an unforeseen error, whose message might quote a prompt, only the kind is kept."""
    message = str(error)
    if is_disk_trouble(error):
        message = (
            f"The store cannot be written ({error}). Check its permissions and the free space."
        )
    elif isinstance(error, OSError):
        message = with_remedy(error)
    elif not isinstance(error, USER_ERRORS):
        frame = error.__traceback__
        while frame and frame.tb_next:
            frame = frame.tb_next
        place = frame and f"{Path(frame.tb_frame.f_code.co_filename).name}:{frame.tb_lineno}"
        message = f"{type(error).__name__} {getattr(error, 'sqlite_errorname', '')} at {place}"
    message = " ".join(Redactor(by_look=False)(message, faults.MAX_MESSAGE_CHARS).split())
    with suppress(Exception):
        if store:
            store.check_trust()
            faults.record(store.folder, where, message)
    return message


@contextmanager
def reporting_trouble(store: Store, shared: "SharedLog") -> Iterator[None]:
    """One fault when a shared log's database goes away, and not one for each attempt."""
    before = shared.ledger.trouble().message
    yield
    if not before and (message := shared.ledger.trouble().message):
        report_fault(store, "storage", LogError(message))


def _exchange(store: Store, deadline: float) -> None:
    if shared := store.shared:
        with reporting_trouble(store, shared):
            shared.try_sync(time.monotonic() + (deadline - time.monotonic()) * NETWORK_SHARE)


def _parse(request: Request) -> Call | None:
    provider, hook, _, _, env, raw, _ = request
    adapter = adapter_for(provider)
    if not _HOOK_NAME.fullmatch(hook):
        raise LintaiError("Write the hook's event in kebab-case, such as user-prompt-submit.")
    try:
        payload = json.loads(raw.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise LintaiError("The hook's input is not a JSON object of at most 32 MB.")
    if (call := adapter.parse_call(hook, payload, env)) is None:
        return None
    return replace(
        call,
        session=session_name(call.session),
        agent=session_name(call.agent),
        transcript=printable(call.transcript),
    )
