"""Imitates Claude Code: writes a conversation's transcript rows and builds its hook payloads."""

import json
import uuid
from pathlib import Path
from typing import Any

from lintai.base.times import rfc3339

HookCall = tuple[str, dict[str, str]]


class Playback:
    def __init__(self, session: str, folder: Path, transcript: Path, branch: str = "") -> None:
        self._transcript = transcript
        self._row = {"sessionId": session, "cwd": str(folder)} | (
            {"gitBranch": branch} if branch else {}
        )
        self._payload = {
            "session_id": session,
            "cwd": str(folder),
            "transcript_path": str(transcript),
        }

    def start(self) -> HookCall:
        return "session-start", self._payload | {"source": "startup"}

    def ask(self, prompt: str, at: int) -> HookCall:
        self._write("user", prompt, at)
        return "user-prompt-submit", self._payload | {"prompt": prompt}

    def run(self, command: str, output: str, at: int) -> None:
        id = f"toolu_{uuid.uuid4().hex}"
        call = {"type": "tool_use", "id": id, "name": "Bash", "input": {"command": command}}
        self._write("assistant", [call], at)
        self._write("user", [{"type": "tool_result", "tool_use_id": id, "content": output}], at)

    def answer(self, text: str, at: int) -> HookCall:
        self._write("assistant", [{"type": "text", "text": text}], at)
        return "stop", self._payload | {"last_assistant_message": text}

    @staticmethod
    def injected(answer: dict[str, Any]) -> str:
        return str(answer.get("hookSpecificOutput", {}).get("additionalContext", ""))

    def _write(self, role: str, content: object, at: int) -> None:
        row = {"type": role, "uuid": str(uuid.uuid4()), "timestamp": rfc3339(at), **self._row}
        with self._transcript.open("a", encoding="utf-8") as file:
            print(json.dumps(row | {"message": {"role": role, "content": content}}), file=file)
