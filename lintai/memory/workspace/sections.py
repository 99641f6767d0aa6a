"""Where the parts of a text begin: a document's headings, and the definitions in code.

These are patterns and no parsers, so they also read what is half written. One that misses costs
a label; the text is indexed all the same.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

MAX_NAME_CHARS = 120
# How far above a definition its comments and decorators are looked for.
MAX_PREAMBLE_CHARS = 2000


class Part(NamedTuple):
    start: int
    names: tuple[str, ...]  # From the outermost heading or class to its own.


_FRONT_MATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)
_MARKDOWN = re.compile(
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
    """In reStructuredText, a kind of line has the level at which it is first used."""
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
    """Its last group that matched is the name. What has a `holder` is cut into its members."""
    return re.compile(rf"\n (?P<indent> [ \t]*+ ) (?: {pattern} )", re.VERBOSE | re.MULTILINE)


_PYTHON = _definition(r"(?: (?:async[ ])? def | (?P<holder>class) ) [ ]+ (\w+) (?=[(:\[])")
_BY_KEYWORD = r"""
    (?: (?: export | default | pub(?:\(\w+\))? | public | private | protected | internal | static
          | final | abstract | sealed | partial | async | unsafe | open | override | suspend
          | data | case | local | inline | declare | typedef | const(?=[ ]fn) ) [ ] )*+
    (?: (?P<holder> class | interface | trait | object | module | defmodule | namespace | mod
          | extension | protocol | service | record | struct
          | impl (?:<.{0,80}?>)? (?:[ ]\S+[ ]for)? )
        [ ] ([\w.]++) (?![ ]\*?\w+[;,=)\[(]|[ ]\*|;)
      | (?: func (?:[ ]\([^)\n]*+\))? | function\*? | fn | fun | defp? | sub | enum | type
          | message | macro_rules! ) [ ] (?:self\.)? ([\w$.]++[?!]?)
      | (?: const | let | var ) [ ] ([\w$]++) (?::[^=\n]*+)? [ ]=[ ] (?:async[ ])?
        (?= function | \w+[ ]=> | \((?:.*=>|\{?$) ) )"""
# C and its kin have no keyword: a name and its parameters are followed by a brace.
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
# After an empty line, something at the left margin that closes nothing.
_TOP_LEVEL = re.compile(r"\n\n(?=[^\s)\]}])(?!end\b|(?:public|private|protected):)")


def _definitions(pattern: re.Pattern[str], text: str) -> Iterator[Part]:
    around: list[tuple[int, bool, str]] = []  # Indentation, whether it is a holder, name.
    floor = 0
    for found, following in pairwise([*pattern.finditer("\n" + text), None]):
        assert found and found.lastindex
        indent = len(found["indent"])
        while around and around[-1][0] >= indent:
            around.pop()
        if not around or around[-1][1]:  # What is local to a function stays with it.
            is_holder = "holder" in pattern.groupindex and bool(found["holder"])
            around.append((indent, is_holder, found[found.lastindex][:MAX_NAME_CHARS]))
            yield Part(_with_preamble(text, found.start(), floor), tuple(a[2] for a in around))
        floor = found.end()
        end = _with_preamble(text, following.start(), floor) if following else len(text)
        if rest := _TOP_LEVEL.search(text, floor - 1, end):
            around.clear()
            yield Part(rest.end(), ())


def _with_preamble(text: str, start: int, floor: int) -> int:
    floor = max(floor, start - MAX_PREAMBLE_CHARS)
    while start > 0:
        above = text.rfind("\n", 0, start - 1) + 1
        if above < floor or not text[above:start].lstrip().startswith(_PREAMBLE):
            break
        start = above
    return start


_FORMS: dict[str, Callable[[str], Iterator[Part]]] = {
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
_BY_ENDING = {ending: form for endings, form in _FORMS.items() for ending in endings.split()}


def outline(path: str, text: str) -> list[Part]:
    """In order, each at the start of a line. The first is what stands before any name."""
    form = _BY_ENDING.get(path.rpartition("/")[2].rpartition(".")[2].lower())
    return [Part(0, ()), *(form(text) if form else ())]
