"""The adapter for GitHub Copilot CLI.

Read `hooks.py` first, then `transcript.py`. A transcript is a log of events under
`~/.copilot/session-state`, in which subagents' rows are mixed with the main agent's. `events.py`
searches that log backwards, and `tools.py` translates its tool calls.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from lintai.clients import conventions
from lintai.clients.adapter import Adapter
from lintai.clients.copilot import history, hooks

if TYPE_CHECKING:
    from lintai.capture.entries import Translate
    from lintai.clients.wiring.interface import Wiring


def _translator() -> Translate:
    from lintai.clients.copilot import transcript

    return transcript.translate


def _wiring() -> Wiring:
    from lintai.clients.copilot.wiring import CopilotWiring

    return CopilotWiring()


COPILOT = Adapter(
    "copilot",
    "Copilot CLI",
    hooks.parse_call,
    hooks.injecting,
    conventions.status_folder,
    _translator,
    _wiring,
    transcript_patterns=(history.TRANSCRIPT,),
    resume="copilot --resume",
    shell_variable="COPILOT_CLI",
    instructions=("AGENTS.md", ".github/copilot-instructions.md"),
    inline_subagent=history.SUBAGENT,
    notice_field="message",
    notice_line={"type": "progress"},
)
