"""Recognises lintai's own slash commands in a prompt. `slash_commands.py` defines them."""

from lintai_projections.language.patterns import lazy_pattern

PREFIX = "lint-ai-"
# Gemini CLI sends a command's instructions as if the user had typed them, so they are marked.
INSTRUCTIONS_OPEN, INSTRUCTIONS_CLOSE = "<lint-ai-command>", "</lint-ai-command>"
# The prompt hook answers these with a list of what was injected into the conversation.
LISTING = ("why", "wrong")
# The turns of these only repeat memories, so storing them would bring a wrong memory back.
REPEATING = ("recall", *LISTING)

# In Codex they are skills, which start with a dollar sign.
_COMMAND = lazy_pattern(rf"[/$]{PREFIX}(recall|remember|why|wrong)(?![\w-])")


def command_in(prompt: str) -> str:
    """Returns the command that starts the prompt, such as "why", or "" if there is none."""
    found = _COMMAND.match(prompt)
    return found[1] if found else ""


def without_instructions(prompt: str) -> str:
    """Returns the command as the user typed it."""
    if prompt.startswith(INSTRUCTIONS_OPEN) and INSTRUCTIONS_CLOSE in prompt:
        return prompt.partition(INSTRUCTIONS_CLOSE)[2].strip()
    return prompt
