"""The adapter for Claude Code.

Read `hooks.py` first, then `transcript.py`. Claude Code appends each conversation to a JSON Lines
file under `~/.claude/projects`, and gives each subagent a file of its own. `wiring.py` installs the
hooks, the MCP server, the skills and the status line. `replay.py` runs the real client, while
`playback.py` only imitates it.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from lintai.clients import conventions
from lintai.clients.adapter import Adapter
from lintai.clients.claude import hooks

if TYPE_CHECKING:
    from lintai.capture.entries import Translate
    from lintai.capture.importer import Transcript
    from lintai.clients.replayer import Replayer
    from lintai.clients.wiring.interface import Wiring


def _translator() -> Translate:
    from lintai.clients.claude import transcript

    return transcript.translate


def _subagents(path: Path) -> list[Transcript]:
    from lintai.clients.claude import history

    return history.subagents(path)


def _wiring() -> Wiring:
    from lintai.clients.claude.wiring import ClaudeWiring

    return ClaudeWiring()


def _replayer() -> Replayer:
    from lintai.clients.claude.replay import ClaudeReplayer

    return ClaudeReplayer()


CLAUDE = Adapter(
    "claude",
    "Claude Code",
    hooks.parse_call,
    conventions.injecting,
    hooks.status_folder,
    _translator,
    _wiring,
    _subagents,
    _replayer,
    resume="claude --resume",
    shell_variable="CLAUDECODE",
    instructions=("CLAUDE.md",),
)
