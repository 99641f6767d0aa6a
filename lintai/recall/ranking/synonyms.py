"""The words that a memory may use for what a prompt calls something else.

People ask in plain words ("which bundler", "it froze") about turns written in jargon ("Vite",
"blocks the main thread"). The table is the trade's general vocabulary, and knows no project.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path

from lintai_projections.language.terms import word_terms

# A row of synonyms.txt holds words of which each may stand for any other. Before a `>` are words
# that stand for those after it, but not the other way round. An underscore joins a phrase.
_TABLE = Path(__file__).with_name("synonyms.txt")


@cache
def kin() -> dict[str, frozenset[str]]:
    """For a term, or two joined by a space, the terms that may stand in its place."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for group in _TABLE.read_text(encoding="utf-8").splitlines():
        asked, _, said = group.partition(">")
        meant = {_term(word) for word in (said or asked).split() if "_" not in word}
        for word in asked.split():
            found[" ".join(map(_term, word.split("_")))] |= meant
    return {term: frozenset(others - {term, ""}) for term, others in found.items()}


def _term(word: str) -> str:
    """Of a compound, the whole."""
    return max(word_terms[word], key=len, default="")
