"""Extracts the words that say what a sentence is about."""

from lintai_projections.language.terms import terms

# These words set an instruction's tone, and say nothing about its subject.
_TONE_WORDS = """
    always never please pls ok okay yes yeah no let lets now also just need want make sure go get
    like think good great thanks one thing way first next again still really maybe us well see look
    must user instead ever right then dont ah oh hmm
"""
_TONE = frozenset(terms(_TONE_WORDS))


def subject_terms(text: str) -> list[str]:
    """Returns the subject terms in order, without hiragana pairs, which are mostly verb endings."""
    return [
        term
        for term in terms(text)
        if term not in _TONE
        and len(term) > 1
        and not term.isdigit()
        and not any("\u3040" <= char <= "\u309f" for char in term)
    ]


def subject_words(text: str) -> set[str]:
    return set(subject_terms(text))
