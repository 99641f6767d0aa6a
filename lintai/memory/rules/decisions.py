"""What the user decides about rules. `lintai rules` and the browser's Rules page both call this.

An agent can run either of them from its shell, so each function checks who started this process.
"""

import os

from lintai.base.errors import LintaiError
from lintai.clients import PROVIDERS, adapter_for
from lintai.memory.rules import rulebook, rules_block, suggestions
from lintai.memory.rules.instructions import FILES
from lintai.memory.rules.suggestions import Groups, Suggestion
from lintai.memory.service import MIN_ID_PREFIX, MemoryService
from lintai_projections.folds.rules import Rule


def is_agent() -> bool:
    return any(os.environ.get(adapter_for(name).shell_variable) for name in PROVIDERS)


def find(memory: MemoryService, id: str, groups: Groups | None = None) -> Rule | Suggestion:
    """Returns the active rule, or else the suggestion, with this id or unique id prefix."""
    start = id.strip().lower()
    if len(start) < MIN_ID_PREFIX:
        raise LintaiError(f"Give at least {MIN_ID_PREFIX} characters of the rule's id.")
    found: list[Rule | Suggestion] = [
        rule for rule in rulebook.in_force(memory) if rule.id.startswith(start)
    ]
    found = found or [s for s in suggestions.every(memory, groups) if s.id.startswith(start)]
    if len(found) > 1:
        raise LintaiError(f"Several rules have an id that starts with {start!r}. Give more of it.")
    if not found:
        raise LintaiError(f"Rule {id[:40]!r} was not found. See `lintai rules`.")
    return found[0]


def add(memory: MemoryService, text: str, is_personal: bool = False) -> Rule:
    """Adds a rule. One that an agent adds waits until the user accepts it."""
    if is_personal:
        _refuse_agents()
    return rulebook.add(memory, text, None if is_agent() else "command", is_personal=is_personal)


def accept(
    memory: MemoryService, found: Rule | Suggestion, text: str = "", is_personal: bool = False
) -> Rule:
    """Accepts a suggestion, reworded as `text` if that is given, or makes a rule personal."""
    _refuse_agents()
    if isinstance(found, Suggestion):
        return suggestions.accept(memory, found, text, is_personal)
    if not is_personal or found.is_personal:
        return found
    moved = rulebook.add(memory, found.text, "command", is_personal=True)
    rulebook.remove(memory, found)
    return moved


def remove(memory: MemoryService, found: Rule | Suggestion) -> str:
    """Removes a rule or dismisses a suggestion. Returns a sentence that says which it was."""
    if isinstance(found, Suggestion):
        suggestions.dismiss(memory, found)
        return f"Dismissed: {found.text}"
    if found.is_personal:
        _refuse_agents()
    rulebook.remove(memory, found)
    return f"Removed the rule: {found.text}"


def size_warning(memory: MemoryService) -> str:
    """Returns a warning if the active rules take too much of a briefing, or else ""."""
    return rules_block.compose(rulebook.in_force(memory), memory.project, FILES).warning


def _refuse_agents() -> None:
    if is_agent():
        raise LintaiError("Only the user can do this, in their own terminal. An agent cannot.")
