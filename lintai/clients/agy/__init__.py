"""The adapter for Antigravity CLI.

It was written from other projects' reports, and has never been run against the client. Read
`hooks.py` first, then `transcript.py`. Hook payloads contain neither the prompt nor the answer, so
both are read from the transcript, under `~/.gemini/antigravity-cli/brain`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from lintai.clients.adapter import Adapter
from lintai.clients.agy import history, hooks

if TYPE_CHECKING:
    from lintai.capture.entries import Translate
    from lintai.clients.wiring.interface import Wiring


def _translator() -> Translate:
    from lintai.clients.agy import transcript

    return transcript.translate


def _wiring() -> Wiring:
    from lintai.clients.agy.wiring import AgyWiring

    return AgyWiring()


AGY = Adapter(
    "agy",
    "Antigravity",
    hooks.parse_call,
    hooks.injecting,
    hooks.status_folder,
    _translator,
    _wiring,
    transcript_patterns=history.PATTERNS,
    notice_field="",
)
