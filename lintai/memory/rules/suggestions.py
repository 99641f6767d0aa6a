"""Suggests rules: first those that wait for acceptance, then the best of the user's own words."""

from collections.abc import Iterable, Iterator
from itertools import chain, tee

from msgspec import Struct

from lintai.base.text import byte_size, one_row
from lintai.capture.record.typed_rules import MAX_RULE_BYTES, own_words, sentences
from lintai.memory.rules import instructions, personal, rulebook, shortlist
from lintai.memory.rules.announcing import SHORT_ID
from lintai.memory.rules.shortlist import Statement
from lintai.memory.service import MemoryService
from lintai.store import new_events
from lintai_events.bodies import TurnCaptured
from lintai_events.erasure import ERASURE_TYPES
from lintai_events.event import Event, digest
from lintai_projections.folds.rules import Rule, wording

# An agent reads the whole list. This leaves room for a heading within 16 kB.
LIST_BYTES = 15_700
NAME_BYTES = 40

Groups = Iterable[list[Statement]]  # Sentences that repeat each other, best first.


class Suggestion(Struct, frozen=True):
    id: str
    text: str
    turn: str
    said: tuple[Statement, ...] = ()  # One statement from each conversation, newest first.
    repeats: tuple[str, ...] = ()  # The ids of its other wordings.
    origin: str = ""  # For a waiting rule, who stated it.

    @property
    def conversations(self) -> int:
        return len(self.said) or 1

    def remark(self) -> str:
        count = self.conversations
        return self.origin or (f"said in {count} conversations" if count > 1 else "")

    def row(self) -> str:
        remark = f" ({self.remark()})" if self.remark() else ""
        return f"{self.id[:SHORT_ID]} {self.text}{remark}"


class CachedGroups:
    """Keeps the groups between the requests of a server, since finding them reads every turn."""

    def __init__(self) -> None:
        self.sentences = 0  # How many were grouped.
        self.lacks_new_turns = False
        self._source: tuple[str, str, int] | None = None
        self._last_turn = 0
        self._groups: Groups = []

    def get(self, memory: MemoryService, with_new_turns: bool) -> Groups:
        """Finds the groups again after any erasure, so that they never hold forgotten text."""
        if not memory.store.exists():
            return []
        log = memory.store.log
        lasts = (log.last(types) for types in (ERASURE_TYPES, [TurnCaptured.__name__]))
        erasure, turn = (event.position if event else 0 for event in lasts)
        source = (log.node, memory.scope, erasure)
        if source != self._source or (with_new_turns and turn != self._last_turn):
            said = list(_statements(memory))
            self._groups, self.sentences = shortlist.groups(said), len(said)
            self._source, self._last_turn = source, turn
        self.lacks_new_turns = turn != self._last_turn
        # Each group is found only when a caller first reaches it.
        self._groups, groups = tee(self._groups)
        return groups


def suggest(memory: MemoryService, groups: Groups | None = None) -> list[Suggestion]:
    """Returns the best suggestions that fit into LIST_BYTES."""
    found, room = [], LIST_BYTES
    for suggestion in every(memory, groups):
        room -= byte_size(suggestion.row()) + 1
        if room < 0:
            break
        found.append(suggestion)
    return found


def waiting(memory: MemoryService) -> list[Suggestion]:
    """Returns the unaccepted rules from an agent, a teammate or an export, newest first."""
    rules, node = rulebook.of_project(memory).rules, memory.store.node
    settled = {wording(rule.text) for rule in rules if not rule.is_pending}
    return [
        Suggestion(rule.id, " ".join(rule.text.split()), rule.turn, origin=_origin(rule, node))
        for rule in rulebook.distinct(rule for rule in reversed(rules) if rule.is_pending)
        if wording(rule.text) not in settled and byte_size(rule.text) <= MAX_RULE_BYTES
    ]


def every(memory: MemoryService, groups: Groups | None = None) -> Iterator[Suggestion]:
    """Yields all suggestions, best first. `groups` saves reading every turn again."""
    if not memory.store.exists():
        return
    project, log = rulebook.of_project(memory), memory.store.log
    known = [*project.rules, *personal.read()]
    yield from waiting(memory)
    covered = {
        wording(s) for rule in known for s in chain(*map(sentences, (rule.text, rule.quote)))
    }
    in_files = [instructions.held_by(memory.project, [name]) for name in instructions.FILES]
    # An id outlives an erasure, so it is keyed: a plain hash could confirm a guess of the text.
    key = log.key
    for group in shortlist.groups(_statements(memory)) if groups is None else groups:
        best, wordings = group[0], dict.fromkeys(wording(each.text) for each in group)
        ids = [digest("suggestion", key, text) for text in wordings]
        is_settled = not (project.dismissed.isdisjoint(ids) and covered.isdisjoint(wordings))
        if not (is_settled or any(is_held(best.text) for is_held in in_files)):
            closest = {each.session: each for each in reversed(group)}
            said = tuple(sorted(closest.values(), key=lambda each: -each.at))
            yield Suggestion(ids[0], best.text, best.turn, said, tuple(ids[1:]))


def accept(
    memory: MemoryService, suggestion: Suggestion, text: str = "", is_personal: bool = False
) -> Rule:
    """Makes the suggestion the user's own rule, reworded as `text` if that is given."""
    quote, turn = ("", "") if is_personal else (suggestion.text, suggestion.turn)
    text = text or suggestion.text
    rule = rulebook.add(memory, text, "command", is_personal=is_personal, quote=quote, turn=turn)
    dismiss(memory, suggestion)
    return rule


def dismiss(memory: MemoryService, suggestion: Suggestion) -> None:
    ids = (suggestion.id, *suggestion.repeats)
    rulebook.append(memory, [new_events.rule_removed(id, memory.scope) for id in ids])


def _origin(rule: Rule, node: str) -> str:
    if rule.stated_on == node:
        return "an agent's words, not yours"
    return f"from {one_row(rule.author, NAME_BYTES)}" if rule.author else "from another store"


def _statements(memory: MemoryService) -> Iterator[Statement]:
    """Yields the sentences of each turn's last revision, newest first, except a teammate's."""
    log, latest = memory.store.log, dict[str, Event]()
    for event in log.read(types=[TurnCaptured.__name__]):
        if event.scope == memory.scope:
            latest[event.subject] = event
    for event in reversed(latest.values()):
        turn = event.body
        if isinstance(turn, TurnCaptured) and (event.node == log.node or not turn.author):
            for typed in own_words(turn):
                yield from shortlist.statements(typed, event.subject, event.session, turn.at)
