"""Parses Gemini CLI's hook payloads.

Only BeforeAgent injects. SessionStart is not used, because in headless mode its context is joined
to the prompt, which a resumed conversation then loses. PreCompress is not used, because it fires
before every call of the model.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lintai.clients.conventions import json_object, time_of
from lintai.clients.fields import text_of
from lintai.clients.gemini.message_log import ACKNOWLEDGEMENT
from lintai.clients.gemini.wrappers import is_generated, typed_text
from lintai.clients.hook_call import Call, HookPhase

TRANSCRIPT_PATTERNS = ("*.jsonl", "*.json")
PHASES: dict[str, HookPhase] = {
    "before-agent": "prompt",
    "after-agent": "answered",
    "session-end": "end",
}
_NO_ANSWER = "[no response text]"
# Neither pattern can match inside a message's text, where quotes are escaped.
_ANSWER = re.compile(rb'"type": ?"gemini"')
_COMPRESSION = f'"content":[{{"text":"{ACKNOWLEDGEMENT}"}}]'.encode()
# Each prompt looks for a compression, so this need only reach back past the turn before it.
SEARCHED_BYTES = 4_000_000


def parse_call(hook: str, payload: Mapping[str, Any], _env: Mapping[str, str]) -> Call:
    phase, transcript = PHASES.get(hook, "other"), text_of(payload, "transcript_path")
    prompt = typed_text(text_of(payload, "prompt"))
    prompt = "" if is_generated(prompt) else prompt
    text, opens, compacted_at = "", False, 0
    if phase == "prompt" and prompt:
        text, (opens, compacted_at) = prompt, _briefing_state(transcript)
    elif phase == "answered" and not os.path.isfile(transcript):
        # Use the payload only without a transcript: it names no turn, and the two hooks do not
        # always come in pairs. A transcript is always written before the hook runs.
        text = text_of(payload, "prompt_response").removesuffix(_NO_ANSWER)
    return Call(
        hook,
        phase,
        session=text_of(payload, "session_id"),
        folder=text_of(payload, "cwd"),
        transcript=transcript,
        text=text,
        asked=prompt,
        needs_briefing=opens,
        compacted_at=compacted_at,
    )


def _briefing_state(transcript: str) -> tuple[bool, int]:
    """Returns whether this is the first prompt, and when the history was last compressed."""
    if not os.path.isfile(transcript):
        return True, 0
    with suppress(OSError), open(transcript, "rb") as file:
        start = file.seek(max(os.fstat(file.fileno()).st_size - SEARCHED_BYTES, 0))
        written = file.read()
        opens, at = not start and not _ANSWER.search(written), written.rfind(_COMPRESSION)
        if at < 0:
            return opens, 0
        row = written[written.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0]
        return opens, time_of(json_object(row))
    return False, 0
