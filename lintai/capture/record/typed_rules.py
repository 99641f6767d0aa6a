"""Finds the sentences of a prompt that are clearly standing rules.

Every capture imports this module, so it must stay quick to import.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from lintai.capture.turns.prompt_parts import split_prompt
from lintai.store import new_events
from lintai_events.bodies import RuleStated, TurnCaptured
from lintai_events.event import Draft, digest, event_id
from lintai_projections.language.patterns import lazy_pattern
from lintai_projections.language.sentences import split_lines

MAX_RULE_BYTES = 600
# A rule deep in a long prompt is part of that task's specification.
MAX_PROMPT_CHARS = 600
MIN_WORDS = 4
_FILLER = r"(?:(?:and|also|ok|okay|so|but|please|no|yes|oh|btw|remember|important|note)[,:.!]? +)*"
_FROM_NOW = (
    r"(?:from now on|going forward|from here on(?: out)?|in (?:the )?future,? (?:always|never))"
)
_HERE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|code base)\b"
# "Always use pnpm." is an order, and "Always the same error." is not. So the verb must be known.
_VERB = (
    r"(?:use|run(?! into)|write|commit|push|force|merge|rebase|squash|open|create|add|keep|ask"
    r"|check|update|edit|touch|delete|remove|put|prefer|include|make|deploy|skip|name|answer|reply"
    r"|sign|format|test|modify|change|call|log|store|pin|try|avoid|follow|file|stop|tell|show)\b"
)
_ALWAYS = r"(?:you (?:must|should) |we )?(?:always|never(?: ever)?|don'?t ever|do not ever) "
_ORDER = rf"{_FILLER}(?:{_ALWAYS}|(?:we|let'?s|only|don'?t|do not|i want you to) )?{_VERB}"
_LASTING = lazy_pattern(
    rf"(?i)^{_FILLER}(?:{_FROM_NOW},? (?:{_ORDER}|.*\b(?:must|should)\b)"
    rf"|{_HERE},? {_FILLER}{_ALWAYS}{_VERB}|{_ALWAYS}{_VERB}.*{_HERE}"
    rf"|{_ORDER}.*\bfrom now on[.!]*$"
    rf"|(?:new|standing|house) rule:|our (?:convention|policy|rule) is(?::| that\b| to {_VERB})"
    r"|ab (?:jetzt|sofort)\b|von (?:nun|jetzt) an\b|désormais\b|à partir de maintenant\b"
    r"|a partir de (?:ahora|agora)\b|de ahora en adelante\b|отныне\b|впредь\b"
    r"|今後は|これからは|以后都|从现在开始|从现在起)"
)
_BARE_ORDER = lazy_pattern(rf"(?i)^{_FILLER}(?:always|never(?: ever)?) {_VERB}")
# The sentence after a rule may limit it, and the rule alone would then say too much.
_LIMITS = lazy_pattern(r"(?i)(?:except|unless|only|but|until|just|for now|at least|other than)\b")
# Matches a sentence that is about one task, is tentative, or depends on what came before it.
_DOUBTFUL = lazy_pattern(
    r"(?i)[?？:：,]\W*$|\b(?:for now|today|this time|maybe|perhaps|might|i think|i wonder|i guess"
    r"|i['’]?ll|i will|i['’]m|i am|until|when the user"
    r"|this(?! (?:repo|project|code ?base))|these|those"
    r"|(?:do|use|like|run|keep|make|with) (?:that|it|them)"
    r"|(?:the|that) (?:session|conversation|chat))\b"
)
_LIST_MARK = lazy_pattern(r"^(?:[-*•]|\d+[.)]) +")


def sentences(typed: str) -> list[str]:
    return [_LIST_MARK.sub("", line) for line in split_lines(typed)]


def rules_in(typed: str) -> list[str]:
    if len(typed) > MAX_PROMPT_CHARS:
        return []
    found = sentences(typed)
    # After a task's description, "Always ..." more often describes the program that is asked for.
    opening = list(takewhile(_BARE_ORDER.search, found))
    # What follows a line such as "Translate this:" is somebody else's text.
    own = takewhile(lambda line: not line.endswith((":", "：")), found)
    return [
        line
        for line, after in zip(own, [*found[1:], ""], strict=False)
        if (line in opening or _LASTING.search(line))
        and _is_plain(line)
        and not _LIMITS.match(after)
    ]


def is_long_enough(text: str, words: int = MIN_WORDS) -> bool:
    """Whether the text has that many words. Two Chinese or Japanese characters count as one."""
    return len(text.split()) + sum(char >= "\u3040" for char in text) // 2 >= words


def _is_plain(line: str) -> bool:
    fits = is_long_enough(line, 3) and len(line.encode(errors="replace")) <= MAX_RULE_BYTES
    is_empty = re.fullmatch(rf"(?i){_FILLER}{_FROM_NOW}\W*", line)
    return fits and not is_empty and not _DOUBTFUL.search(line)


def own_words(turn: TurnCaptured, with_chosen: bool = False) -> list[str]:
    """Returns what the user typed.

    A turn that an earlier release stored has no origins, so its request is split here.
    """
    parts = [(part.origin, turn.request[part.start : part.end]) for part in turn.request_parts]
    wanted = ("typed", "chosen") if with_chosen else ("typed",)
    found = [] if turn.subagent else parts or split_prompt(turn.request)
    return [text for origin, text in found if origin in wanted]


def typed_rules(turn: TurnCaptured, of: Draft) -> Iterator[Draft]:
    """Yields the events that state and accept each rule that the user typed in the turn.

    The ids are the same each time the turn is read, so a removed rule stays removed.
    """
    texts = dict.fromkeys(rule for typed in own_words(turn) for rule in rules_in(typed))
    for number, text in enumerate(texts):
        id = digest("rule", of.subject, str(number))
        body = RuleStated(at=turn.at, text=text, copy_of=of.subject)
        key = event_id("rule", of.scope, id)
        yield new_events.added(body, of.scope, of.provider, of.session, id=key, subject=id)
        yield new_events.rule_accepted(id, text, "typed", of.scope, event_id("accepted", key))
