"""A query, analysed against one scope: its terms and their rarity, its dates, its speakers."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import pairwise
from math import log
from sqlite3 import Connection

from msgspec import Struct

from lintai.recall.ranking.dates import Span, named_spans
from lintai.recall.ranking.named import named_memories
from lintai.recall.ranking.recency import Recency
from lintai.recall.ranking.synonyms import synonym_table
from lintai.recall.term_weights import specificity
from lintai_projections.folds import records
from lintai_projections.folds.segments import Scope
from lintai_projections.language import languages
from lintai_projections.language.patterns import lazy_pattern
from lintai_projections.language.terms import is_unspaced, language_of, spaced, term_id, word_terms

# For a long query such as a pasted log, the rarest terms that the store has are enough.
MAX_TERMS = 32
MAX_ANALYSED_TERMS = 400
# An identifier is split into several terms. Their total weight is their number to this power.
PART_SHARING = 0.25
# A run of Chinese, Japanese or Korean is many words, each of about three terms.
UNSPACED_SHARE = 0.4
# The weight of a word that is common in every project (see term_weights.py).
EVERYDAY_SHARE = 0.6
# A synonym's weight relative to the query's own term, and the most synonyms that a term gets. Each
# costs time, so only the commonest in the scope are kept.
SYNONYM_SHARE = 0.55
MAX_SYNONYMS = 4
FEW_WORDS = 4
# An identifier is rare if at most this many memories contain it.
RARE = 3
_IDENTIFIER = lazy_pattern(r"[a-z][A-Z]|\w[_/.:]+\w|[A-Za-z]\d|--\w|`|[A-Z]{5}")
# Japanese writes its particles and endings in hiragana, and Chinese has a few such characters.
_GRAMMAR = lazy_pattern("[\u3041-\u309f的了吗呢吧是在和我你他她它们这那]+")


class Term(Struct, frozen=True):
    text: str
    id: int
    documents: float  # How many of the scope's documents contain it. Synonyms count in part.
    share: float
    weight: float
    synonyms: dict[str, int]  # The term's synonyms that occur in the scope, with their ids.


class Query(Struct, frozen=True, dict=True):
    original: str
    text: str  # Without the words that name a date or a speaker.
    terms: list[Term]  # The terms that occur in the scope, sorted by id.
    weights: dict[str, float]  # The weights of all terms, including those in no document.
    shares: dict[str, float]
    spans: list[Span]
    speakers: frozenset[str]
    named: dict[int, float] = {}  # Row ids for the commits, PRs and tickets that the query names.
    allowed: frozenset[int] | None = None  # The row ids that pass the caller's filters.
    recency: Recency | None = None

    @cached_property
    def ids(self) -> list[int]:
        """The sorted ids of the terms and their synonyms."""
        return sorted({id for term in self.terms for id in (term.id, *term.synonyms.values())})

    @property
    def weights_with_synonyms(self) -> dict[str, float]:
        synonyms = {
            other: SYNONYM_SHARE * term.weight
            for term in self.terms[::-1]
            for other in term.synonyms
        }
        return synonyms | self.weights

    @cached_property
    def identifiers(self) -> set[str]:
        """The query's identifiers, each as its longest term, which is the whole identifier."""
        words = (word for word in spaced(self.text).split() if _IDENTIFIER.search(word))
        found = {max(word_terms[word], key=len) for word in words if word_terms[word]}
        return found.difference(specificity())

    @cached_property
    def rare_identifiers(self) -> list[int]:
        """The indexes in `terms` of the rare identifiers."""
        own = self.identifiers
        return [
            n for n, term in enumerate(self.terms) if term.text in own and term.documents <= RARE
        ]

    def word_weight(self, word: str) -> float:
        """Returns the weight of a word in the query's vector."""
        own = word_terms[word]
        return sum(self.weights.get(term, 0) for term in own) / max(len(own), 1)


def analyse(db: Connection, scope: Scope, original: str, now: int) -> Query:
    spans, undated = named_spans(original, now)
    text = undated if any(map(str.isalnum, undated)) else original  # "March" alone is a word too.
    speakers, text = _named_speakers(db, scope, text)
    shares, stems = term_shares(text), _other_stems(text)
    others = _synonyms_of(shares)
    tables = (*others.values(), *stems.values())
    counts = records.document_counts(
        db, scope.number, {*shares, *(term for own in tables for term in own)}
    )
    weights, known = {}, []
    for term, share in shares.items():
        # In a small store even the commonest words are rare.
        base_weight = share * (EVERYDAY_SHARE if term in specificity() else 1)
        synonyms = sorted(others.get(term, set()) & counts.keys(), key=lambda t: (-counts[t], t))
        del synonyms[MAX_SYNONYMS:]
        # Another language's stem is used if it finds more memories than the English one.
        indexed = max([term, *stems.get(term, ())], key=lambda own: counts.get(own, 0))
        holding = counts.get(indexed, 0) + SYNONYM_SHARE * sum(counts[other] for other in synonyms)
        synonyms += [term] if indexed != term and term in counts else []
        weights[term] = base_weight * rarity(min(holding, scope.documents), scope.documents)
        if holding:
            synonym_ids = {other: term_id(other) for other in synonyms}
            known.append(
                Term(term, term_id(indexed), holding, base_weight, weights[term], synonym_ids)
            )
    strongest = sorted(known, key=lambda term: -term.weight)[:MAX_TERMS]
    return Query(
        original,
        text,
        sorted(strongest, key=lambda term: term.id),
        weights,
        shares,
        spans,
        speakers,
        named_memories(db, scope.number, original),
    )


def _subject_words(text: str) -> list[str]:
    """Returns the words without their language's function words. English ones have no term."""
    words = spaced(text).split()
    if not (language := language_of(words)):
        return words
    plain = ((word, languages.plain_word(word)) for word in words)
    return [word for word, own in plain if not (own and languages.is_function_word(own, language))]


def term_shares(text: str) -> dict[str, float]:
    """Returns the text's terms, each with its share of one word's weight."""
    shares: dict[str, float] = {}
    for word in _subject_words(text):
        own = word_terms[word]
        if own and len(shares) < MAX_ANALYSED_TERMS:
            share = UNSPACED_SHARE if is_unspaced(own[0]) else len(own) ** (PART_SHARING - 1)
            for term in own[:MAX_ANALYSED_TERMS]:
                if term.isascii() or not _GRAMMAR.fullmatch(term):
                    shares[term] = max(shares.get(term, 0), share)
    return shares


def _other_stems(text: str) -> dict[str, list[str]]:
    """Maps each plain word's term to its stems in the languages that the text may be in.

    A few words, such as one noun, may be in any language.
    """
    words = text.split()
    language = language_of(words)
    possible = [language] if language else languages.LANGUAGES if len(words) <= FEW_WORDS else []
    return {
        own[-1]: [stem for each in possible if (stem := languages.stem(word, each))]
        for word in words[:MAX_ANALYSED_TERMS]
        if possible and (own := word_terms[word])
    }


def _synonyms_of(asked: Collection[str]) -> dict[str, set[str]]:
    """Returns each term's synonyms. A phrase's synonyms are given to its first word."""
    table, order = synonym_table(), list(asked)
    found = {term: set(table.get(term)) for term in order}
    for first, second in pairwise(order):
        found[first].update(table.get(f"{first} {second}"))
    return {term: others.difference(asked) for term, others in found.items() if others}


def rarity(holding: float, total: float) -> float:
    return log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


def _named_speakers(db: Connection, scope: Scope, text: str) -> tuple[frozenset[str], str]:
    """Returns the speakers that the text names, and the text without their names.

    The names are removed because a speaker's name is mostly said by the other speakers.
    """
    named, rest = set(), text
    for name in records.speakers(db, scope.number):
        if name.casefold() in text.casefold():
            rest, found = re.subn(rf"(?i)(?<!\w){re.escape(name)}(?:['’]s)?(?!\w)", " ", rest)
            named |= {name} if found else set()
    return frozenset(named), rest if any(word_terms[word] for word in rest.split()) else text
