"""Synonyms, for memories that use other words than the prompt does.

People ask in plain words ("which bundler", "it froze") about turns written in jargon ("Vite",
"blocks the main thread"). The table holds general programming vocabulary, and nothing that is
specific to one project.
"""

from collections import defaultdict
from collections.abc import Collection
from functools import cache
from pathlib import Path

from lintai_projections.language.terms import word_terms

# A row of synonyms.txt holds words of which each may stand for any other. Before a `>` are words
# that stand for those after it, but not the other way round. An underscore joins a phrase.
_TABLE = Path(__file__).with_name("synonyms.txt")


class SynonymTable:
    """Stemming all the table's words takes a cold hook as long as starting Python twice.

    A stem keeps its word's start, so only the words that start like a wanted term are stemmed.
    """

    def __init__(self, text: str) -> None:
        self._words: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
        self._rows: dict[str, dict[str, list[str]]] = {}
        self._known: dict[str, frozenset[str]] = {}
        for row in text.splitlines():
            asked, _, said = row.partition(">")
            for word in asked.split():
                self._words[_start(word)].append((word, said or asked))

    def get(self, term: str, default: Collection[str] = ()) -> Collection[str]:
        """Returns the synonyms of a term, or of two terms joined by a space."""
        if term not in self._known:
            if not (rows := self._starting_with(_start(term)).get(term)):
                return default
            meant = {_term(word) for row in rows for word in row.split() if "_" not in word}
            self._known[term] = frozenset(meant - {term, ""})
        return self._known[term]

    def stem_all(self) -> None:
        for start in self._words:
            self._starting_with(start)

    def _starting_with(self, start: str) -> dict[str, list[str]]:
        if start in self._words and start not in self._rows:
            found: dict[str, list[str]] = {}
            for word, said in self._words[start]:
                found.setdefault(" ".join(map(_term, word.split("_"))), []).append(said)
            self._rows[start] = found
        return self._rows.get(start, {})


@cache
def synonym_table() -> SynonymTable:
    return SynonymTable(_TABLE.read_text(encoding="utf-8"))


def _start(word: str) -> str:
    return word[:2]


def _term(word: str) -> str:
    """Returns the word's term. For a compound, that is the whole word and not a part."""
    return max(word_terms[word], key=len, default="")
