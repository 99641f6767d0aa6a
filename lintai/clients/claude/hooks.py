"""Parses Claude Code's hook payloads."""

import os
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from lintai.base.locate import locate
from lintai.capture.turns.own_commands import command_in
from lintai.clients.claude.wrappers import typed_text
from lintai.clients.conventions import kind_of_start
from lintai.clients.fields import object_of, text_of
from lintai.clients.hook_call import Call, HookPhase

PHASES: dict[str, HookPhase] = {
    "session-start": "start",
    "user-prompt-submit": "prompt",
    "user-prompt-expansion": "prompt",
    "subagent-start": "subagent-start",
    "subagent-stop": "subagent-answered",
    "post-tool-use": "file-read",
    "post-tool-use-failure": "command-failed",
    "pre-compact": "compacting",
    "stop": "answered",
    "session-end": "end",
}
# Each hook call starts a process, so tool hooks are limited to these tools.
MATCHERS = {"PostToolUse": "Read", "PostToolUseFailure": "Bash"}
# Fields that Claude Code never sends: Cursor's, and those of clients that write camel case.
_FOREIGN_FIELDS = ("cursor_version", "workspace_roots", "sessionId", "hookEventName")


def parse_call(hook: str, payload: Mapping[str, Any], env: Mapping[str, str]) -> Call | None:
    if _is_another_clients(payload):
        return None
    phase = PHASES.get(hook, "other")
    transcript, text = text_of(payload, "transcript_path"), ""
    turn_id = text_of(payload, "prompt_id")
    match phase:
        case "start":
            phase = kind_of_start(payload)
        case "prompt":
            text = typed_text(text_of(payload, "prompt"))
            if hook == "user-prompt-expansion" and command_in(text):
                phase = "other"  # UserPromptSubmit fires too, and one answer is enough.
        case "file-read" if payload.get("tool_name") == "Read":
            text = text_of(object_of(payload, "tool_input"), "file_path")
        case "command-failed" if payload.get("tool_name") == "Bash":
            text = "" if payload.get("is_interrupt") else text_of(payload, "error")
        case "answered":
            text = text_of(payload, "last_assistant_message")
        case "subagent-answered" if _is_subagent(payload):
            transcript = text_of(payload, "agent_transcript_path")
            text, turn_id = text_of(payload, "last_assistant_message"), text_of(payload, "agent_id")
        case "subagent-answered":
            phase = "other"
    return Call(
        hook,
        phase,
        session=text_of(payload, "session_id"),
        folder=_folder(payload, env),
        transcript=transcript,
        turn_id=turn_id,
        text=text,
        agent=text_of(payload, "agent_id"),
        agent_kind=text_of(payload, "agent_type"),
    )


def _is_another_clients(payload: Mapping[str, Any]) -> bool:
    """Whether the payload comes from another client that runs Claude Code's hooks.

    Such a client may ignore the hook's answer. The environment is no evidence, because a Claude
    Code that runs in that client's terminal inherits its variables.
    """
    if any(field in payload for field in _FOREIGN_FIELDS):
        return True
    # Copilot adds a timestamp. In case Claude Code ever does too, also check the transcript's path.
    transcript = text_of(payload, "transcript_path")
    return "timestamp" in payload and PurePath(transcript).parts[-3:-2] != ("projects",)


def _folder(payload: Mapping[str, Any], env: Mapping[str, str]) -> str:
    """Returns the folder that decides which project the conversation belongs to.

    `CLAUDE_PROJECT_DIR` never changes, while `cwd` follows even a shell's `cd`. The project changes
    only when the conversation itself moves, as with `/cd`, which also moves the transcript.
    """
    cwd, started = text_of(payload, "cwd"), env.get("CLAUDE_PROJECT_DIR", "")
    if not started or cwd == started or not os.path.isdir(cwd):
        return started or cwd
    from lintai.clients.claude.history import filed_under  # It loads the transcript reader.

    home = filed_under(text_of(payload, "transcript_path"), cwd) or started
    # Within one repository, `cwd` shows which worktree the agent is in.
    return cwd if locate(cwd)[0] == locate(home)[0] else home


def _is_subagent(payload: Mapping[str, Any]) -> bool:
    """Whether a real subagent stopped.

    A compaction also fires this hook, with its summary as the answer, and under `--agent` it even
    has an `agent_type`.
    """
    transcript = text_of(payload, "agent_transcript_path")
    return bool(text_of(payload, "agent_type")) and os.path.isfile(transcript)


def status_folder(status: Mapping[str, Any]) -> str:
    return text_of(object_of(status, "workspace"), "project_dir") or text_of(status, "cwd")
