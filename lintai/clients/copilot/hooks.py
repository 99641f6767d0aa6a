"""Copilot CLI's hook payloads and answers.

The briefing goes with the first prompt. What SessionStart injects is not written to the
conversation, so a resumed one would lose it; and no hook follows a compaction. SubagentStop can
come before the subagent's answer is written, so that is captured with the turn around it.
"""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lintai.base.hook_protocol import budget_ms
from lintai.clients.conventions import time_of
from lintai.clients.copilot import events, history, wrappers
from lintai.clients.fields import object_of, text_of
from lintai.clients.hook_call import Call, HookPhase

PHASES: dict[str, HookPhase] = {
    "user-prompt-submit": "prompt",
    "post-tool-use": "file-read",
    "stop": "answered",
    "session-end": "end",
}
# Under Claude Code's event names, the client also uses Claude Code's names for its tools.
MATCHERS = {"PostToolUse": "Read|Bash"}
# The client writes its transcript in batches, about 100 ms late. A hook that captures waits for
# that, for this part of its budget at most.
WAIT_SHARE, POLL_SECONDS = 0.25, 0.01
_INFO = "session.info"
_SESSION_ID = re.compile(r"[\w-]{1,128}")


def parse_call(hook: str, payload: Mapping[str, Any], env: Mapping[str, str]) -> Call | None:
    if _is_second_copy(hook, env):
        return None
    moment, agent = PHASES.get(hook, "other"), text_of(payload, "agent_id")
    session, text = text_of(payload, "session_id"), ""
    if agent and agent == session:  # Inside a subagent, which has no transcript of its own.
        session = text_of(payload, "parent_agent_id")
    match moment, payload.get("tool_name"):
        case "prompt", _ if agent:
            moment, text = "subagent-start", text_of(payload, "prompt")
        case "prompt", _:
            text = wrappers.typed_text(text_of(payload, "prompt"))
        case "file-read", "Read":
            text = text_of(object_of(payload, "tool_input"), "path")
        case "file-read", "Bash":
            result = text_of(object_of(payload, "tool_result"), "text_result_for_llm")
            text, exit_code = wrappers.shell_output(result)
            if not exit_code:
                return None
            moment = "command-failed"
        case "answered" | "end", _ if agent:
            return None
    transcript = _transcript(payload, session, env)
    if moment in ("answered", "end"):
        _wait_until_written(transcript, time_of(payload), budget_ms(dict(env)) / 1000 * WAIT_SHARE)
    may_brief = text and not agent
    opens, compacted_at = _course(transcript) if may_brief else (False, 0)
    return Call(
        hook,
        moment,
        session=session,
        folder=text_of(payload, "cwd"),
        transcript=transcript,
        text=text,
        agent=agent,
        opens=opens and moment == "prompt",
        compacted_at=compacted_at,
    )


def injecting(_hook: str, text: str) -> Mapping[str, Any]:
    return {"additionalContext": text}


def _is_second_copy(hook: str, env: Mapping[str, str]) -> bool:
    """The client runs both the user's entry and the project's. Then the user's does the work."""
    users, folder = history.home(env) / history.HOOKS, env.get("COPILOT_HOOK_DIR")
    with suppress(OSError):
        if folder and not users.parent.samefile(folder):
            return f" copilot {hook} ".encode() in users.read_bytes()
    return False


def _transcript(payload: Mapping[str, Any], session: str, env: Mapping[str, str]) -> str:
    """Only the payloads at the end of a turn name it."""
    if (named := text_of(payload, "transcript_path")) or not _SESSION_ID.fullmatch(session):
        return named
    return str(history.sessions_folder(env) / session / history.TRANSCRIPT)


def _wait_until_written(transcript: str, called_at: int, seconds: float) -> None:
    """The client logs the call of a hook, so with that row all earlier ones are there."""
    give_up = time.monotonic() + seconds
    with suppress(OSError, ValueError):
        while called_at and os.path.isfile(transcript) and time.monotonic() < give_up:
            with open(transcript, "rb") as file:
                calls = events.rows_before(file, os.fstat(file.fileno()).st_size, "hook.start")
                if time_of(next(calls, {})) >= called_at:
                    return
            time.sleep(POLL_SECONDS)


def _course(transcript: str) -> tuple[bool, int]:
    """Since the last prompt: whether the conversation was opened, and when it lost its context."""
    opens, rewound_at = False, 0
    with suppress(OSError, ValueError):
        if os.path.isfile(transcript):
            with open(transcript, "rb") as file:
                types = (*events.PLACES, events.MESSAGE, events.COMPACTION, _INFO)
                for row in events.rows_before(file, os.fstat(file.fileno()).st_size, *types):
                    kind, data = row.get("type"), object_of(row, "data")
                    if events.begins_turn(row):
                        return opens, 0
                    if kind == events.COMPACTION and data.get("success") and "agentId" not in row:
                        return False, time_of(row)
                    if data.get("infoType") == "rewind":
                        rewound_at = rewound_at or time_of(row)
                    opens = opens or kind in events.PLACES
    # A rewind to before the first prompt has taken the briefing with it.
    return True, rewound_at
