"""Rewrites JSON text with minimal changes: unchanged parts keep their layout and comments."""

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import reduce
from itertools import zip_longest
from typing import Any, NamedTuple

from lintai_projections.language.patterns import lazy_pattern

_SPACE = re.compile(r"\s*")
# Strings are matched too, so that `//` inside a string is not taken for a comment.
_COMMENT = lazy_pattern(r'"(?:[^"\\]++|\\.)*+"?|(//[^\r\n]*|/\*.*?\*/)|/\*.*', re.DOTALL)
_DECODER = json.JSONDecoder()
# A key or index in the old container, and in the new. None where there is no counterpart.
Pair = tuple[Any, Any]


class _Member(NamedTuple):
    gap: str  # The white space and comments before the member.
    label: str  # The key and the colon. Empty in an array.
    value: str
    tail: str  # The white space and comments after the value.


class _Layout(NamedTuple):
    newline: str
    step: str  # One level of indentation. Empty if the file is on one line.

    def render(self, value: Any, margin: str) -> str:
        text = json.dumps(value, indent=self.step or None, ensure_ascii=False)
        return text.replace("\n", self.newline + margin)

    def join(self, remarks: str, text: str) -> str:
        """Concatenates the two, with a line break between if `remarks` ends in a `//` comment."""
        comments, space = _split_gap(remarks)
        is_open = comments and _comments(comments)[-1].startswith("//") and "\n" not in space
        needs_break = is_open and not text.startswith(("\n", "\r\n"))
        return remarks + (self.newline if needs_break else "") + text


def without_comments(text: str) -> str:
    """Replaces comments with spaces, so that everything else keeps its line and column."""
    return _COMMENT.sub(lambda found: re.sub(r"\S", " ", found[1]) if found[1] else found[0], text)


def rewrite(text: str, new: Any) -> str:
    """Returns `text` changed to encode `new`. `text` is JSON or blank, and may have comments."""
    bare = without_comments(text)
    body, start, end = bare.strip(), _skip(bare, 0), len(bare.rstrip())
    indent = re.search(r"\n([ \t]+)\S", body)
    is_one_line = "\n" not in body and len(body) > len("{ }")
    step = indent[1] if indent else "" if is_one_line else "  "
    layout = _Layout("\r\n" if "\r\n" in text else "\n", step)
    if not body:
        return layout.join(text.lstrip(), layout.render(new, "") + layout.newline)
    return text[:start] + _rewrite(text[start:end], new, layout, "") + text[end:]


def differing(old: Any, new: Any) -> tuple[Any, Any]:
    """Returns both values without the members that they have in common."""
    if not _are_same_container(old, new):
        return old, new
    left, right = {}, {}
    for was, now in _pairs(old, new):
        if was is None:
            right[now] = new[now]
        elif now is None:
            left[was] = old[was]
        elif old[was] != new[now]:
            left[was], right[now] = differing(old[was], new[now])
    return (left, right) if isinstance(old, dict) else ([*left.values()], [*right.values()])


def _rewrite(text: str, new: Any, layout: _Layout, margin: str) -> str:
    old = json.loads(bare := without_comments(text))
    if old == new:
        return text
    if not _are_same_container(old, new) or (bare == text and not (old and new)):
        return layout.render(new, margin)
    found = list(_members(text, bare)) if old else []
    gap, closing = layout.newline + margin + layout.step, text[1:-1]
    if found:
        key, last = found[-1]
        found[-1] = key, last._replace(tail="")  # That space belongs to the closing bracket.
        gap = _split_gap(last.gap)[1] or (" " if last.label.endswith(" ") else "")
        closing = last.tail
    _, breaks, inner = gap.rpartition("\n")
    inner, layout = (inner, layout) if breaks else (margin, layout._replace(step=""))
    # If a key is repeated, only its last value counts. The earlier ones stay as they are.
    counted = dict(found)
    new_keys = dict(_pairs(old, new))
    members: list[_Member] = []
    left = ""  # The comments of removed members, which are kept.
    for key, member in found:
        if new_keys[key] is None:
            inside = [" " + comment for comment in _comments("".join(member[1:]))]
            left = reduce(layout.join, filter(None, (_split_gap(member.gap)[0], *inside)), left)
            continue
        is_counted = counted[key] is member
        value = (
            _rewrite(member.value, new[new_keys[key]], layout, inner)
            if is_counted
            else member.value
        )
        members.append(member._replace(gap=layout.join(left, member.gap), value=value))
        left = ""
    left, closing = _split_gap(layout.join(left, closing))
    for was, now in _pairs(old, new):
        if was is None:
            label = f"{json.dumps(now)}: " if isinstance(new, dict) else ""
            added = _Member(gap, label, layout.render(new[now], inner), "")
            at = now if isinstance(new, list) else len(members)
            if at == len(members):  # A comment on the last member stays with it.
                added, left = added._replace(gap=layout.join(left, gap)), ""
            members.insert(at, added)
    if members and found and not _comments(members[0].gap + found[0][1].gap):
        members[0] = members[0]._replace(gap=found[0][1].gap)
    if members:
        left = reduce(layout.join, filter(None, [left]), _split_gap(members[-1].tail)[0])
        members[-1] = members[-1]._replace(tail="")
    return text[0] + ",".join(map("".join, members)) + layout.join(left, closing + text[-1])


def _members(text: str, bare: str) -> Iterator[tuple[Any, _Member]]:
    """Yields the members of a valid, non-empty object or array, each with its key or index."""
    at, index = 1, 0
    while at < len(text):
        start = value_start = _skip(bare, at)
        key: Any = index
        if text[0] == "{":
            key, key_end = _DECODER.raw_decode(bare, start)
            value_start = _skip(bare, _skip(bare, key_end) + 1)
        end = _DECODER.raw_decode(bare, value_start)[1]
        comma = _skip(bare, end)
        parts = text[at:start], text[start:value_start], text[value_start:end], text[end:comma]
        yield key, _Member(*parts)
        at, index = comma + 1, index + 1


def _comments(text: str) -> list[str]:
    return list(filter(None, _COMMENT.findall(text)))


def _split_gap(gap: str) -> tuple[str, str]:
    """Splits a gap after its last comment. The second part is only white space."""
    end = max((comment.end() for comment in _COMMENT.finditer(gap)), default=0)
    return gap[:end], gap[end:]


def _pairs(old: Any, new: Any) -> Iterator[Pair]:
    if isinstance(old, dict):
        for key in old | new:
            yield key if key in old else None, key if key in new else None
        return
    left, right = ([json.dumps(item, sort_keys=True) for item in side] for side in (old, new))
    for _, a, a_end, b, b_end in SequenceMatcher(None, left, right, autojunk=False).get_opcodes():
        yield from zip_longest(range(a, a_end), range(b, b_end))


def _are_same_container(old: Any, new: Any) -> bool:
    return isinstance(old, dict | list) and type(old) is type(new)


def _skip(text: str, at: int) -> int:
    space = _SPACE.match(text, at)
    return space.end() if space else at
