"""Gemini CLI's custom commands."""

from pathlib import Path

from lintai.capture.turns.own_commands import INSTRUCTIONS_CLOSE, INSTRUCTIONS_OPEN
from lintai.clients.wiring.interface import SERVER_NAME
from lintai.clients.wiring.slash_commands import COMMANDS, Command, CommandFiles


def command_files(home: Path) -> CommandFiles:
    return CommandFiles({f"commands/{c.name}.toml": _toml(c) for c in COMMANDS}, ".gemini", home)


def _toml(command: Command) -> str:
    """Builds a command's file.

    Its prompt ends with the typed command, for hooks to find. Hooks see only the expanded prompt.
    """
    steps = command.instructions(lambda tool: f"mcp_{SERVER_NAME}_{tool}")
    prompt = f"{INSTRUCTIONS_OPEN}\n{steps}{INSTRUCTIONS_CLOSE}\n/{command.name} {{{{args}}}}"
    return f"description = \"{command.description}\"\nprompt = '''\n{prompt}'''\n"
