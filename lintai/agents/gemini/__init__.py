"""Gemini CLI."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lintai.agents import shared
from lintai.agents.adapter import Adapter
from lintai.agents.gemini import history, hooks, transcript

if TYPE_CHECKING:
    from lintai.agents.replayer import Replayer
    from lintai.install.wiring import Wiring


def _wiring() -> Wiring:
    from lintai.agents.gemini.wiring import GeminiWiring

    return GeminiWiring()


def _replayer() -> Replayer:
    from lintai.agents.gemini.replay import GeminiReplayer

    return GeminiReplayer()


GEMINI = Adapter(
    "gemini",
    "Gemini CLI",
    hooks.parse_call,
    shared.injecting,
    shared.status_folder,
    transcript.translate,
    _wiring,
    history.subagents,
    _replayer,
    transcript_patterns=history.PATTERNS,
    resume="gemini --resume",
    instructions=("GEMINI.md",),
)
