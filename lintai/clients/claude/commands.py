"""Claude Code's slash commands. Each is a skill that the model sees only when it is typed."""

from pathlib import Path

from lintai.clients.claude.skill import SKILLS
from lintai.clients.wiring.interface import SERVER_NAME
from lintai.clients.wiring.slash_commands import COMMANDS, Command, CommandFiles


def command_files(home: Path) -> CommandFiles:
    """Includes the skills, as a worktree with skills of its own does not see the project's."""
    texts = SKILLS | {command.name: _skill(command) for command in COMMANDS}
    return CommandFiles(
        {f"skills/{n}/SKILL.md": text for n, text in texts.items()}, ".claude", home
    )


def _skill(command: Command) -> str:
    fields = {
        "name": command.name,
        "description": command.description,
        "argument-hint": command.hint and f'"[{command.hint}]"',
        "disable-model-invocation": "true",
        "allowed-tools": ", ".join(map(_tool_name, command.tools)),
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    return f"---\n{head}---\n\n{command.instructions(_tool_name)}"


def _tool_name(tool: str) -> str:
    return f"mcp__{SERVER_NAME}__{tool.replace('.', '_')}"
