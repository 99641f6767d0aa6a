"""GitHub Copilot CLI."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lintai.agents import shared
from lintai.agents.adapter import Adapter
from lintai.agents.copilot import history, hooks, transcript

if TYPE_CHECKING:
    from lintai.install.wiring import Wiring


def _wiring() -> Wiring:
    from lintai.agents.copilot.wiring import CopilotWiring

    return CopilotWiring()


COPILOT = Adapter(
    "copilot",
    "Copilot CLI",
    hooks.parse_call,
    hooks.injecting,
    shared.status_folder,
    transcript.translate,
    _wiring,
    transcript_patterns=(history.TRANSCRIPT,),
    resume="copilot --resume",
    instructions=("AGENTS.md", ".github/copilot-instructions.md"),
    inline_subagent=history.SUBAGENT,
    notice_field="message",
    notice_line={"type": "progress"},
)
