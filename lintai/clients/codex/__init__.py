"""Codex."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lintai.capture.entries import PerFile
from lintai.clients import conventions
from lintai.clients.adapter import Adapter
from lintai.clients.codex import history, hooks, transcript

if TYPE_CHECKING:
    from lintai.clients.replayer import Replayer
    from lintai.clients.wiring.interface import Wiring


def _wiring() -> Wiring:
    from lintai.clients.codex.wiring import CodexWiring

    return CodexWiring()


def _replayer() -> Replayer:
    from lintai.clients.codex.replay import CodexReplayer

    return CodexReplayer()


CODEX = Adapter(
    "codex",
    "Codex",
    hooks.parse_call,
    conventions.injecting,
    conventions.status_folder,
    PerFile(transcript.Rollout, homes=history.homes),
    _wiring,
    history.subagents,
    _replayer,
    resume="codex resume",
    instructions=("AGENTS.override.md", "AGENTS.md"),
)
