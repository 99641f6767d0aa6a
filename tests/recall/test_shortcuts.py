"""The shortcuts that spare a cold hook some work give the same results as doing all of it."""

from collections import defaultdict
from fnmatch import fnmatchcase
from itertools import product

import pytest

from lintai.recall.injection import state_wording
from lintai.recall.ranking import synonyms
from lintai.store import ignore_files


def test_every_word_of_the_synonym_table_is_found_by_its_term():
    text = synonyms._TABLE.read_text(encoding="utf-8")
    expected = defaultdict(set)
    for row in text.splitlines():
        asked, _, said = row.partition(">")
        meant = {synonyms._term(word) for word in (said or asked).split() if "_" not in word}
        for word in asked.split():
            if all(terms := [synonyms._term(part) for part in word.split("_")]):
                expected[" ".join(terms)] |= meant - {" ".join(terms), ""}
    table = synonyms.SynonymTable(text)
    assert len(expected) > 1000
    assert {term: table.get(term) for term in expected} == expected
    assert not table.get("zanzibar")


@pytest.mark.parametrize(
    "question",
    [
        *("Where were we?", "Catch me up", "What's left?", "Anything pending?", "Recap today"),
        *("Status of ENT-1", "State of it", "Progress on it", "How far is it?", "Update on it"),
        *("Which command?", "Wo waren wir?", "Was ist noch offen?", "Wie steht es?", "Stand von X"),
        *("Donde nos quedamos?", "Que falta?", "Estado de X", "Ou en etions nous?", "進捗"),
        *("Onde paramos?", "O que falta?", "Que reste-t-il?", "Où en est-on?", "Статус?"),
    ],
)
def test_the_hints_let_each_wording_of_a_state_question_through(question):
    assert state_wording.may_ask(question)


def test_an_ignore_pattern_matches_as_fnmatch_does():
    patterns = ["".join(parts) for parts in product(("", "*", "?", ".", "git", "[g]"), repeat=3)]
    for name, pattern in product((".git", "git", "a.git", ""), patterns):
        assert ignore_files._matches(name, pattern) == fnmatchcase(name, pattern)
