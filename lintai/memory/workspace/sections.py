"""Finds where the parts of a text begin: the headings of a document, or the definitions in code.

Regular expressions are used instead of parsers, so half-written files work too. If a pattern misses
a definition, its text is still indexed, under the previous label.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from lintai_projections.language.patterns import lazy_pattern

MAX_NAME_CHARS = 120
# How far above a definition its comments and decorators are looked for.
MAX_PREAMBLE_CHARS = 2000


class Part(NamedTuple):
    start: int
    names: tuple[str, ...]  # The enclosing headings or classes, and then the part's own name.


_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)
_MARKDOWN = lazy_pattern(
    r"""^[ \t]*+ (?P<fence> `{3,}+(?![^\n]*`) | ~{3,}+ )
            (?s:.*?) (?: \n[ \t]*+ (?P=fence) [`~]*+ [ \t]*+ $ | \Z )
      | ^[ ]{0,3} (?P<marks> \#{1,6} ) [ \t]++ (?P<title> .+ )
      | (?: \A | (?<=\n\n) ) (?P<underlined> \w.*+ ) \n (?P<line> ={2,} | -{2,} ) [ ]*$""",
    re.VERBOSE | re.MULTILINE,
)
_UNDERLINED = re.compile(r"^(?:[=*#]{3,}\n)? ?(\S.*+)\n([-=~^*#\"+])\2{2,} *$", re.MULTILINE)
_ASCIIDOC = re.compile(r"^(={1,6}) +(.+)", re.MULTILINE)
Heading = tuple[int, int, str]  # Offset, level, title.


def _markdown(text: str) -> Iterator[Heading]:
    front = _FRONT_MATTER.match(text)
    for found in _MARKDOWN.finditer(text, front.end() if front else 0):
        if found["marks"]:
            title = found["title"].rstrip()
            closed = title.rstrip("#")
            yield found.start(), len(found["marks"]), closed if closed.endswith(" ") else title
        elif found["line"]:
            yield found.start(), 1 if found["line"][0] == "=" else 2, found["underlined"]


def _underlined(text: str) -> Iterator[Heading]:
    """Finds reStructuredText headings. Underline styles get their levels in order of first use."""
    levels: dict[str, int] = {}
    for found in _UNDERLINED.finditer(text):
        yield found.start(), levels.setdefault(found[2], len(levels)), found[1]


def _asciidoc(text: str) -> Iterator[Heading]:
    return ((found.start(), len(found[1]), found[2]) for found in _ASCIIDOC.finditer(text))


def _sections(headings: Callable[[str], Iterator[Heading]], text: str) -> Iterator[Part]:
    above: list[tuple[int, str]] = []
    for start, level, title in headings(text):
        above = [*(h for h in above if h[0] < level), (level, title.strip()[:MAX_NAME_CHARS])]
        yield Part(start, tuple(name for _, name in above))


def _definition(pattern: str) -> re.Pattern[str]:
    """Compiles a pattern for definitions, in which the last group that matches is the name.

    If the group `container` matches, as for a class, each member becomes a part of its own.
    """
    return lazy_pattern(rf"\n (?P<indent> [ \t]*+ ) (?: {pattern} )", re.VERBOSE | re.MULTILINE)


_PYTHON = _definition(r"(?: (?:async[ ])? def | (?P<container>class) ) [ ]+ (\w+) (?=[(:\[])")
_BY_KEYWORD = r"""
    (?: (?: export | default | pub(?:\(\w+\))? | public | private | protected | internal | static
          | final | abstract | sealed | partial | async | unsafe | open | override | suspend
          | data | case | local | inline | declare | typedef | const(?=[ ]fn) ) [ ] )*+
    (?: (?P<container> class | interface | trait | object | module | defmodule | namespace | mod
          | extension | protocol | service | record | struct
          | impl (?:<.{0,80}?>)? (?:[ ]\S+[ ]for)? )
        [ ] ([\w.]++) (?![ ]\*?\w+[;,=)\[(]|[ ]\*|;)
      | (?: func (?:[ ]\([^)\n]*+\))? | function\*? | fn | fun | defp? | sub | enum | type
          | message | macro_rules! ) [ ] (?:self\.)? ([\w$.]++[?!]?)
      | (?: const | let | var ) [ ] ([\w$]++) (?::[^=\n]*+)? [ ]=[ ] (?:async[ ])?
        (?= function | \w+[ ]=> | \((?:.*=>|\{?$) ) )"""
# In C-like languages a function has no keyword. It is a name, parameters and an opening brace.
_BY_SHAPE = r"""
    (?! (?:if|else|for|foreach|while|switch|catch|return|do|new|using|lock|try|await|throw)\b )
    (?: [\w:<>,.?\[\]]++ [ *&]++ ){0,8} ([\w:~$]++) [ ]?
    \( (?: [^(){};"']{0,400}+ | \{[^(){};]{0,200}+\}[^(){};]{0,200}+ ) \)
    [^(){};=\n]{0,80}+ \s{0,40}+ \{"""
_KEYWORDS = _definition(_BY_KEYWORD)
_BRACES = _definition(f"{_BY_KEYWORD} | {_BY_SHAPE}")
_SQL = _definition(
    r"""(?i: (?:create|alter) (?:[ ]\w+){0,3}? [ ] (?:table|view|function|procedure|index|trigger)
        (?:[ ]if[ ]not[ ]exists)? ) [ ] ["`]? ([\w.]+)"""
)
_TABLES = _definition(r"(?<=\n) \[\[? ([^\]\n]+) \]")
_KEYS = _definition(r"(?<=\n) ([\w.-]+) : (?=\n)")
_TARGETS = _definition(r"(?<=\n) (\w[\w./-]*) : (?!=)")
_PREAMBLE = ("#", "//", "/*", "*", "@", "--", "[", "template")
# Top-level code resumes at an unindented line after an empty one, unless it belongs to a block.
_TOP_LEVEL = re.compile(r"\n\n(?=[^\s)\]}])(?!end\b|(?:public|private|protected):)")


def _definitions(pattern: re.Pattern[str], text: str) -> Iterator[Part]:
    enclosing: list[tuple[int, bool, str]] = []  # Each has its indent, is_container and name.
    floor = 0
    for found, following in pairwise([*pattern.finditer("\n" + text), None]):
        assert found and found.lastindex
        indent = len(found["indent"])
        while enclosing and enclosing[-1][0] >= indent:
            enclosing.pop()
        if not enclosing or enclosing[-1][1]:  # A function keeps its local definitions.
            is_container = "container" in pattern.groupindex and bool(found["container"])
            enclosing.append((indent, is_container, found[found.lastindex][:MAX_NAME_CHARS]))
            yield Part(_with_preamble(text, found.start(), floor), tuple(a[2] for a in enclosing))
        floor = found.end()
        end = _with_preamble(text, following.start(), floor) if following else len(text)
        if rest := _TOP_LEVEL.search(text, floor - 1, end):
            enclosing.clear()
            yield Part(rest.end(), ())


def _with_preamble(text: str, start: int, floor: int) -> int:
    """Moves `start` up over a definition's comments and decorators, but not above `floor`."""
    floor = max(floor, start - MAX_PREAMBLE_CHARS)
    while start > 0:
        above = text.rfind("\n", 0, start - 1) + 1
        if above < floor or not text[above:start].lstrip().startswith(_PREAMBLE):
            break
        start = above
    return start


_OUTLINERS: dict[str, Callable[[str], Iterator[Part]]] = {
    "md mdx mdc markdown readme": partial(_sections, _markdown),
    "rst txt": partial(_sections, _underlined),
    "adoc": partial(_sections, _asciidoc),
    "py pyi pyx bzl": partial(_definitions, _PYTHON),
    "go rs rb ex exs kt kts swift scala lua pl pm zig proto": partial(_definitions, _KEYWORDS),
    "js jsx mjs cjs ts tsx mts vue svelte java cs php dart": partial(_definitions, _BRACES),
    "c h cc cpp cxx hpp m mm cu groovy sh bash zsh": partial(_definitions, _BRACES),
    "sql": partial(_definitions, _SQL),
    "toml ini cfg": partial(_definitions, _TABLES),
    "yml yaml": partial(_definitions, _KEYS),
    "makefile mk justfile": partial(_definitions, _TARGETS),
}
_BY_EXTENSION = {name: find for names, find in _OUTLINERS.items() for name in names.split()}


def outline(path: str, text: str) -> list[Part]:
    """Returns the parts in order. Each starts a line, and the first has no name."""
    find = _BY_EXTENSION.get(path.rpartition("/")[2].rpartition(".")[2].lower())
    return [Part(0, ()), *(find(text) if find else ())]
