"""What is known of a prompt before any search: its author, its wording, and whether it is first.

Every prompt in a project is on the project's topics, so shared words say little about whether
memory would help. Memory mostly helps at the start of a conversation, and when the user refers to
the past.
"""

import re
from functools import cached_property
from sqlite3 import Connection

from msgspec import Struct

from lintai.base.text import as_query
from lintai.capture.turns.prompt_parts import split_prompt
from lintai.recall.ranking.named import names_in
from lintai.recall.term_weights import has_subject
from lintai_projections.folds import mentions, segments

# A longer prompt is a task, even if it is worded as a question.
QUESTION_BYTES = 200

# The wording of what the user typed. Each is matched against the text in lower case.
_WORDINGS = {
    # "Why did we drop it?", "We decided on cents."
    "past": r"""\b(?: (?:did|had|were|have)(?:n['’]?t)?\ (?:we|i|you)
        | (?:what|which|why|how|where|when|who)(?:\ \w+){0,3}\ (?:was|were|did|happened)
        | (?:we|you|i)\ (?:(?:just|recently|already|once|ever)\ )?
          (?:\w+ed|said|had|chose|did|went|wrote|made|set|were|put|took|gave|built|found)
        | haben\ wir | hatten\ wir | wurden? | decidimos | hicimos | fizemos | (?:avons|avions)-nous
        | on\ a\ \w+é | мы\ \w+ли )\b | だっけ | でした | ました[かが]""",
    # "As last time", "We had this before."
    "back": r"""\b(?: (?:last|other|that)\ (?:time|week|month|session|day|night) | earlier
        | previous(?:ly)? | recent(?:ly)? | back\ then | originally | remind\ me | remember
        | yesterday | used\ to | ago | damals | gestern | letztes\ mal | ayer | la\ última\ vez
        | hier\ soir | la\ dernière\ fois | ontem | вчера | в\ прошлый\ раз )\b
        | \b(?:before|again)\s*[?.,:] | 上次 | 之前 | 当时 | 前回 | 以前 | 先日 | 지난번""",
    # "It still fails", "I don't see it anymore."
    "still": r"\b(?:still|any\ ?more|no\ longer|again|regression|c[ao]me\ back|immer\ noch)\b|まだ",
    "asks": r"""^\W*(?:(?:so|and|but|ok|okay)\W+)?
        (?: what|which|why|how|where|when|who|did|is|are|was|were|do|does
          | warum|wieso|welche\w?|wie|wo|por\ qu[eé]|qu[eé]|cu[aá]l|c[oó]mo|pourquoi|quel(?:le)?
          | qual|почему|как\w*|что|где )\b
        | なぜ | どうして | どの | 何 | [すた]か[？?] | 为什么 | 什么 | 怎么""",
    "question_mark": r"[?？]",
    # "How do I exit vim?" is about the world at large.
    "in_general": r"""^\W*(?: how\ (?:do|can|would|should)\ (?:i|you) | how\ (?:to|does) | explain
        | what\ (?:is|are|does|causes)(?!\ (?:the|our|my)\b)
        | what(?:['’]s|\ is)\ the\ (?:best|difference)
        | (?:write|create|implement|generate|build|draw|show\ me)\ an? )\b""",
    # "Add a test", "Please rename it."
    "order": r"""^\W*(?:(?:can\ you|can\ we|let['’]?s|please)\s+)?
        (?:add|create|make|remove|rename|replace|write|implement|run|use|commit|push|apply)\b""",
    # "The importer" and "our CI" are things that the reader is expected to know.
    "definite": r"\b(?:the|that|those|our|we)\b",
}
# The shortest patterns come first, because a cold hook compiles only those that it reaches.
_LOOKING_BACK = ("question_mark", "still", "asks", "back", "past")


class Situation(Struct, frozen=True, dict=True):
    typed: str
    query: str  # Typed and pasted text. Empty for a plan, a notification or an agent's message.
    segment: int | None  # This conversation's segment, if it has a turn that the agent has seen.
    has_new_names: bool  # The prompt names a PR, ticket or commit from earlier conversations only.

    @cached_property
    def wording(self) -> frozenset[str]:
        return frozenset(filter(self._is_worded, _WORDINGS))

    @property
    def opens(self) -> bool:
        return self.segment is None

    @property
    def is_question(self) -> bool:
        """A question's answer may be of any age, while a task mostly continues the latest work."""
        is_short = len(self.query.encode()) <= QUESTION_BYTES
        return (
            is_short
            and {"asks", "past"} & self.wording != set()
            and "question_mark" in self.wording
        )

    @property
    def may_need_memory(self) -> bool:
        """False for "yes, go on", and for an instruction in the middle of a conversation."""
        has_cause = self.opens or any(map(self._is_worded, _LOOKING_BACK))
        return self.has_new_names or (has_cause and has_subject(self.query))

    def _is_worded(self, name: str) -> bool:
        return bool(self.typed and re.search(_WORDINGS[name], self.typed.lower(), re.VERBOSE))


def read(db: Connection, scope: int, session: str, prompt: str) -> Situation:
    parts = split_prompt(prompt)
    typed, query = (
        as_query("\n".join(text for origin, text in parts if origin in origins))
        for origins in (("typed",), ("typed", "pasted"))
    )
    segment = segments.of_session(db, scope, session)
    is_new = any(_is_new(db, scope, segment, name) for name in names_in(query))
    return Situation(typed, query, segment, is_new)


def _is_new(db: Connection, scope: int, segment: int | None, name: str) -> bool:
    if not mentions.is_mentioned(db, scope, name):
        return False
    return segment is None or not mentions.is_mentioned(db, scope, name, segment)
