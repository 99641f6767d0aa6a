"""Renders stored Markdown as HTML in which nothing runs, loads or is hidden."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from lintai.base.text import GAP
from lintai_projections.language.terms import is_unspaced, spaced, word_terms

# Headings in stored text are demoted by this many levels, below the page's own headings.
HEADING_SHIFT = 2
# A text of nothing but brackets costs time in proportion to this.
MAX_NESTING = 20
_WORD = re.compile(r"\w+(?:[-./:]+\w+)*")
_NAME_PART = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[^\W_A-Z]+")
_ROW_MARK = re.compile(r"^(?:[-*+>]|#{1,6}) +")
_FENCE_ROW = re.compile(r"(?m)^[ \t]*(`{3,}(?!.*`)|~{3,})(.*)")
# Asterisks are emphasis only at the outer edge of a word. In `src/**/*.py`, `a*b` and `count(*)`
# they are text. Scripts without spaces have no such edge, so any letter beyond ASCII counts as one.
_ASTERISKS = re.compile(r"\*+")
_OPENS = re.compile(r"""(?<![^\s(\["'\x80-\U0010ffff])\*++(?![\s/._,)\]])""")
_CLOSES = re.compile(r"""(?<![\s/_(\[])\*++(?=$|[\s)\]"',;:!?\x80-\U0010ffff-]|\.(?!\w))""")
Wanted = Set[str]  # The index terms to highlight.


def markdown(text: str, wanted: Wanted = frozenset()) -> Markup:
    tokens = _parser.parse(_with_fences_paired(text))
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + HEADING_SHIFT, 6)}"
        elif style := token.attrs.pop("style", ""):  # The security policy forbids inline styles.
            token.attrs["class"] = str(style).removeprefix("text-align:")
    return Markup(_parser.renderer.render(tokens, _parser.options, {"wanted": wanted}))


def inline(line: str, wanted: Wanted = frozenset()) -> Markup:
    """Renders a single line. It gets no links, since it may be shown inside a link."""
    line = _ROW_MARK.sub("", line)
    return Markup(_parser.renderInline(line, {"wanted": wanted, "flat": True}))


def highlighted(text: str, wanted: Wanted) -> Markup:
    pieces, done = [], 0
    for start, end in _matches(text, wanted) if wanted else ():
        pieces += [escape(text[done:start]), Markup("<mark>%s</mark>") % text[start:end]]
        done = end
    return Markup().join([*pieces, text[done:]])


def _with_fences_paired(text: str) -> str:
    """Adds the code fence that was cut out with the middle of a long text, if one was."""
    head, gap, tail = text.rpartition(GAP)
    before, after = _FENCE_ROW.findall(head), _FENCE_ROW.findall(tail)
    if not gap or len(before) % 2 == len(after) % 2:
        return text
    if len(before) % 2:
        return f"{head}\n{before[-1][0]}{gap}\n{tail}"
    fence, language = after[0]
    return text if language else f"{head}{gap}{fence}\n{tail}"


def _literal_asterisks(state: StateInline, silent: bool) -> bool:
    """A rule for the parser, which takes asterisks as text unless they can be emphasis."""
    source, at = state.src, state.pos
    found = _ASTERISKS.match(source, at, state.posMax)
    if not found:
        return False
    is_quoted = source[at - 1 : at] + source[found.end() : found.end() + 1] in ("''", '""')
    if not is_quoted and (_OPENS.match(source, at) or _CLOSES.match(source, at)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _matches(text: str, wanted: Wanted) -> Iterator[tuple[int, int]]:
    """Yields the spans to highlight.

    In identifiers and unspaced scripts, only the matching parts.
    """
    for found in _WORD.finditer(text):
        start = found.start()
        for word in spaced(found[0]).split():
            spans = _in_word(word, wanted) if wanted & set(word_terms[word]) else []
            yield from ((start + first, start + last) for first, last in _merged(spans))
            start += len(word)


def _in_word(word: str, wanted: Wanted) -> list[tuple[int, int]]:
    if is_unspaced(word):
        pieces = ((at, at + size) for size in (1, 2) for at in range(len(word) - size + 1))
        return [(first, last) for first, last in pieces if word[first:last] in wanted]
    parts = [p.span() for p in _NAME_PART.finditer(word) if wanted & set(word_terms[p[0]])]
    return parts or [(0, len(word))]


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Merges spans that overlap or are one character apart, such as an underscore or a dot."""
    merged: list[tuple[int, int]] = []
    for first, last in sorted(spans):
        if merged and first <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(merged[-1][1], last)
        else:
            merged.append((first, last))
    return merged


class _Renderer(RendererHTML):
    def text(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return str(highlighted(tokens[idx].content, env["wanted"]))

    def code_inline(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return f"<code>{self.text(tokens, idx, options, env)}</code>"

    def fence(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        code = self.code_inline(tokens, idx, options, env)
        return f'<pre tabindex="0">{code}</pre>\n'

    def link_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Gives a link a tooltip with its real target, whatever its text says."""
        target = escape(tokens[idx].attrs["href"])
        opening = f'<a class="away" href="{target}" title="{target}" rel="noreferrer">'
        return "" if "flat" in env else opening

    def link_close(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        return "" if "flat" in env else "</a>"

    def em_open(self, tokens: Sequence[Token], idx: int, options: Any, env: Any) -> str:
        """Underscores are more often a name, as in `__init__.py`, than emphasis."""
        token = tokens[idx]
        return token.markup if "_" in token.markup else self.renderToken(tokens, idx, options, env)

    code_block = fence
    em_close = strong_open = strong_close = em_open


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        options = {"html": False, "breaks": True, "maxNesting": MAX_NESTING}
        super().__init__("js-default", options, renderer_cls=_Renderer)
        # Each of these would load something, or show other characters than are stored.
        self.disable(["image", "reference", "entity", "escape"])
        self.inline.ruler.before("emphasis", "literal_asterisks", _literal_asterisks)

    def validateLink(self, url: str) -> bool:
        return url.startswith(("http://", "https://"))


_parser = _Parser()
