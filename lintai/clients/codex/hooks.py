"""Parses Codex's hook payloads."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lintai.clients.codex.wrappers import typed_text
from lintai.clients.conventions import json_object, kind_of_start
from lintai.clients.fields import object_of, text_of
from lintai.clients.hook_call import Call, HookPhase

# Codex trusts each entry by its position and text, so a change here makes every user review the
# hooks again.
PHASES: dict[str, HookPhase] = {
    "session-start": "start",
    "user-prompt-submit": "prompt",
    "subagent-start": "subagent-start",
    "subagent-stop": "subagent-answered",
    "post-tool-use": "file-read",
    "pre-compact": "compacting",
    "stop": "answered",
    "session-end": "end",
}
MATCHERS = {"PostToolUse": "Bash"}
# How much of the rollout's end is searched for a command's event, which includes its output.
COMMAND_EVENT_BYTES = 1_200_000


def parse_call(hook: str, payload: Mapping[str, Any], _env: Mapping[str, str]) -> Call:
    phase = PHASES.get(hook, "other")
    transcript, text = text_of(payload, "transcript_path"), ""
    agent, kind = text_of(payload, "agent_id"), text_of(payload, "agent_type") or "default"
    match phase:
        case "start" | "compacting" | "answered" | "end" if agent:
            phase = "other"  # The rollout is a subagent's, and is read when that stops.
        case "start":
            phase = kind_of_start(payload)
        case "prompt":
            text = typed_text(text_of(payload, "prompt"))
            if agent:
                phase = "subagent-start" if text else "other"
        case "subagent-start":
            # A fork already has its parent's context. A task that goes through the prompt hook is
            # handled there.
            from lintai.clients.codex import history  # It loads the transcript reader.

            header = history.header_of(Path(transcript))
            phase = "other" if header.is_fork or header.gets_prompt else phase
        case "file-read":
            phase, text = _after_command(payload)
        case "answered":
            text = text_of(payload, "last_assistant_message")
        case "subagent-answered":
            transcript = text_of(payload, "agent_transcript_path")
            text = text_of(payload, "last_assistant_message")
    return Call(
        hook,
        phase,
        session=text_of(payload, "session_id"),
        folder=text_of(payload, "cwd"),
        transcript=transcript,
        turn_id=text_of(payload, "turn_id"),
        text=text,
        agent=agent,
        agent_kind=kind if agent or phase == "subagent-answered" else "",
    )


def _after_command(payload: Mapping[str, Any]) -> tuple[HookPhase, str]:
    """Returns the phase and text for a finished command.

    They come from the rollout, because the payload says neither how the command ended nor what it
    read.
    """
    from lintai.clients.codex import tools  # Other hooks need not wait for its imports.

    event = _command_event(text_of(payload, "transcript_path"), text_of(payload, "tool_use_id"))
    if tools.state_of(event) == "failed":
        return "command-failed", text_of(event, "aggregated_output")
    if paths := tools.files_read(event, text_of(payload, "cwd")):
        return "file-read", paths[0]
    return "other", ""


def _command_event(transcript: str, id: str) -> Mapping[str, Any]:
    if not id or not os.path.isfile(transcript):
        return {}
    with suppress(OSError, ValueError), open(transcript, "rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - COMMAND_EVENT_BYTES, 0))
        wanted = id.encode()
        for line in reversed(file.read(COMMAND_EVENT_BYTES).split(b"\n")):
            if wanted in line:
                event = object_of(json_object(line), "payload")
                event = object_of(event, "item") or event
                is_end = event.get("type") in ("CommandExecution", "exec_command_end")
                if is_end and id in (event.get("id"), event.get("call_id")):
                    return event
    return {}
