"""Synonyms, for memories that use other words than the prompt does.

People ask in plain words ("which bundler", "it froze") about turns written in jargon ("Vite",
"blocks the main thread"). The table holds general programming vocabulary, and nothing that is
specific to one project.
"""

from collections import defaultdict
from functools import cache
from pathlib import Path

from lintai_projections.language.terms import word_terms

# A row of synonyms.txt holds words of which each may stand for any other. Before a `>` are words
# that stand for those after it, but not the other way round. An underscore joins a phrase.
_TABLE = Path(__file__).with_name("synonyms.txt")


@cache
def synonym_table() -> dict[str, frozenset[str]]:
    """Maps a term, or two terms joined by a space, to its synonyms."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for group in _TABLE.read_text(encoding="utf-8").splitlines():
        asked, _, said = group.partition(">")
        meant = {_term(word) for word in (said or asked).split() if "_" not in word}
        for word in asked.split():
            found[" ".join(map(_term, word.split("_")))] |= meant
    return {term: frozenset(others - {term, ""}) for term, others in found.items()}


def _term(word: str) -> str:
    """Returns the word's term. For a compound, that is the whole word and not a part."""
    return max(word_terms[word], key=len, default="")
