"""Codex has no custom slash commands, so these are skills, called as in `$lint-ai-why`."""

from pathlib import Path

from lintai.clients.wiring.slash_commands import COMMANDS, CommandFiles

# This keeps a skill out of the list that the model gets with every request.
_ONLY_WHEN_CALLED = "policy:\n  allow_implicit_invocation: false\n"


def command_files(home: Path) -> CommandFiles:
    """The files avoid `.agents/skills`, where other clients would list them to their models."""
    texts = {}
    for command in COMMANDS:
        head = f"---\nname: {command.name}\ndescription: {command.description}\n---\n\n"
        texts[f"skills/{command.name}/SKILL.md"] = head + command.instructions(_tool_name)
        texts[f"skills/{command.name}/agents/openai.yaml"] = _ONLY_WHEN_CALLED
    return CommandFiles(texts, ".codex", home)


def _tool_name(tool: str) -> str:
    return f"mcp__lint_ai__{tool.replace('.', '_')}"
