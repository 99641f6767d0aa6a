"""The adapter for Codex.

Read `hooks.py` first, then `transcript.py`. Codex calls a transcript a rollout, and keeps it under
`~/.codex/sessions`. `tools.py` translates a rollout's tool calls, and `reverts.py` finds the turns
that the user undid. Codex runs a hook only after the user has reviewed it, which `trust.py` checks.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from lintai.clients import conventions
from lintai.clients.adapter import Adapter
from lintai.clients.codex import hooks

if TYPE_CHECKING:
    from lintai.capture.entries import Translate
    from lintai.capture.importer import Transcript
    from lintai.clients.replayer import Replayer
    from lintai.clients.wiring.interface import Wiring


def _translator() -> Translate:
    from lintai.capture.entries import PerFile
    from lintai.clients.codex import history, transcript

    return PerFile(transcript.Rollout, homes=history.homes)


def _subagents(path: Path) -> list[Transcript]:
    from lintai.clients.codex import history

    return history.subagents(path)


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
    _translator,
    _wiring,
    _subagents,
    _replayer,
    resume="codex resume",
    shell_variable="CODEX_THREAD_ID",
    instructions=("AGENTS.override.md", "AGENTS.md"),
)
