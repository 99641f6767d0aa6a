"""Parses Antigravity's hook payloads, and builds its answers.

Tool hooks are not used, because reports say that one that returns no decision denies the call. No
payload has the prompt or the answer, so both come from the transcript.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lintai.capture.live_capture import open_turn
from lintai.clients.agy.history import fullest
from lintai.clients.agy.transcript import translate
from lintai.clients.fields import text_of
from lintai.clients.hook_call import Call, HookPhase
from lintai_projections.folds.cursors import Cursor

PHASES: dict[str, HookPhase] = {"pre-invocation": "prompt", "stop": "answered"}


def parse_call(hook: str, payload: Mapping[str, Any], _env: Mapping[str, str]) -> Call:
    phase = PHASES.get(hook, "other")
    transcript = text_of(payload, "transcriptPath")
    transcript = transcript and str(fullest(Path(os.path.expanduser(transcript))))
    text, opens = "", False
    # This hook fires before every call of the model. `invocationNum` restarts in each turn.
    if phase == "prompt" and payload.get("invocationNum"):
        phase = "other"
    elif phase == "prompt":
        text, opens = _prompt(transcript)
    return Call(
        hook,
        phase,
        session=text_of(payload, "conversationId"),
        folder=status_folder(payload),
        transcript=transcript,
        text=text,
        needs_briefing=opens,
    )


def injecting(_hook: str, text: str) -> Mapping[str, Any]:
    return {"injectSteps": [{"ephemeralMessage": text}]}


def status_folder(payload: Mapping[str, Any]) -> str:
    match payload.get("workspacePaths"):
        case [str(first), *_]:
            return first
    return ""


def _prompt(transcript: str) -> tuple[str, bool]:
    """Returns the unanswered prompt, if it is written yet, and whether it is the first."""
    with suppress(OSError):
        if (turn := open_turn(Cursor(transcript, "", "", ""), translate)) is None:
            return "", True
        if not turn.prose and not turn.calls:
            return turn.prompt.text, turn.offset == 0
    return "", False
