"""Antigravity's hook payloads and answers.

No hook on a tool is used: one that gives no decision is reported to deny the call. No payload has
the prompt or the answer, so both come from the transcript.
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
    moment = PHASES.get(hook, "other")
    transcript = text_of(payload, "transcriptPath")
    transcript = transcript and str(fullest(Path(os.path.expanduser(transcript))))
    text, opens = "", False
    # It fires before every call of the model, and counts them anew in each turn.
    if moment == "prompt" and payload.get("invocationNum"):
        moment = "other"
    elif moment == "prompt":
        text, opens = _prompt(transcript)
    return Call(
        hook,
        moment,
        session=text_of(payload, "conversationId"),
        folder=status_folder(payload),
        transcript=transcript,
        text=text,
        opens=opens,
    )


def injecting(_hook: str, text: str) -> Mapping[str, Any]:
    return {"injectSteps": [{"ephemeralMessage": text}]}


def status_folder(payload: Mapping[str, Any]) -> str:
    match payload.get("workspacePaths"):
        case [str(first), *_]:
            return first
    return ""


def _prompt(transcript: str) -> tuple[str, bool]:
    """The prompt that waits for the model, if it is written yet, and whether it is the first."""
    with suppress(OSError):
        if (turn := open_turn(Cursor(transcript, "", "", ""), translate)) is None:
            return "", True
        if not turn.prose and not turn.calls:
            return turn.prompt.text, turn.offset == 0
    return "", False
