"""Gemini CLI's hook payloads.

Only BeforeAgent injects. Headless, SessionStart's context is glued to the prompt, which a resumed
conversation then loses; and PreCompress fires before every call of the model.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lintai.clients.conventions import json_object, time_of
from lintai.clients.fields import text_of
from lintai.clients.gemini.message_log import ACKNOWLEDGEMENT
from lintai.clients.gemini.wrappers import is_the_clients, typed_text
from lintai.clients.hook_call import Call, HookPhase

PHASES: dict[str, HookPhase] = {
    "before-agent": "prompt",
    "after-agent": "answered",
    "session-end": "end",
}
_NO_ANSWER = "[no response text]"
# Neither can stand inside a message's text, where quotes are escaped.
_ANSWER = re.compile(rb'"type": ?"gemini"')
_COMPRESSION = f'"content":[{{"text":"{ACKNOWLEDGEMENT}"}}]'.encode()
# Each prompt looks for a compression, so this need only reach back past the turn before it.
SEARCHED_BYTES = 4_000_000


def parse_call(hook: str, payload: Mapping[str, Any], _env: Mapping[str, str]) -> Call:
    moment, transcript = PHASES.get(hook, "other"), text_of(payload, "transcript_path")
    prompt = typed_text(text_of(payload, "prompt"))
    prompt = "" if is_the_clients(prompt) else prompt
    text, opens, compacted_at = "", False, 0
    if moment == "prompt" and prompt:
        text, (opens, compacted_at) = prompt, _course(transcript)
    elif moment == "answered" and not os.path.isfile(transcript):
        # The payload names no turn, and hooks come unpaired. A transcript is always ahead of them.
        text = text_of(payload, "prompt_response").removesuffix(_NO_ANSWER)
    return Call(
        hook,
        moment,
        session=text_of(payload, "session_id"),
        folder=text_of(payload, "cwd"),
        transcript=transcript,
        text=text,
        asked=prompt,
        opens=opens,
        compacted_at=compacted_at,
    )


def _course(transcript: str) -> tuple[bool, int]:
    """Whether the model has not answered yet, and when the history was last compressed."""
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
