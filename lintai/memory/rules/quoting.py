"""Saves a rule that an agent wrote. It is active at once only if a user's quote supports it."""

import os
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from lintai.base.errors import LintaiError
from lintai.capture.live_capture import open_turn
from lintai.capture.record.request import request_of
from lintai.capture.record.typed_rules import is_long_enough, own_words, sentences
from lintai.memory.rules import rulebook
from lintai.memory.rules.subjects import subject_words
from lintai.memory.service import MemoryService
from lintai_events.bodies import Acceptance, TurnCaptured
from lintai_projections.folds import cursors
from lintai_projections.folds.rules import Rule, wording

MIN_QUOTE_WORDS = 3
# The quote must contain this share of the rule's subject words, or any quote would be enough.
MIN_SHARE = 1 / 2
CONVERSATIONS_LOOKED_AT = 50
# Claude Code writes its transcript up to 150 ms late.
TRANSCRIPT_DELAY_SECONDS = 0.3
# Matches code, a URL, a path, a file name or a flag. The agent may not add any of its own.
_LITERAL = re.compile(r"`[^`]+`|[\w~-]*(?:[/@\\]|\.(?=\w\w))[\w./@\\-]*\w|(?<!\S)--?\w[\w-]*", re.A)
_NEGATION = re.compile(
    r"(?i)\b(?:no|not|never|\w+n['’]t|dont|stop|avoid|nie|nicht|kein\w*|nunca|não|jamais|pas|не)\b"
    r"|ないで|しない|不要"
)


class Said(NamedTuple):
    turn: str
    session: str
    text: str


def remember(memory: MemoryService, text: str, quote: str) -> tuple[Rule, str]:
    """Saves the rule. Returns it, with the reason if it must wait for the user's acceptance."""
    if not memory.switches().memory:
        raise LintaiError("Memory is off in this project, so no rule is saved.")
    text, quote = rulebook.cleaned(memory, text), " ".join(memory.redact(quote).split())
    said = _find(memory, quote)
    removed = {wording(rule.text) for rule in rulebook.of_project(memory).rules if rule.is_removed}
    reason = (
        "The user has removed this rule."
        if wording(text) in removed
        else _reason_to_wait(text, quote, said)
    )
    if said is None:
        rule = rulebook.add(memory, text, None)
    else:
        by: Acceptance | None = None if reason else "quote"
        rule = rulebook.add(memory, text, by, quote=quote, turn=said.turn, session=said.session)
    return rule, "" if rule.is_active else reason


def _reason_to_wait(text: str, quote: str, said: Said | None) -> str:
    if not is_long_enough(quote, MIN_QUOTE_WORDS):
        return "The quote is too short."
    if said is None:
        return "The quote is not in what the user typed."
    words = subject_words(text)
    if not words or len(words & subject_words(quote)) < MIN_SHARE * len(words):
        return "The rule says much more than the quote."
    around = [line for line in sentences(said.text) if wording(quote) in wording(line)] or [quote]
    if bool(_NEGATION.search(text)) != any(map(_NEGATION.search, around)):
        return "One of the rule and the user's sentence forbids something, and the other does not."
    if any(wording(literal) not in wording(said.text) for literal in _LITERAL.findall(text)):
        return "The rule names code, a path or an address that the user did not."
    return ""


def _find(memory: MemoryService, quote: str) -> Said | None:
    if not (memory.store.exists() and is_long_enough(quote, MIN_QUOTE_WORDS)):
        return None
    # In scripts with spaces, a quote starts and ends with a whole word.
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(wording(quote))}(?![a-z0-9])")
    for source in (_running_turns, _stored_turns, _running_turns_after_a_delay):
        for id, session, turn in source(memory):
            for text in own_words(turn, with_chosen=True):
                if wording(quote) and pattern.search(wording(text)):
                    return Said(id, session, text)
    return None


def _running_turns(memory: MemoryService) -> Iterator[tuple[str, str, TurnCaptured]]:
    """Yields the open turn of every transcript that has grown.

    An MCP server cannot know which conversation is calling it.
    """
    store, factory = memory.store, memory.event_factory()
    latest = store.projections.read(
        lambda read_model: cursors.latest(
            read_model.db, store.node, memory.provider, CONVERSATIONS_LOOKED_AT
        ),
        memory.deadline,
    )
    for cursor in latest:
        has_grown = os.path.isfile(cursor.path) and os.path.getsize(cursor.path) != cursor.end
        is_relevant = has_grown and cursor.scope == memory.scope
        turn = open_turn(cursor, memory.adapter.translate) if is_relevant else None
        if turn and not factory.was_made_while_off(turn):
            request, parts = request_of(turn, memory.redact)
            record = TurnCaptured(at=turn.began, request=request, request_parts=parts)
            yield factory.document_id(turn), cursor.session, record


def _running_turns_after_a_delay(memory: MemoryService) -> Iterator[tuple[str, str, TurnCaptured]]:
    time.sleep(TRANSCRIPT_DELAY_SECONDS)
    return _running_turns(memory)


def _stored_turns(memory: MemoryService) -> Iterator[tuple[str, str, TurnCaptured]]:
    """Yields this node's turns only, because a teammate's or an export's are not the user's."""
    log = memory.store.log
    for event in reversed(log.read(types=[TurnCaptured.__name__])):
        is_relevant = (event.node, event.scope) == (log.node, memory.scope)
        if is_relevant and isinstance(event.body, TurnCaptured):
            yield event.subject, event.session, event.body
