"""Notifies the user, once, of each rule that became active without a command from them."""

from contextlib import suppress

from lintai.memory.service import MemoryService
from lintai_events.bodies import RuleAccepted
from lintai_projections.generations.runner import FOLDER

SHORT_ID = 8


def new_rules(memory: MemoryService) -> str:
    if (last := memory.store.log.last([RuleAccepted.__name__])) is None:
        return ""
    # If this marker is lost, the notice is only repeated.
    marker, announced = memory.store.folder / FOLDER / "rules-announced", 0
    with suppress(OSError, ValueError):
        announced = int(marker.read_text())
    if announced == last.position:
        return ""
    from lintai.memory.rules import rulebook  # Nearly every hook has returned by now.

    active = rulebook.distinct(rule for rule in rulebook.of_project(memory).rules if rule.is_active)
    new = [r for r in active if r.accepted_position > announced and r.accepted_by != "command"]
    with suppress(OSError):
        marker.parent.mkdir(mode=0o700, exist_ok=True)
        marker.write_text(str(last.position))
    if len(new) == 1:
        undo = f"lintai rules remove {new[0].id[:SHORT_ID]}"
        return f'Saved the rule "{new[0].text}" To undo that, run `{undo}`.'
    return f"Saved {len(new)} rules from your words. `lintai rules` lists them." if new else ""
