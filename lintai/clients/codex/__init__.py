"""The adapter for Codex.

Read `hooks.py` first, then `transcript.py`. Codex calls a transcript a rollout, and keeps it under
`~/.codex/sessions`. `tools.py` translates a rollout's tool calls, and `reverts.py` finds the turns
that the user undid. Codex runs a hook only after the user has reviewed it, which `trust.py` checks.
"""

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
    shell_variable="CODEX_THREAD_ID",
    instructions=("AGENTS.override.md", "AGENTS.md"),
)
