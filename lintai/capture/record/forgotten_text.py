"""Finds the text to hide in a turn that erased memories and also did other work.

Such a turn quotes the erased text in its request, in the tool call, and often in its answer. A
clause is hidden if it speaks of forgetting, contains a name from the erased text, or shares two
consecutive words with that text. A preview of an erasure counts as an erasure.
"""

import json
import re
from collections.abc import Iterator
from itertools import pairwise

from lintai.base.spelling import comparable, rendered, words_in
from lintai.base.text import head_and_tail
from lintai.capture.entries import Interrupted, ToolCall, ToolResult
from lintai.capture.redaction.pattern import MASK, Span
from lintai.capture.turns.own_use import asks_to_forget, forgets, quotes_memory
from lintai.capture.turns.turn import Turn
from lintai_projections.language.patterns import lazy_pattern
from lintai_projections.language.stopwords import STOPWORDS

# This much of each call, output or message is searched for the text.
SCANNED_BYTES = 32_000
# With fewer words left, as in "Yes, please do", the request asked for nothing else.
LEAST_OTHER_WORDS = 4

_MATCHING = lazy_pattern(
    r"""(?x) (?:--matching[ =]|matching\\?":[ ]?)
    (?: \\?" (?P<double> (?:[^"\\]|\\[^"])*+ ) | ' (?P<single> [^']*+ )
      | (?P<bare> [^\s;|&]++ ) )"""
)
_OF_FORGETTING = lazy_pattern(
    r"""(?ix) \b
    (?: forg[eo]t\w* | eras(?:e[sd]?|ing|ure) | memories | (?:from|in)[ ](?:\w+[ ])?memory ) \b"""
)
_SENTENCE = lazy_pattern(r"(?:[^\n.!?;,。]|[.!?](?=[^\s*`])|,(?! (?:and|but|then)\b))+")
_CLAUSE_START = lazy_pattern(r"(?:,| and| then| also) ")
_REFERS_BACK = lazy_pattern(r"(?i)\W*(?:it|its|that|this|he|she|they|his|her|their|those|these)\b")
_NAME = lazy_pattern(r"(?<=[\w,] )[`*\"“]*([^\W\d_a-z][\w-]{2,})|\b((?=[\w-]{0,40}\d)[\w-]{4,})")


class ForgottenText:
    def __init__(self, turn: Turn) -> None:
        calls = [call for call in turn.calls.values() if forgets(call)]
        wanted = [text for call in calls for text in _matching(call)]
        # A call without `--matching` erased by id. The text is then only in the output of the
        # turn's calls that read memory.
        shown = _outputs(turn, calls if wanted else [*filter(quotes_memory, turn.calls.values())])
        self._phrases = {phrase for text in wanted if (phrase := comparable(rendered(text)))}
        self._names: set[str] = set()
        self._pairs: set[tuple[str, str]] = set()
        request = "\n".join(head_and_tail(part.text, SCANNED_BYTES) for part in turn.request())
        asked = [request[start:end] for start, end in self.spans(request)]
        for text in (*(f"a {text}" for text in wanted), *asked, *(() if wanted else shown)):
            names = (word for found in _NAME.findall(text) for word in words_in("".join(found)))
            self._names.update(name for name in names if len(name) > 2 and name not in STOPWORDS)
        for text in (*wanted, *asked, *shown):
            self._pairs.update(_pairs(words_in(text)))
        self._rest = words_in(_without(request, list(self.spans(request))))

    def leaves_a_request(self) -> bool:
        return len(self._rest) >= LEAST_OTHER_WORDS

    def spans(self, text: str) -> Iterator[Span]:
        """Yields a span from the first clause that mentions the text to the end of its sentence."""
        is_hidden = False
        for sentence in _SENTENCE.finditer(text):
            said = sentence[0]
            if not re.search(r"\w", said.replace(MASK, "")):
                continue
            refers_back = is_hidden and bool(_REFERS_BACK.match(said))
            is_hidden = refers_back or self._mentions(said)
            if is_hidden:
                start = 0 if refers_back else self._clause_start(said)
                yield sentence.end() - len(said[start:].lstrip()), sentence.end()

    def _clause_start(self, sentence: str) -> int:
        start = 0
        for joint in _CLAUSE_START.finditer(sentence):
            if self._mentions(sentence[start : joint.start()]):
                break
            start = joint.end()
        # A phrase may span two clauses, and then no single clause matches.
        return start if self._mentions(sentence[start:]) else 0

    def _mentions(self, text: str) -> bool:
        text = text.replace(MASK, " ")
        # Rendered Markdown drops a link's address, which may contain the text too.
        words = words_in(text) + words_in(re.sub(r"[\[\]<>]", " ", text))
        plain = f"{comparable(rendered(text))}\n{comparable(text)}"
        return (
            bool(_OF_FORGETTING.search(text))
            or any(phrase in plain for phrase in self._phrases)
            or not self._names.isdisjoint(words)
            or not self._pairs.isdisjoint(_pairs(words))
        )


def only_forgets(turn: Turn) -> bool:
    """Whether the turn erased memories, or previewed that, and did nothing else worth keeping."""
    if not turn.forgets or turn.effects.edits:
        return False
    has_worked = any(c.kind != "other" and not quotes_memory(c) for c in turn.calls.values())
    return not (has_worked and ForgottenText(turn).leaves_a_request())


def may_be_forgetting(turn: Turn) -> bool:
    """Whether this turn may be the one that is now asking to forget.

    The client has not always written the tool call to the transcript yet.
    """
    if turn.finished or (turn.entries and type(turn.entries[-1][1]) is Interrupted):
        return False
    return turn.forgets or any(map(asks_to_forget, turn.messages()))


def _matching(call: ToolCall) -> Iterator[str]:
    given = call.target if call.kind == "command" else json.dumps(call.input, ensure_ascii=False)
    for found in _MATCHING.finditer(given[:SCANNED_BYTES]):
        text = found["double"] or found["single"] or found["bare"] or ""
        yield from _SENTENCE.findall(text.replace("\\n", "\n"))


def _outputs(turn: Turn, calls: list[ToolCall]) -> list[str]:
    ids = {call.id for call in calls}
    results = (entry for _, entry in turn.entries if type(entry) is ToolResult and entry.id in ids)
    return [head_and_tail(result.output, SCANNED_BYTES).replace("\\n", "\n") for result in results]


def _pairs(words: list[str]) -> Iterator[tuple[str, str]]:
    return pairwise(word for word in words if word not in STOPWORDS)


def _without(text: str, spans: list[Span]) -> str:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return " ".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
