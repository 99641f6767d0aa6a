"""What a hook shows the user, and not the model: what it recalled, new rules, and failures."""

import time
from contextlib import suppress
from pathlib import Path

from lintai.clients.hook_call import Call
from lintai.hooks.recalling import Injection
from lintai.memory.rules import announcing
from lintai.memory.service import MemoryService
from lintai.store import error_log
from lintai.store.project_store import Store
from lintai_events.event import digest

# The phases at which every client shows a message. At others it may be dropped.
_SHOWN_PHASES = ("start", "resume", "prompt", "answered")
_FAILED = "failed-"


def of_failure(store: Store, call: Call, fault: str) -> str | None:
    """Returns a warning at a conversation's second failure, and otherwise nothing.

    Failures are counted in empty files outside the store, because the store may be what fails.
    """
    if call.phase not in _SHOWN_PHASES:
        return None
    with suppress(OSError):
        name = error_log.outside(store.folder, f"{_FAILED}{digest(call.session)}")
        name.parent.mkdir(mode=0o700, exist_ok=True)
        for count in (1, 2):
            with suppress(FileExistsError):
                Path(f"{name}-{count}").touch(0o600, exist_ok=False)
                _remove_old(name.parent)
                return f"lintai: Memory is not working. {fault}" if count == 2 else None
    return None


def of_answer(memory: MemoryService, call: Call, injection: Injection) -> str | None:
    """One line: what was injected, and then any news about the rules."""
    if not memory.adapter.notice_field:
        return None
    items, rules, parts = injection.items, injection.rules, []
    if (items or rules.count) and memory.settings.show_recalls:
        from lintai.recall.injection.headline import headline

        for_whom = " for a subagent" if call.agent else ""
        parts.append(f"recalled{for_whom} {headline(items, rules.count)}")
    elif injection.listing and memory.settings.show_recalls:
        parts.append("listed what this conversation was told")
    if call.phase in _SHOWN_PHASES:
        news = " ".join(filter(None, (announcing.new_rules(memory), rules.warning)))
        parts += [news] if news else []
    return f"lintai: {'. '.join(parts)}" if parts else None


def _remove_old(folder: Path) -> None:
    for path in folder.glob(f"*{_FAILED}*"):
        with suppress(FileNotFoundError):
            if abs(time.time() - path.stat().st_mtime) > error_log.RECENT_SECONDS:
                path.unlink()
