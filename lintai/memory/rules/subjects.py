"""The words that tell what a sentence is about."""

from lintai_projections.language.terms import terms

# They give an order its tone, and say nothing of its subject.
_TONE_WORDS = """
    always never please pls ok okay yes yeah no let lets now also just need want make sure go get
    like think good great thanks one thing way first next again still really maybe us well see look
    must user instead ever right then dont ah oh hmm
"""
_TONE = frozenset(terms(_TONE_WORDS))


def subject_terms(text: str) -> list[str]:
    """In order. Pairs of hiragana are mostly a verb's ending, and are left out."""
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
