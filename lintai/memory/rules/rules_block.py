"""The block that injects the rules into a conversation."""

from collections.abc import Sequence

from msgspec import Struct

from lintai.base import fence
from lintai.base.project import Project
from lintai.base.text import byte_size
from lintai.recall.injection.hook_events import rule_as_printed
from lintai_projections.folds.rules import Rule, wording

# Up to this size the rules take their room from recall, and the briefing does not grow.
BUDGET_BYTES = 2000
# Together with recall's block, this stays below the 10,000 characters that clients pass on uncut.
MAX_BYTES = 5500
_OPENING = (
    f"<{fence.RULES_TAG}>\nStanding rules from the user. Follow them unless told otherwise.\n"
)
_CLOSING = f"</{fence.RULES_TAG}>"
_REMEDY = "Remove some, or move them to the project's instructions with `lintai rules write`."


class RulesBlock(Struct, frozen=True):
    text: str = ""
    ids: tuple[str, ...] = ()
    warning: str = ""  # For the user.
    count: int = 0  # How many rules the text holds.

    @property
    def bytes_from_recall(self) -> int:
        return min(byte_size(self.text) + 1, BUDGET_BYTES) if self.text else 0


def compose(rules: Sequence[Rule], project: Project, instructions: Sequence[str]) -> RulesBlock:
    """Builds the block, without the rules that the client reads in its instructions file anyway."""
    from lintai.memory.rules.instructions import held_by  # Only a briefing with rules needs it.

    is_held = held_by(project, instructions)
    due = [rule for rule in rules if not is_held(rule.text)]
    if not due:
        return RulesBlock()
    rows = {wording(r.text): f"{rule_as_printed(r.text)}\n" for r in due}
    size, kept = byte_size(_OPENING + _CLOSING), []
    for row in rows.values():
        size += byte_size(row)
        if size <= MAX_BYTES:
            kept.append(row)
    warning = ""
    if missing := len(rows) - len(kept):
        kept.append(f"[{missing} more did not fit. Run `lintai rules` to read them.]\n")
        warning = f"Only {len(rows) - missing} of your {len(rows)} rules fit a briefing. {_REMEDY}"
    elif size > BUDGET_BYTES:
        warning = f"Your rules take {size:,} bytes, and the budget is {BUDGET_BYTES:,}. {_REMEDY}"
    text = _OPENING + "".join(kept) + _CLOSING
    ids = tuple(rule.id for rule in due if rows[wording(rule.text)] in kept)
    return RulesBlock(text, ids, warning, len(rows) - missing)
