"""Copilot CLI's slash commands. They are skills that the model hears of only when one is typed."""

from pathlib import Path

from lintai.install.slash_commands import COMMANDS, Command, CommandFiles
from lintai.install.wiring import SERVER_NAME


def command_files(home: Path) -> CommandFiles:
    return CommandFiles({f"skills/{c.name}/SKILL.md": _skill(c) for c in COMMANDS}, ".github", home)


def _skill(command: Command) -> str:
    head = f"name: {command.name}\ndescription: {command.description}\n"
    steps = command.instructions(lambda tool: f"{SERVER_NAME}-{tool.replace('.', '-')}")
    return f"---\n{head}disable-model-invocation: true\n---\n\n{steps}"
