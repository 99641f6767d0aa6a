"""Codex."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lintai.agents import shared
from lintai.agents.adapter import Adapter
from lintai.agents.codex import history, hooks, transcript
from lintai.capture.entries import PerFile

if TYPE_CHECKING:
    from lintai.agents.replayer import Replayer
    from lintai.install.wiring import Wiring


def _wiring() -> Wiring:
    from lintai.agents.codex.wiring import CodexWiring

    return CodexWiring()


def _replayer() -> Replayer:
    from lintai.agents.codex.replay import CodexReplayer

    return CodexReplayer()


CODEX = Adapter(
    "codex",
    "Codex",
    hooks.parse_call,
    shared.injecting,
    shared.status_folder,
    PerFile(transcript.Rollout, homes=history.homes),
    _wiring,
    history.subagents,
    _replayer,
    resume="codex resume",
    instructions=("AGENTS.override.md", "AGENTS.md"),
)
