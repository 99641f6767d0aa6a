"""Separates what an agent found or decided from its announcements of the next tool call.

In any language, the last sentence before a tool call usually announces that call, and a message
with little else is not worth keeping. In English, the wording also reveals announcements elsewhere
in a message.
"""

from lintai.capture.turns.markdown_cuts import BREAK, blocks_of, has_code
from lintai_projections.language.patterns import lazy_pattern

# A shorter message says little, like "That worked." or "All tests pass."
SUBSTANTIAL_CHARS = 60
# What follows a failure, or names a cause, is worth keeping even if it is short.
SHORTEST_REMARK = 25
# A longer sentence does more than announce.
ANNOUNCEMENT_CHARS = 160
UNKNOWN_LANGUAGE_ANNOUNCEMENT_CHARS = 110

_SENTENCE = lazy_pattern(
    r"(?s).(?:[^.!?。！？]*+[.!?])*?[^.!?。！？]*+"
    r"(?:[.!?](?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\**\s+(?![a-z])|[。！？]\s*|\Z)"
)
_STRUCTURE = lazy_pattern(r"(?m)^\s*+(?:[-*+>|#]|\d+[.)])(?:\s|#|-)")
_OPENER = (
    r"(?:(?:ok(?:ay)?|good|great|perfect|excellent|alright|right|now|next|first|then|finally|also"
    r"|so|and|but|wait|actually|meanwhile|hmm)\b[\s,.!:—–-]*+)*+"
)
_INTENT = (
    r"(?:let me|let['’]s|I['’]ll|I will|I['’]m going to|I (?:\w+ )?(?:need|want) to|I should"
    r"|time to|we need to)\b"
)
_ANNOUNCES = lazy_pattern(
    rf"(?i){_OPENER}{_INTENT}|(?:now|next),? (?!(?:I|we|it|they|there|this|that|the|all|both)\b)"
)
_TRAILING_ANNOUNCEMENT = lazy_pattern(r"(?is)(?: [—–-]|[,;]) (?:so |and |but |now )*let me\b.*")
_LOOKS = lazy_pattern(
    rf"(?i){_OPENER}{_INTENT} (?:\w+ ){{0,2}}?(?:check|look|read|see|verify|confirm|search|find"
    r"|explore|examine|investigate|inspect|review|trace|run|re-?run|understand|start|test|get)\b"
)
_FILLER = lazy_pattern(
    rf"(?i){_OPENER}(?:(?:good|great|excellent|fair) (?:question|point|catch|idea|call)"
    r"|you['’]re (?:absolutely )?right|found it|got it|I see|interesting"
    r"|I (?:now |can )?(?:see|understand)(?: the(?: \w+){1,2})?(?: now)?"
    r"|I(?: now)? (?:have|see|understand) (?:\w+ ){0,4}"
    r"(?:picture|understanding|context|information|everything|what I need)(?: [^.:;—]{0,60})?"
    r")?[.!]?\s*"
)
_CLEAR_PICTURE = lazy_pattern(
    r"(?i)\b(?:picture|understanding|context|information|everything|what I need)\b"
)
_REASON = lazy_pattern(
    r"(?i)\b(?:because|since(?! then| (?:the )?last| `?v?\d)|instead|rather than|so that|to avoid"
    r"|otherwise|weil|statt|porque|en lugar de|parce que|au lieu de|perché|потому что|вместо)\b"
    r"|ため、|ので|代わりに|因为|때문"
)
_CAUSE = lazy_pattern(
    r"(?i)\b(?:caused by|(?:is|was) the (?:problem|(?:root )?cause|culprit|bug|issue)"
    r"|(?:problem|cause|culprit|bug|issue) (?:is|was)(?! clear| now))\b|原因"
)
# As in "Running the tests now.", where no other verb follows.
_UNDER_WAY = lazy_pattern(
    rf"(?i){_OPENER}(?:launch|runn|spawn|check|kick|start|creat|read|wait|updat|apply|committ|push"
    r"|clean|verify|analy[sz]|shutt|send|dispatch|add|fix|mov|proceed|fetch|writ|rebuild|build)ing\b"
    r"(?!.*\b(?:is|are|was|were|has|had|does|did|will|would|can|shows?|\w+n['’]t|fails|failed"
    r"|works|worked|fixes|fixed|breaks|broke|takes|took|makes|made|gives|gave|causes|needs)\b)"
)
_WIDE = lazy_pattern(r"[^\x00-\u2fff]")
_HEADING = lazy_pattern(r"#+ .*|\*\*[^*\n]*\*\*:?|-{3,}")
_ENGLISH = lazy_pattern(r"(?i)\b(?:the|is|are|and|of|with|that|this|it|not|has|have|from|but)\b")


def without_narration(text: str, after_failure: bool = False) -> str:
    """Returns the findings in a message that came before a tool call, or "" if it has none."""
    blocks = blocks_of(text)
    kept = []
    for number, block in enumerate(blocks, 1):
        if not _is_paragraph(block):
            kept.append(block)
            continue
        sentences: list[str] = _SENTENCE.findall(block)
        introduces = number < len(blocks) and block.rstrip("*").endswith(":")
        ending = [sentences.pop()] if introduces else []
        if number == len(blocks) and not after_failure and _announces_call(sentences[-1], text):
            sentences.pop()
        findings = [_finding(sentence, after_failure) for sentence in sentences]
        kept.append("".join(findings + ending).rstrip())
    while kept and (not kept[-1] or _HEADING.fullmatch(kept[-1])):
        kept.pop()  # This heading only introduced the tool call.
    rest = BREAK.join(filter(None, kept))
    if (size := width(rest)) < SHORTEST_REMARK:
        return ""
    return rest if size >= SUBSTANTIAL_CHARS or after_failure or _CAUSE.search(rest) else ""


def without_preamble(answer: str) -> str:
    """Removes narration that opens a final answer, such as "Now I have a clear picture"."""
    first, _, rest = answer.partition(BREAK)
    if not rest or not _CLEAR_PICTURE.search(first) or not _is_paragraph(first):
        return answer
    sentences: list[str] = _SENTENCE.findall(first)
    kept = "".join(s for s in sentences if not _FILLER.fullmatch(s)).rstrip()
    return f"{kept}{BREAK}{rest}".lstrip("\n")


def width(text: str) -> int:
    """Returns the text's length, counting a Chinese, Japanese or Korean character as two."""
    return len(text) if text.isascii() else len(text) + len(_WIDE.findall(text))


def _is_paragraph(block: str) -> bool:
    return not _STRUCTURE.search(block) and not has_code(block)


def _announces_call(sentence: str, message: str) -> bool:
    """Whether a message's last sentence announces a call, judged mostly by its length."""
    if len(sentence) > ANNOUNCEMENT_CHARS:
        return False
    is_short = width(sentence) < UNKNOWN_LANGUAGE_ANNOUNCEMENT_CHARS
    is_open = sentence.endswith((":", "：", "...", "…"))
    if not (_UNDER_WAY.match(sentence) or (is_short and (is_open or not _ENGLISH.search(message)))):
        return False
    return not any(sign.search(sentence) for sign in (_TRAILING_ANNOUNCEMENT, _REASON, _CAUSE))


def _finding(sentence: str, after_failure: bool) -> str:
    """Returns the sentence without its announcement.

    After a failure, an announced change is kept, because it is the fix.
    """
    if len(sentence) < ANNOUNCEMENT_CHARS and _FILLER.fullmatch(sentence):
        return ""
    if _ANNOUNCES.match(sentence):
        if _LOOKS.match(sentence) and len(sentence) <= ANNOUNCEMENT_CHARS:
            return ""
        names_fix = after_failure and "`" in sentence
        if not (names_fix or len(sentence) > ANNOUNCEMENT_CHARS or _REASON.search(sentence)):
            return ""
    elif (
        "let me" in sentence.lower()
        and (tail := _TRAILING_ANNOUNCEMENT.search(sentence))
        and not _REASON.search(tail[0])
    ):
        return _finding(f"{sentence[: tail.start()]}. ", after_failure)
    return f"{sentence[:-1]}." if sentence.endswith(":") else sentence
