"""Recognises text that was pasted into a prompt without any mark from the client.

Fenced and quoted text is a paste. So are lines that look like a program's output, and somebody
else's prose where the user introduces it as such or it reads like a code review. A paste runs on
until a paragraph sounds like a person talking. In doubt, text counts as typed.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal

from lintai_projections.language.patterns import lazy_pattern

Kind = Literal["typed", "pasted"]
# A paragraph has up to three stretches, in this order.
_KINDS: tuple[Kind, ...] = ("typed", "pasted", "typed")

# Nobody types more than this. Only the two ends of a longer prompt are examined.
MAX_EXAMINED_CHARS = 64_000
LINE_CHARS = 300  # How much of a line is matched against the patterns.
SHORT_LINE_CHARS = 80  # A shorter line is not searched for a paste within it.
MAX_SENTENCES = 5  # The most sentences that the user may type after a paste on the same line.
REVIEW_CHARS = 200  # The shortest paragraph that counts as a code review by its wording alone.

_FENCE = lazy_pattern(r'(```|""")(?s:.*?)(?:\1`*+|\Z)')
_LONG_QUOTE = lazy_pattern(rf'(?<!\S)("[^\s"][^"\n]{{{REVIEW_CHARS},}}+")(?!\w)')
_OUTPUT = lazy_pattern(
    r"""(?x) \s*+ (?:
        [>$%❯➜⏺⎿●✔✓✗✘✖⚠│┃├└┌╭╰] \s | [─━═]{3} | [{}\[\]()][\s,;{}\[\]()]*$ | \{\s*" | \^+~*$
      | \S+@\S+ .{0,80}? [$%\#] \s                          # A shell's prompt.
      | \[? (?: \d{4}[-/]\d\d[-/]\d\d[T\ ] | [A-Z][a-z]{2}\ +\d+\ )? \d\d:\d\d:\d\d
      | \d\d?[./]\d\d?[./]\d{4},?\ \d\d?:\d\d:\d\d
      | \[? (?: DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL|FAIL(?:ED)?|PASS(?:ED)? ) (?: [\]:\t] | $ )
      | (?: fatal|error|panic|warning|hint|remote|Error|Warning|npm\ (?:ERR!|error) ) (?:\[\w+\])? :
      | [\w.]* [a-z] (?: Error|Exception ) (?: :|$ ) | Traceback\ \( | File\ ".*",\ line\ \d
      | at\ .* :\d+ \)? (?:\ \{)? $ | [\w./\\@-]+ \.\w+ :\d+ (?: :\d+ )? : \s
      | ---\ (?: FAIL|PASS|a/ ) | ===+\ \w | \+\+\+\ | @@\ | diff\ --git | [+-] (?: \t|\ {3} )
      | "[\w.-]+": \s | </?[a-zA-Z][\w-]* (?: \ [\w-]+=.* )? > \s* (?: <.* )? $ | // \s
      | [\w.-]+ = \S+ $ | (?: \S*\ ){0,6}? \w+=\S+ \ \w+=\S+ \ \w+= | .* (?: \)\ ?\{ | \); ) $
    )"""
)
# The headings that review tools put on a finding.
_FINDING = lazy_pattern(
    r"(?i)\W{0,6}(?:(?:critical|high|medium|low) severity|severity: \w+|potential issue\b.{0,30}"
    r"|suggested change|comment on lines? [+-]?\d.{0,20})\W{0,6}$"
)
_INTRODUCES = lazy_pattern(
    r"""(?ix) (?: \b (?: said|says|wrote|commented|replied|reported|suggested|printed|shows )
                  (?:\ this|\ the\ following)?
      | \b (?: got|getting|received|seeing|another|this|these|following|here(?:'s|\ is|\ are) ) \b
        (?: (?!\b(?:my|our)\b) [^.?!:] ){0,30}?
        \b (?: feedback|comment|review|finding|error|output|log|warning|response|reply|console )s?\b
        [^?!:]{0,80}
    ) \s? : \s* $"""
)
# Output that was pasted into the middle of a line.
_INLINE_OUTPUT = lazy_pattern(
    r"""(?x) (?<=\s) (?: \[(?:DEBUG|INFO|WARN|WARNING|ERROR)\] | ---\ FAIL | \{"\w+": | [❯⏺⎿]\s
      | (?: \d{4}[-/]\d\d[-/]\d\d[T\ ] | [A-Z][a-z]{2}\ +\d+\ ) \d\d:\d\d:\d\d \S*\ \S+\ \S*[\[\]:|]
      | \d\d?[./]\d\d?[./]\d{4},?\ \d\d?:\d\d:\d\d\ \S*[\[\]:|]
      | Traceback\ \( )"""
)
_SENTENCE_END = lazy_pattern(r"""(?<=[.!?"}])\s+""")
# A reviewer describes the code and says what is wrong with it, where a user would give an order.
_DESCRIBES = lazy_pattern(
    r"""\W{0,3}(?:(?:The|This|When|After|Before|If|In|All|Missing)\b|\w*[a-z][A-Z_(])"""
)
_FINDS_FAULT = lazy_pattern(r"\b(?:but|However|silently|instead of|rather than|doesn't|lacks?)\b")
_ADVICE = lazy_pattern(r"(?:\bC|, c)onsider (?:\w+ing|either|whether|a|an)\b")
_REVIEWER = lazy_pattern(
    rf"{_ADVICE.pattern}|\b(?:This (?:could|can|may|will|would|means|causes|creates"
    r"|makes|leads|breaks)|(?:could|can|may|will) (?:cause|lead|result))\b"
)
_IDENTIFIER = lazy_pattern(r"[a-z][A-Z]|\w_\w|\w\(\)|`\w|\w\.[a-z]{2,4}\b")
_QUOTED = lazy_pattern(r'"[^"\n]{0,200}"|`[^`\n]{0,200}`')
_TALK = lazy_pattern(
    r"""(?x) \b (?: I | i(?=[\ '’]) | [Ww]e | me | my | [Oo]ur | [Ll]et['’]?s | [Pp]lease | pls
                  | [Cc]an\ you ) \b (?!/)
      | [?？] (?:\s|$) | [\u3040-\u30ff]{3}"""
)
_INSTRUCTION = lazy_pattern(
    r"(?i)(?:always|never|do not|don['’]?t|from now on|fix|investigate|debug|address|explain"
    r"|analy[sz]e|make sure|help|why|what|how|also|and|but|so|ok|okay)\b(?!:)"
)


def split_pastes(text: str) -> list[tuple[Kind, str]]:
    """Returns the typed and the pasted stretches in order. No word of the text is lost."""
    runs = groupby(_pieces(text), key=lambda piece: piece[0])
    return [(kind, "".join(text for _, text in pieces)) for kind, pieces in runs]


def _pieces(text: str) -> Iterator[tuple[Kind, str]]:
    if len(text) > MAX_EXAMINED_CHARS:
        end = MAX_EXAMINED_CHARS // 8
        opening = text[:end].rpartition("\n")[0]
        closing = text[-end:].rpartition("```")[2].partition("\n")[2]
        yield from _pieces(opening)
        yield "pasted", text[len(opening) : len(text) - len(closing)]
        yield from _unfenced(closing, in_paste=True)
        return
    done = 0
    for fence in _FENCE.finditer(text):
        is_closed = fence[0].count(fence[1]) > 1
        if "\n" in fence[0] and (is_closed or text[fence.start() - 1 : fence.start()] in "\n"):
            yield from _quoted(text[done : fence.start()])
            yield "pasted", fence[0]
            done = fence.end()
    yield from _quoted(text[done:])


def _quoted(text: str) -> Iterator[tuple[Kind, str]]:
    """Splits text without fences. A long passage in quotation marks counts as pasted."""
    for kind, piece in _unfenced(text):
        for n, part in enumerate(_LONG_QUOTE.split(piece) if kind == "typed" else [piece]):
            yield "pasted" if n % 2 else kind, part


def _unfenced(text: str, in_paste: bool = False) -> Iterator[tuple[Kind, str]]:
    paragraphs = _paragraphs(text)
    reviews = set(_long_reviews(paragraphs))
    starts = [0 if n in reviews else _paste_start(lines) for n, lines in enumerate(paragraphs)]
    last_paste = max((n for n, start in enumerate(starts) if start is not None), default=-1)
    is_quoting = False  # Somebody else's prose is expected, and not just a program's output.
    for n, (lines, start) in enumerate(zip(paragraphs, starts, strict=True)):
        whole = "".join(lines)
        is_titled = n < last_paste and bool(_FINDING.match(paragraphs[n + 1][0]))
        continues = is_quoting or (in_paste and (n < last_paste or _is_ragged(lines)))
        if (continues or is_titled) and not _is_talk(lines[0] if start else whole):
            start = 0
        end = len(lines)
        if start is None:
            start = end
        elif start < end - 1 and _is_talk(lines[-1]) and not _is_output(lines[-1]):
            end -= 1
        for kind, part in zip(_KINDS, (lines[:start], lines[start:end], lines[end:]), strict=True):
            if part:
                yield kind, "".join(part)
        in_paste = start < end == len(lines)
        if in_paste:
            is_finding = n in reviews or bool(_FINDING.match(lines[0])) or _is_review(whole)
            is_quoting = is_quoting or is_finding
        else:
            is_quoting = _introduces(lines[-1])


def _long_reviews(paragraphs: list[list[str]]) -> Iterator[int]:
    """Yields the indexes of paragraphs in reviews that describe a fault and later give advice."""
    texts = ["".join(lines) for lines in paragraphs]
    start = None
    for n, text in enumerate(texts):
        if start is not None and _ADVICE.match(text):
            if len(_IDENTIFIER.findall("".join(texts[start : n + 1]))) > 1:
                yield from range(start, n + 1)
            start = None
        elif _is_talk(text):
            start = None
        elif start is None and _DESCRIBES.match(text):
            start = n


def _paragraphs(text: str) -> list[list[str]]:
    """Returns each paragraph as a list of lines, which keep the white space after them."""
    paragraphs: list[list[str]] = [[]]
    is_closed = False
    for line in text.lstrip("\n").splitlines(keepends=True):
        if not line.isspace():
            paragraphs += [[]] if is_closed else []
            paragraphs[-1] += _cut_at_pastes(line)
            is_closed = False
        elif paragraphs[-1]:
            paragraphs[-1][-1] += line
            is_closed = True
    return [lines for lines in paragraphs if lines]


def _cut_at_pastes(line: str) -> list[str]:
    """Splits a line where a paste begins or ends in the middle of it."""
    if len(line) < SHORT_LINE_CHARS:
        return [line]
    start = 0
    if not _is_output(line):
        colon = line.find(": ", 0, LINE_CHARS) + 2
        if found := _INLINE_OUTPUT.search(line):
            start = found.start()
        elif colon > 1 and _is_review(line[colon : colon + LINE_CHARS]):
            start = colon
    end = len(line)
    for sentence in reversed(list(_SENTENCE_END.finditer(line.rstrip(), start))[-MAX_SENTENCES:]):
        if not _is_talk(line[sentence.end() : end]):
            break
        end = sentence.end()
    if not (_is_output(line[start:end]) or _is_review(line[start:end])):
        return [line]
    return [part for part in (line[:start], line[start:end], line[end:]) if part]


def _paste_start(lines: list[str]) -> int | None:
    """Returns the index of the line at which a paste begins, judging by this paragraph alone."""
    whole = "".join(lines)
    if _is_review(whole):
        return int(len(lines) > 1 and _introduces(lines[0]))
    if len(whole) > REVIEW_CHARS and all(line.startswith("  ") for line in lines):
        return 0  # A terminal indents what the agent wrote.
    for n, line in enumerate(lines):
        if n and _introduces(lines[n - 1]) and not _is_talk(line):
            return n
        if _is_output(line) or _FINDING.match(line[:LINE_CHARS]) or _is_review(line):
            # The lines before it are output too, back to where the user was talking.
            while n > 1 and not _is_talk(lines[n - 1]) and not lines[n - 1].rstrip().endswith(":"):
                n -= 1
            return n
    return None


def _is_output(line: str) -> bool:
    start = line.strip()[:LINE_CHARS]
    # A person may add a question to an error on the same line.
    is_asking = start.endswith(("?", "？")) and start[0] not in ">❯"
    return not is_asking and bool(_OUTPUT.match(start) or _INLINE_OUTPUT.match(f" {start}", 1))


def _is_ragged(lines: list[str]) -> bool:
    """Whether a paragraph is indented or set in columns, as output is and typing is not."""
    return any(line.startswith(("  ", "\t")) or "   " in line.strip() for line in lines)


def _is_review(paragraph: str) -> bool:
    if len(paragraph) < REVIEW_CHARS or _is_talk(paragraph):
        return False
    names = len(_IDENTIFIER.findall(paragraph))
    is_finding = names > 2 and _DESCRIBES.match(paragraph) and _FINDS_FAULT.search(paragraph)
    return bool(is_finding or (names > 1 and _REVIEWER.search(paragraph)))


def _introduces(line: str) -> bool:
    line = line.rstrip()
    return line.endswith(":") and bool(_INTRODUCES.search(line[-LINE_CHARS:]))


def _is_talk(text: str) -> bool:
    """Whether the text sounds like a person who addresses the agent."""
    if text.startswith(("  ", "\t")):
        return False
    return bool(_INSTRUCTION.match(text) or _TALK.search(_QUOTED.sub("", text)))
