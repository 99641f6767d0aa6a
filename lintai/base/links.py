"""Removes link markup and HTML tags from text."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token

_BREAKING = frozenset((*block_names, "br", "pre"))
# Any other name in angle brackets is more likely a type's parameter or a placeholder.
_INLINE = """
a abbr b big cite code del em font i img ins kbd mark q s samp small span strike strong sub sup tt u
var wbr
"""


class _Parser(MarkdownIt):
    """Accepts every URL and encodes none, because the links are never followed."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url


class _AnyReference:
    """Resolves every `[text][1]`, because its definition may be in text that was cut off."""

    def get(self, _label: str, _default: None) -> dict[str, str]:
        return {"href": "", "title": ""}


_PARSER = _Parser("zero", {"html": True}).enable(["link", "image", "html_inline"])


def without_links_and_tags(text: str) -> str:
    return "".join(_shown(_PARSER.parseInline(text, {"references": _AnyReference()})))


def _shown(tokens: list[Token]) -> Iterator[str]:
    for token in tokens:
        if token.children:
            yield from _shown(token.children)
        elif token.type != "html_inline":
            yield token.content
        elif name := re.match(r"</?([\w-]+)", token.content):
            if name[1].lower() in _BREAKING:
                yield " "
            elif name[1].lower() not in _INLINE.split():
                yield token.content
