"""Claude Code."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lintai.agents import shared
from lintai.agents.adapter import Adapter
from lintai.agents.claude import history, hooks, transcript

if TYPE_CHECKING:
    from lintai.agents.replayer import Replayer
    from lintai.install.wiring import Wiring


def _wiring() -> Wiring:
    from lintai.agents.claude.wiring import ClaudeWiring

    return ClaudeWiring()


def _replayer() -> Replayer:
    from lintai.agents.claude.replay import ClaudeReplayer

    return ClaudeReplayer()


CLAUDE = Adapter(
    "claude",
    "Claude Code",
    hooks.parse_call,
    shared.injecting,
    hooks.status_folder,
    transcript.translate,
    _wiring,
    history.subagents,
    _replayer,
    resume="claude --resume",
    instructions=("CLAUDE.md",),
)
