"""The sentences that are rules beyond doubt. Capture imports this, so it is light."""

import re
from itertools import takewhile

from lintai_projections.text.lines import split_lines

MAX_RULE_BYTES = 600
# A rule deep in a long prompt is part of that task's specification.
MAX_PROMPT_CHARS = 600
MIN_WORDS = 4
_FILLER = r"(?:(?:and|also|ok|okay|so|but|please|no|yes|oh|btw|remember|important|note)[,:.!]? +)*"
_FROM_NOW = (
    r"(?:from now on|going forward|from here on(?: out)?|in (?:the )?future,? (?:always|never))"
)
_HERE = r"(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|code base)\b"
_ORDER = r"(?:you (?:must|should) |we )?(?:always|never(?! mind)) "
_LASTING = re.compile(
    rf"""(?i)^{_FILLER}(?:{_FROM_NOW}\b|{_HERE},? {_FILLER}{_ORDER}"""
    rf"|(?:{_ORDER}|don'?t ever |do not ever ).*{_HERE}"
    r"|(?:new|standing|house) rule:|our (?:convention|policy|rule) is\b"
    r"|ab (?:jetzt|sofort)\b|von (?:nun|jetzt) an\b|désormais\b|à partir de maintenant\b"
    r"|a partir de (?:ahora|agora)\b|de ahora en adelante\b|отныне\b|впредь\b"
    r"|今後は|これからは|以后都|从现在开始|从现在起)"
    r"|\bfrom now on\b[.!]*$"
)
# "Always use pnpm." is an order, and "Always the same error." is not. So the verb must be known.
_BARE_ORDER = re.compile(
    rf"(?i)^{_FILLER}(?:always|never(?: ever)?) (?:use|run|write|commit|push|force|merge|rebase"
    r"|squash|open|create|add|keep|ask|check|update|edit|touch|delete|remove|put|prefer|include"
    r"|make|deploy|skip|name|answer|reply|sign|format|test|modify|change|call|log|store|pin|try)\b"
)
# It is about one task, is a musing, or cannot be understood without what came before it.
_DOUBTFUL = re.compile(
    r"(?i)[?？:：]\W*$|\b(?:for now|today|this time|maybe|perhaps|might|i think|i wonder|i guess"
    r"|i['’]?ll|i will|i['’]m|i am|until"
    r"|this(?! (?:repo|project|code ?base))|these|those"
    r"|(?:do|use|like|run|keep|make|with) (?:that|it|them)"
    r"|(?:the|that) (?:session|conversation|chat))\b"
)
_LIST_MARK = re.compile(r"^(?:[-*•]|\d+[.)]) +")


def sentences(typed: str) -> list[str]:
    return [_LIST_MARK.sub("", line) for line in split_lines(typed)]


def rules_in(typed: str) -> list[str]:
    if len(typed) > MAX_PROMPT_CHARS:
        return []
    found = sentences(typed)
    # After a task's description, "Always ..." more often describes the program that is asked for.
    opening = list(takewhile(_BARE_ORDER.search, found))
    lasting = (line for line in found if line in opening or _LASTING.search(line))
    return list(filter(_is_plain, lasting))


def is_long_enough(text: str, words: int = MIN_WORDS) -> bool:
    """Chinese and Japanese have no spaces, and about two characters to a word."""
    return len(text.split()) + sum(char >= "\u3040" for char in text) // 2 >= words


def _is_plain(line: str) -> bool:
    fits = is_long_enough(line, 3) and len(line.encode(errors="replace")) <= MAX_RULE_BYTES
    is_empty = re.fullmatch(rf"(?i){_FILLER}{_FROM_NOW}\W*", line)
    return fits and not is_empty and not _DOUBTFUL.search(line)
