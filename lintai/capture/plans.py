"""A plan that the user approved or handed over, which is a memory of its own."""

import re

from lintai.capture.text import one_row

PLAN_BYTES = 32_000
TITLE_BYTES = 200
TITLE_LINES = 20  # The title is looked for among this many.

# Headings and marks that would fit any plan.
_SAYS_NOTHING = re.compile(
    r"(?i)(?:(?:the|implementation|proposed) )?"
    r"(?:plan|context|overview|summary|goals?|approach|problem|background|steps)?\W*"
)
_PREFIX = re.compile(r"(?i)\A(?:implementation )?plan ?[:：—–-] *")


def title_of(plan: str) -> str:
    """Its first heading, or else its first line, that says what it is about."""
    lines = [line.strip("#* \t") for line in plan.split("\n", TITLE_LINES)[:TITLE_LINES]]
    title = next((line for line in lines if not _SAYS_NOTHING.fullmatch(line)), "Plan")
    return one_row(_PREFIX.sub("", title), TITLE_BYTES)
