"""`correct`: the user says that a memory or a rule is wrong. Nothing is erased."""

from pydantic import Field

from lintai.base.errors import LintaiError
from lintai.memory.json_views import Json
from lintai.memory.rules import quoting, rulebook
from lintai.memory.service import MIN_ID_PREFIX, MemoryService
from lintai.servers.mcp.remember_tool import saved
from lintai.servers.mcp.tool import Input, Tool
from lintai_projections.folds.rules import Rule, wording


class Correct(Input):
    id: str
    correction: str | None = Field(None, description="What is true. Without it, only retires")


def _correct(memory: MemoryService, given: Correct) -> Json:
    start, text = given.id.strip().lower(), (given.correction or "").strip()
    if text and not memory.switches().memory:
        raise LintaiError("Memory is off in this project, so no correction is saved.")
    rules = [rule for rule in rulebook.in_force(memory) if rule.id.startswith(start)]
    if rules and len(start) >= MIN_ID_PREFIX:
        if len(rules) > 1 or memory.starting_with(start):
            raise LintaiError(f"Several ids start with {start!r}. Give more of it.")
        return _correct_rule(memory, rules[0], text)
    old = memory.correct(given.id, text) if text else memory.retire(given.id)
    note = f"`lintai pin {old.id}` brings the old memory back."
    outcome = (
        {"status": "corrected", "new_id": old.superseded_by} if text else {"status": "retired"}
    )
    return {"id": old.id, **outcome, "note": note}


def _correct_rule(memory: MemoryService, rule: Rule, text: str) -> Json:
    """Replaces or removes a rule.

    As with `remember`, new wording is active at once only if the user said it.
    """
    if rule.is_personal:
        raise LintaiError(
            "This rule applies to all of the user's projects, so only they can remove it: with "
            f"`lintai rules remove {rule.id}` in their own terminal."
        )
    if text and wording(text) == wording(rule.text):
        raise LintaiError("The correction says the same as the rule, so nothing was changed.")
    new = {"new_rule": saved(*quoting.remember(memory, text, text))} if text else {}
    rulebook.remove(memory, rule)
    return {"id": rule.id, "status": "removed", **new}


CORRECT = Tool(
    "Replace or retire a memory or rule that the user has confirmed is wrong.",
    Correct,
    _correct,
    read_only=False,
    idempotent=False,
    destructive=True,
)
