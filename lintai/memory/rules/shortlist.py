"""Ranks what the user has said by how likely it is to be a rule, and groups the repeats.

Two signs count: wording such as "always" or "make sure", and a pair of words that recurs in several
conversations. Neither reliably separates a rule from a request, so a person or an agent must
choose.
"""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log
from typing import NamedTuple

from lintai.base.text import byte_size
from lintai.capture.record.typed_rules import is_long_enough, sentences
from lintai.memory.rules.subjects import subject_terms
from lintai_projections.folds.rules import wording

MAX_SENTENCE_BYTES = 330
_PROHIBITION = (
    r"(?:^|[,.;:-] *|\b(?:we|you|please|and|but|just|let['’]?s) )"
    r"(?:don['’]?t|do not|shouldn['’]?t|should not|not|no|avoid|stop|never) "
    r"(?!know|see|think|sure|have|need|miss|break|work)\w|ないで|禁止|不要"
)
# Each wording with its weight. The weights were set by hand, on real histories.
CUES = (
    (
        2.0,
        r"\b(?:always|never|from now on|going forward|in (?:the )?future|every ?(?:time|where)"
        r"|whenever|wherever|(?:each|every|any) (?:\w+ )?(?:time|commit|change|release|pr)s?"
        r"|rules?|conventions?|polic(?:y|ies)|directive|principle|prefer\w*|remember|by default"
        r"|in general|generally|i told you|as i said|keep in mind|(?:claude|agents|gemini)\.md"
        r"|immer|niemals|toujours|jamais"
        r"|siempre|nunca|sempre|всегда|никогда)\b|必ず|常に|今後|毎回|絶対|総是|总是|永远|每次|必须",
    ),
    (1.5, _PROHIBITION),
    (
        1.0,
        r"\b(?:must|should|make sure|ensure|instead|rather than|only|unless|before|first|manual\w*"
        r"|keep|use|using|i (?:will|want|like))\b|べき|ようにして|として|正し|ないと|应该",
    ),
    # How work is done, rather than what is built.
    (
        1.0,
        r"\b(?:commit|branch|merge|push|prs?|pull request|review|tests?|tdd|lint|release|publish"
        r"|docs?|documentation|readme|changelog|ticket|subagents?|style|naming|comments?|git"
        r"|feedback|code)\b|コミット|ブランチ|テスト",
    ),
    # An imperative.
    (
        1.0,
        r"^(?:(?:yes|no|ok|okay|also|and|but|then|please|instead|let['’]?s)\W+)*"
        r"(?:don['’]?t|do not|no|never|always|use|keep|make sure|write|be|avoid|stop|only|ask"
        r"|follow|prefer|give|put|open|create|run|please)\b",
    ),
)
_CUES = [(weight, re.compile(pattern, re.I)) for weight, pattern in CUES]
# Code, an address or a number ties a sentence to one task.
_SPECIFIC = re.compile(r"https?://|\w\(|[{}=|]|#\d|:\d|\b\d{3,}\b|\w/\w+/\w")
SPECIFIC_PENALTY = 1.0
QUESTION_PENALTY = 0.7
# A long prompt is mostly one task's specification.
LONG_PROMPT_CHARS, LONG_PROMPT_PENALTY = 1200, 1.0
# Rules are short, and a short sentence leaves room in the list for others.
CHAR_PENALTY = 1 / 60
MIN_SCORE = -0.5
# Two words are a pair if at most one other stands between them.
PAIR_REACH = 2
# Two sentences are repeats if they share a pair, and this share of each one's words.
SAME_SHARE = 0.5

Pair = tuple[str, str]


class Statement(NamedTuple):
    text: str
    turn: str
    session: str
    at: int
    in_long_prompt: bool


def statements(typed: str, turn: str, session: str, at: int) -> list[Statement]:
    is_long = len(typed) > LONG_PROMPT_CHARS
    return [
        Statement(" ".join(text.split()), turn, session, at, is_long)
        for text in sentences(typed)
        if is_long_enough(text, 3) and byte_size(text) <= MAX_SENTENCE_BYTES
    ]


def groups(said: Iterable[Statement]) -> Iterable[list[Statement]]:
    """Yields groups of repeated statements, best first. A group's first statement represents it."""
    copies: dict[str, list[Statement]] = defaultdict(list)
    for statement in said:
        copies[wording(statement.text)].append(statement)
    distinct = list(copies.values())
    terms = [subject_terms(same[0].text) for same in distinct]
    pairs = list(map(_pairs, terms))
    holders: dict[Pair, list[int]] = defaultdict(list)
    for number, own in enumerate(pairs):
        for pair in own:
            holders[pair].append(number)
    repeats = {
        pair: log(len({each.session for number in numbers for each in distinct[number]}))
        for pair, numbers in holders.items()
    }
    scores = [_wording_score(same[0]) for same in distinct]
    forbids = [bool(re.search(_PROHIBITION, same[0].text, re.I)) for same in distinct]
    shown: Counter[Pair] = Counter()

    def score(number: int) -> float:
        """A pair that is already listed counts for less, which makes room for other subjects."""
        best = max(repeats[pair] / (1 + 2 * shown[pair]) for pair in pairs[number])
        return scores[number] + best

    def is_repeat(one: int, other: int) -> bool:
        words, others = set(terms[one]), set(terms[other])
        is_alike = len(words & others) >= SAME_SHARE * max(len(words), len(others))
        return is_alike and forbids[one] == forbids[other]

    queue = sorted((-score(number), number) for number, own in enumerate(pairs) if own)
    taken: set[int] = set()
    while queue:
        before, number = heapq.heappop(queue)
        if number in taken or -before < MIN_SCORE:
            continue
        if score(number) < -before:
            heapq.heappush(queue, (-score(number), number))
            continue
        near = {other for pair in pairs[number] for other in holders[pair]} - taken - {number}
        members = [number, *sorted(n for n in near if is_repeat(number, n))]
        taken.update(members)
        shown.update(pairs[number])
        yield [statement for member in members for statement in distinct[member]]


def _pairs(terms: list[str]) -> set[Pair]:
    return {
        (min(first, second), max(first, second))
        for at, first in enumerate(terms)
        for second in terms[at + 1 : at + 1 + PAIR_REACH]
        if first != second
    }


def _wording_score(statement: Statement) -> float:
    text = statement.text
    return (
        sum(weight for weight, cue in _CUES if cue.search(text))
        - SPECIFIC_PENALTY * bool(_SPECIFIC.search(text))
        - QUESTION_PENALTY * text.endswith(("?", "？"))
        - LONG_PROMPT_PENALTY * statement.in_long_prompt
        - CHAR_PENALTY * len(text)
    )
