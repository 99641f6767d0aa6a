"""Shortens Markdown between its blocks, so that what is left is still valid Markdown."""

from lintai.base.text import GAP, byte_size, head_and_tail
from lintai_projections.language.patterns import lazy_pattern

BREAK = "\n\n"
# Marks the place where blocks were left out.
OMISSION = GAP.strip()
# When a text is too long, its code blocks are first cut to this size.
CODE_BYTES = 600
# The share of a cut text that goes to its opening. The rest goes to its conclusion.
OPENING_SHARE = 0.6

_FENCE = lazy_pattern(r"[ \t]*+(?:[-*] |\d+\. )?(`{3,}+(?!.*`)|~{3,})")


def blocks_of(text: str) -> list[str]:
    """Splits at blank lines. A code block stays whole, and is closed if it was left open."""
    blocks: list[list[str]] = [[]]
    fence = ""
    for row in text.split("\n"):
        if fence or row.strip():
            blocks[-1].append(row)
            if "```" in row or "~~~" in row:
                fence = _fence_after(row, fence)
        elif blocks[-1]:
            blocks.append([])
    if fence:
        blocks[-1].append(fence)
    return ["\n".join(rows) for rows in blocks if rows]


def has_code(block: str) -> bool:
    return ("```" in block or "~~~" in block) and any(map(_FENCE.match, block.split("\n")))


def cut(text: str, limit: int) -> str:
    """Returns the opening and the conclusion in at most `limit` bytes, with code blocks closed."""
    blocks = blocks_of(text)
    if _size(blocks) > limit:
        blocks = [_without_long_code(block) for block in blocks]
    if _size(blocks) <= limit:
        return BREAK.join(blocks)
    room = limit - _size([OMISSION, ""])
    tail_room = int(room * (1 - OPENING_SHARE))
    tail = _leading(blocks[::-1], tail_room)[::-1]
    if not tail and not has_code(blocks[-1]):  # Keep the last rows of a long last block.
        lines = blocks[-1].split("\n")
        if count := len(_leading(lines[:0:-1], tail_room)):
            tail = ["\n".join(lines[-count:])]
            blocks[-1:] = ["\n".join(lines[:-count]), *tail]
    head = _leading(blocks, room - _size([*tail, ""]))
    # A block that is too long for what is left, such as a table, keeps its first rows.
    if (left := room - _size([*head, *tail, ""])) > room // 4:
        block = blocks[len(head)]
        if not (rows := _first_rows(block, left)) and not has_code(block):
            return BREAK.join([*head, head_and_tail(block, left), *tail])
        head += filter(None, [rows])
    # Drop a heading whose section was cut.
    while head and head[-1].startswith("#") and "\n" not in head[-1]:
        head.pop()
    return BREAK.join([*head, OMISSION, *tail]) if room >= 0 else ""


def _fence_after(row: str, fence: str) -> str:
    """Returns the fence that is open after this row, given the fence that was open before it."""
    if not fence:
        return found[1] if (found := _FENCE.match(row)) else ""
    mark = row.strip()
    return "" if mark.startswith(fence) and not mark.strip(fence[0]) else fence


def _without_long_code(block: str) -> str:
    kept, fence, room = [], "", 0
    for row in block.split("\n"):
        was_open, fence = fence, _fence_after(row, fence)
        if not (was_open and fence):
            kept.append(row)
            room = CODE_BYTES
        elif room >= 0:
            room -= byte_size(row) + 1
            kept.append(row if room >= 0 else OMISSION)
    return "\n".join(kept)


def _first_rows(block: str, limit: int) -> str:
    kept, fence, closing = [], "", ""
    for row in block.split("\n"):
        fence, limit = _fence_after(row, fence), limit - byte_size(row) - 1
        if limit < len(fence):
            break
        kept.append(row)
        closing = fence
    return "\n".join([*kept, closing]).rstrip()


def _leading(blocks: list[str], limit: int) -> list[str]:
    kept = []
    for block in blocks:
        if (limit := limit - byte_size(block) - len(BREAK)) < 0:
            break
        kept.append(block)
    return kept


def _size(blocks: list[str]) -> int:
    return byte_size(BREAK.join(blocks))
