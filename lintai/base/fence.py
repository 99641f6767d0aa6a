"""The fence is the pair of tags around injected text. Recall adds it; capture drops its content."""

import re

from lintai_projections.language.patterns import lazy_pattern

TAG = "lint-ai-memory"
OPEN, CLOSE = f"<{TAG}>", f"</{TAG}>"
# Rules are instructions, so they have their own tag, separate from the recalled data.
RULES_TAG = "lint-ai-rules"
_TAGS = f"(?:{TAG}|{RULES_TAG})"

_LOOKS_LIKE_TAG = lazy_pattern(rf"(?:<|&lt;|＜)(?=[\s/]{{0,20}}{_TAGS})", re.IGNORECASE)
# Some clients escape the brackets.
_OPENING = lazy_pattern(rf"((?:<|&lt;){_TAGS}(?:>|&gt;))")
_CLOSING = lazy_pattern(rf"(?:<|&lt;)/{_TAGS}(?:>|&gt;)")
# A block that was cut short ends with its last quoted row.
_ROWS = lazy_pattern(r"\r?\n(?:[ \t]*+(?:Recalled |Standing rules |\[|>|&gt;)[^\n]*+\n?)++")
_ITEM_ID = lazy_pattern(r"^\[([0-9a-f]{16})\]", re.MULTILINE)


def defuse(text: str) -> str:
    """Keeps stored text from opening or closing the fence."""
    return _LOOKS_LIKE_TAG.sub("‹", text)


def without_blocks(text: str) -> str:
    """Removes the injected blocks, so that they are not captured as new memories."""
    if TAG not in text and RULES_TAG not in text:
        return text
    head, *rest = _OPENING.split(text)
    kept = [head]
    for opening, after in zip(rest[::2], rest[1::2], strict=True):
        end = _CLOSING.search(after) or _ROWS.match(after)
        kept.append(after[end.end() :] if end else opening + after)
    return "".join(kept)


def injected_ids(text: str) -> list[str]:
    return _ITEM_ID.findall(text) if TAG in text else []
