"""A one-line summary of an injection, for the user. It says nothing that the block does not."""

import re
from collections.abc import Sequence

from lintai.base import times
from lintai.base.text import printable
from lintai.base.wording import counted
from lintai.recall.injection.block import Item
from lintai.recall.term_weights import subject_weight

TITLE_CHARS = 60
# "Fix the login bug" names enough, and "Commit and push" does not.
MIN_WEIGHT = 1.5
_MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()  # noqa: SIM905
# Every briefing has items with these reasons, so any other item makes a better headline.
_ROUTINE = ("pinned", "recent")
_FIXED_NAMES = {
    "commands": "commands that worked here",
    "compacted": "what this conversation settled before the compaction",
}
_PULL_REQUEST = re.compile(r"PR #\d+")
_NO_PROSE = ("|", "```", "~~~")
_NUMBER = re.compile(r"\b\d+\b")
_MARKUP = re.compile(r"^[#>*\s-]+(?<=\s)|\*\*|`")


def headline(items: Sequence[Item], rules: int) -> str:
    """Returns a line such as `'Fix the resume', 3 Feb, PR #186, and 2 more, with 4 rules`."""
    if not items:
        return counted(rules, "rule")
    lead = min(items, key=lambda item: item.reason in _ROUTINE)
    parts = [_FIXED_NAMES[lead.reason]] if lead.reason in _FIXED_NAMES else _describe(lead)
    parts += [f"and {len(items) - 1} more"] if len(items) > 1 else []
    parts += [f"with {counted(rules, 'rule')}"] if rules else []
    return ", ".join(parts)


def _describe(item: Item) -> list[str]:
    """Returns the item's name, day and PR. Several PRs are left out: the title fits only one."""
    pulls = [found[0] for fact in item.about if (found := _PULL_REQUEST.match(fact))]
    return [_name(item), _day(item.document.at), *(pulls if len(pulls) == 1 else ())]


def _name(item: Item) -> str:
    if item.reason == "same-error":
        return "a fix for this error"
    titles = [fact[1:-1] for fact in item.about if fact.startswith('"')]
    openings = [quote.text.strip().partition("\n")[0] for quote in item.quotes]
    for name in map(_plain, titles + [row for row in openings if not row.startswith(_NO_PROSE)]):
        # A note is named by its own words, however few.
        if name and (not item.document.is_turn or _weight(name) >= MIN_WEIGHT):
            return f"'{name}'"
    branch = _plain(item.document.stamp.branch)
    return f"work on {branch}" if branch else "earlier work"


def _weight(name: str) -> float:
    """Returns the subject weight without bare numbers, which name nothing in "yes, do 1 and 2"."""
    return subject_weight(_NUMBER.sub("", name))


def _plain(text: str) -> str:
    """Returns one short line, with no character that a terminal would act on or hide."""
    text = " ".join(_MARKUP.sub("", printable(text[: 8 * TITLE_CHARS])).split())
    text = "".join(filter(str.isprintable, text)).rstrip(".:。 ")
    if len(text) <= TITLE_CHARS:
        return text
    cut = text.rfind(" ", TITLE_CHARS * 2 // 3, TITLE_CHARS)
    return text[: cut if cut > 0 else TITLE_CHARS - 1].rstrip(",;:…") + "…"


def _day(ms: int) -> str:
    """Formats a day such as "3 Feb", and adds the year unless it is the current year."""
    then, now = times.to_local(ms), times.to_local(times.now())
    day = f"{then.day} {_MONTHS[then.month - 1]}"
    return day if then.year == now.year else f"{day} {then.year}"
