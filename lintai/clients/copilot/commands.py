"""Copilot CLI's slash commands. Each is a skill that the model sees only when it is typed."""

from pathlib import Path

from lintai.clients.wiring.interface import SERVER_NAME
from lintai.clients.wiring.slash_commands import COMMANDS, Command, CommandFiles


def command_files(home: Path) -> CommandFiles:
    return CommandFiles({f"skills/{c.name}/SKILL.md": _skill(c) for c in COMMANDS}, ".github", home)


def _skill(command: Command) -> str:
    head = f"name: {command.name}\ndescription: {command.description}\n"
    steps = command.instructions(lambda tool: f"{SERVER_NAME}-{tool.replace('.', '-')}")
    return f"---\n{head}disable-model-invocation: true\n---\n\n{steps}"
