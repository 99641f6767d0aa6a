"""The adapter for Gemini CLI.

Read `hooks.py` first, then `transcript.py`. A transcript, under `~/.gemini/tmp`, is a log of
changes to a list of messages, or one JSON document in older versions. `message_log.py` reduces both
forms to the final messages before they are translated. `policy.py` serves `install --allow-tools`.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from lintai.clients import conventions
from lintai.clients.adapter import Adapter
from lintai.clients.gemini import hooks

if TYPE_CHECKING:
    from lintai.capture.entries import Translate
    from lintai.capture.importer import Transcript
    from lintai.clients.replayer import Replayer
    from lintai.clients.wiring.interface import Wiring


def _translator() -> Translate:
    from lintai.clients.gemini import transcript

    return transcript.translate


def _subagents(path: Path) -> list[Transcript]:
    from lintai.clients.gemini import history

    return history.subagents(path)


def _wiring() -> Wiring:
    from lintai.clients.gemini.wiring import GeminiWiring

    return GeminiWiring()


def _replayer() -> Replayer:
    from lintai.clients.gemini.replay import GeminiReplayer

    return GeminiReplayer()


GEMINI = Adapter(
    "gemini",
    "Gemini CLI",
    hooks.parse_call,
    conventions.injecting,
    conventions.status_folder,
    _translator,
    _wiring,
    _subagents,
    _replayer,
    transcript_patterns=hooks.TRANSCRIPT_PATTERNS,
    resume="gemini --resume",
    shell_variable="GEMINI_CLI",
    instructions=("GEMINI.md",),
)
