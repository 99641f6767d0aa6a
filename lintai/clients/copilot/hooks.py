"""Parses Copilot CLI's hook payloads, and builds its answers.

The briefing is injected with the first prompt. SessionStart is not used, because what it injects is
not saved in the conversation, so a resumed conversation would lose it. No hook follows a
compaction. SubagentStop can fire before the subagent's answer is written, so that answer is
captured with the enclosing turn.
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
# The client writes its transcript in batches, about 100 ms late. A hook that captures waits for the
# write, for at most this share of its time budget.
WAIT_SHARE, POLL_SECONDS = 0.25, 0.01
_INFO = "session.info"
_SESSION_ID = re.compile(r"[\w-]{1,128}")


def parse_call(hook: str, payload: Mapping[str, Any], env: Mapping[str, str]) -> Call | None:
    if _is_second_copy(hook, env):
        return None
    phase, agent = PHASES.get(hook, "other"), text_of(payload, "agent_id")
    session, text = text_of(payload, "session_id"), ""
    if agent and agent == session:  # Inside a subagent, which has no transcript of its own.
        session = text_of(payload, "parent_agent_id")
    match phase, payload.get("tool_name"):
        case "prompt", _ if agent:
            phase, text = "subagent-start", text_of(payload, "prompt")
        case "prompt", _:
            text = wrappers.typed_text(text_of(payload, "prompt"))
        case "file-read", "Read":
            text = text_of(object_of(payload, "tool_input"), "path")
        case "file-read", "Bash":
            result = text_of(object_of(payload, "tool_result"), "text_result_for_llm")
            text, exit_code = wrappers.shell_output(result)
            if not exit_code:
                return None
            phase = "command-failed"
        case "answered" | "end", _ if agent:
            return None
    transcript = _transcript(payload, session, env)
    if phase in ("answered", "end"):
        _wait_until_written(transcript, time_of(payload), budget_ms(dict(env)) / 1000 * WAIT_SHARE)
    may_brief = text and not agent
    opens, compacted_at = _briefing_state(transcript) if may_brief else (False, 0)
    return Call(
        hook,
        phase,
        session=session,
        folder=text_of(payload, "cwd"),
        transcript=transcript,
        text=text,
        agent=agent,
        needs_briefing=opens and phase == "prompt",
        compacted_at=compacted_at,
    )


def injecting(_hook: str, text: str) -> Mapping[str, Any]:
    return {"additionalContext": text}


def _is_second_copy(hook: str, env: Mapping[str, str]) -> bool:
    """Whether this is the project's copy of a hook that the user's settings also have.

    The client runs both, and only the user's copy does the work.
    """
    users, folder = history.home(env) / history.HOOKS, env.get("COPILOT_HOOK_DIR")
    with suppress(OSError):
        if folder and not users.parent.samefile(folder):
            return f" copilot {hook} ".encode() in users.read_bytes()
    return False


def _transcript(payload: Mapping[str, Any], session: str, env: Mapping[str, str]) -> str:
    """Returns the transcript's path. Only the payloads at the end of a turn include it."""
    if (named := text_of(payload, "transcript_path")) or not _SESSION_ID.fullmatch(session):
        return named
    return str(history.sessions_folder(env) / session / history.TRANSCRIPT)


def _wait_until_written(transcript: str, called_at: int, seconds: float) -> None:
    """Waits for the row that logs this hook call. By then, all earlier rows are written too."""
    deadline = time.monotonic() + seconds
    with suppress(OSError, ValueError):
        while called_at and os.path.isfile(transcript) and time.monotonic() < deadline:
            with open(transcript, "rb") as file:
                calls = events.rows_before(file, os.fstat(file.fileno()).st_size, "hook.start")
                if time_of(next(calls, {})) >= called_at:
                    return
            time.sleep(POLL_SECONDS)


def _briefing_state(transcript: str) -> tuple[bool, int]:
    """Returns whether the conversation was opened since the last prompt, and when it lost its
    context since then, or 0."""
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
    # A rewind to before the first prompt also removes the briefing.
    return True, rewound_at
