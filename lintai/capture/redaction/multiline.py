"""Hides secrets that span several lines: private keys and `<private>` blocks.

This runs before any truncation, which could remove the line that identifies them.
"""

import re
from collections.abc import Iterator

from lintai.capture.redaction.pattern import MASK, Span
from lintai_projections.language.patterns import lazy_pattern

_PRIVATE_TAG = lazy_pattern(r"<(/?)private\s{0,8}>", re.IGNORECASE)
# Matches what separates a key's rows: line ends, escaped or not, and string, quote and diff marks.
_BREAK = r"""(?: [\s"',>\#] | \\{1,4}[nr] | \+(?=\s) )"""
_ROWS = rf"""
    (?: {_BREAK}*+ (?: (?:[\w+/=]|\\/){{16,}}+ | [A-Za-z-]{{1,20}}:[ ][^\n\\]*+ ) )*+
    (?: {_BREAK}*+ [\w+/=]++ (?=$|["'\\.…]) )?"""
_KEYS = {
    "PRIVATE KEY": rf"""(?amx)
        -{{4,5}}[ ]?BEGIN[ ][A-Z0-9 ]{{0,30}}PRIVATE[ ]KEY(?:[ ]BLOCK)?[ ]?-{{4,5}}
        (?: (?:[^-]++|-(?!---))*+ -{{4,5}}[ ]?END[ ][A-Z0-9 ]{{0,50}}-{{4,5}}
          | (?={_BREAK}*+(?:[\w+/=]{{16}}|[\w+/=]++$|[A-Za-z-]{{1,20}}:)) {_ROWS} )  # Cut short.
    """,
    "Private-Lines:": rf"(?amx) Private-Lines:[ ]\d{{1,4}} {_ROWS} {_ROWS}",  # PuTTY
}


def hide_blocks(text: str) -> tuple[str, int]:
    """Hides `<private>` spans and private keys, and counts them."""
    text, count = _hide_private(text) if "<" in text else (text, 0)
    for hint, pattern in _KEYS.items():
        if hint in text:
            text, keys = lazy_pattern(pattern).subn(MASK, text)
            count += keys
    return text, count


def private_parts(text: str) -> list[str]:
    return [_PRIVATE_TAG.sub("\n", text[start:end]) for start, end in _private_spans(text)]


def _hide_private(text: str) -> tuple[str, int]:
    kept, done = [], 0
    for start, end in _private_spans(text):
        kept.append(text[done:start])
        done = end
    return MASK.join([*kept, text[done:]]), len(kept)


def _private_spans(text: str) -> Iterator[Span]:
    """Yields the outermost `<private>` spans. An unclosed span runs to the end of the text."""
    if not (tags := list(_PRIVATE_TAG.finditer(text))):
        return
    last_closing = max((tag.start() for tag in tags if tag[1]), default=-1)
    depth = start = 0
    for tag in tags:
        if tag[1]:
            if depth == 1:
                yield start, tag.end()
            depth = max(depth - 1, 0)
        elif tag.start() < last_closing or not _is_mention(tag):
            start = start if depth else tag.start()
            depth += 1
    if depth:
        yield start, len(text)


def _is_mention(tag: re.Match[str]) -> bool:
    """Whether the tag is alone in backticks, or is a type parameter as in `PKey<Private>`."""
    before, after = tag.string[tag.start() - 1 : tag.start()], tag.string[tag.end() : tag.end() + 1]
    return before == after == "`" or (before.isalnum() and tag[0] == "<Private>")
