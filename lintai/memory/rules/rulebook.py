"""Reads, adds and removes the rules that apply in a project."""

from collections.abc import Iterable, Sequence

from lintai.base import times
from lintai.base.errors import LintaiError
from lintai.base.text import byte_size
from lintai.memory.rules import personal
from lintai.memory.service import MemoryService
from lintai.store import new_events
from lintai_events.bodies import Acceptance, RuleStated
from lintai_events.event import Draft
from lintai_projections.folds import rules
from lintai_projections.folds.rules import Rule, Rules, wording


def of_project(memory: MemoryService) -> Rules:
    return rules.read(memory.store.log, memory.scope) if memory.store.exists() else Rules([], set())


def in_force(memory: MemoryService) -> list[Rule]:
    """Returns the active rules: the personal ones and then the project's, oldest first."""
    found = [*personal.read(), *sorted(of_project(memory).rules, key=lambda rule: rule.at)]
    return distinct(rule for rule in found if rule.is_active)


def distinct(found: Iterable[Rule]) -> list[Rule]:
    first: dict[tuple[bool, str], Rule] = {}
    for rule in found:
        first.setdefault((rule.is_personal, wording(rule.text)), rule)
    return list(first.values())


def cleaned(memory: MemoryService, text: str) -> str:
    """Returns the rule's text, redacted and on one line. Refuses one that is empty or too long."""
    from lintai.capture.record.typed_rules import MAX_RULE_BYTES  # A briefing only reads rules.

    text = " ".join(memory.redact(text).split()) if len(text) <= 10 * MAX_RULE_BYTES else text
    if byte_size(text) > MAX_RULE_BYTES:
        raise LintaiError(f"A rule can hold {MAX_RULE_BYTES} bytes. Shorten or split this one.")
    if not wording(text):
        raise LintaiError("The rule has no words. Write it as a sentence.")
    return text


def add(
    memory: MemoryService,
    text: str,
    by: Acceptance | None,
    *,
    is_personal: bool = False,
    quote: str = "",
    turn: str = "",
    session: str = "",
) -> Rule:
    """Adds a rule, or returns an equal existing one. Without `by`, it waits for acceptance."""
    text = cleaned(memory, text)

    def same() -> list[Rule]:
        found = personal.read() if is_personal else of_project(memory).rules
        return [rule for rule in found if wording(rule.text) == wording(text)]

    if known := [rule for rule in same() if rule.is_active or (rule.is_pending and not by)]:
        return known[0]
    scope = personal.SCOPE if is_personal else memory.scope
    body = RuleStated(at=times.now(), text=text, quote="" if quote == text else quote, copy_of=turn)
    draft = new_events.added(body, scope, memory.provider if session else "", session)
    events = [draft, *([new_events.rule_accepted(draft.subject, text, by, scope)] if by else [])]
    if is_personal:
        personal.append(events)
    else:
        append(memory, events)
    if not (stored := [rule for rule in same() if rule.id == draft.subject]):
        raise LintaiError("The turn that this rule quotes was forgotten, so it was not saved.")
    return stored[0]


def remove(memory: MemoryService, rule: Rule) -> None:
    """Removes the rule and its duplicates, since a duplicate would otherwise take its place."""
    if rule.is_personal:
        personal.erase(rule.id)
        return
    same = (r for r in of_project(memory).rules if wording(r.text) == wording(rule.text))
    append(
        memory,
        [new_events.rule_removed(each.id, memory.scope) for each in same if not each.is_removed],
    )


def append(memory: MemoryService, events: Sequence[Draft]) -> None:
    if not (memory.store.exists() or memory.has_consent()):
        raise LintaiError(f"{memory.project.root} has no memory yet. Run `lintai install` there.")
    memory.store.create()
    memory.store.log.append(events)
