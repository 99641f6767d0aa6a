"""A query, analysed against one scope: its terms and their rarity, its dates, its speakers."""

import re
from collections.abc import Collection
from itertools import pairwise
from math import log
from sqlite3 import Connection

from msgspec import Struct

from lintai.recall.ranking.dates import Span, named_spans
from lintai.recall.ranking.named import named_memories
from lintai.recall.ranking.recency import Recency
from lintai.recall.ranking.synonyms import kin
from lintai.recall.term_weights import specificity
from lintai_projections.folds import records
from lintai_projections.folds.segments import Scope
from lintai_projections.language import languages
from lintai_projections.language.terms import is_unspaced, language_of, spaced, term_id, word_terms

# Of a pasted log, the rarest terms that the store knows say enough.
MAX_TERMS = 32
MAX_ANALYSED_TERMS = 400
# An identifier gives many terms. Together they weigh as their number to this power.
PART_SHARING = 0.25
# A run of Chinese, Japanese or Korean is many words, each of about three terms.
UNSPACED_SHARE = 0.4
# What a word that any prompt may hold still counts.
EVERYDAY_SHARE = 0.6
# What a synonym counts for the one that was asked, and how many such words a term
# has at most: the commonest in the scope, since each costs time.
KIN_SHARE = 0.55
MAX_KIN = 4
FEW_WORDS = 4
# An identifier that so few memories hold points at them.
RARE = 3
_IDENTIFIER = re.compile(r"[a-z][A-Z]|\w[_/.:]+\w|[A-Za-z]\d|--\w|`|[A-Z]{5}")
# Japanese writes its particles and endings in hiragana, and Chinese has a few such characters.
_GRAMMAR = re.compile("[\u3041-\u309f的了吗呢吧是在和我你他她它们这那]+")


class Term(Struct, frozen=True):
    text: str
    id: int
    documents: float  # How many of the scope's documents hold it, or in part its kin.
    share: float
    weight: float
    kin: dict[str, int]  # Terms of the scope that may stand in its place, and their ids.


class Query(Struct, frozen=True):
    original: str
    text: str  # Without the words that name a date or a speaker.
    terms: list[Term]  # Those that the scope holds, by id.
    weights: dict[str, float]  # Of all terms, also those that no document has.
    shares: dict[str, float]
    spans: list[Span]
    speakers: frozenset[str]
    named: dict[int, float] = {}  # The row_ids behind the commits, PRs and tickets that it names.
    allowed: frozenset[int] | None = None  # The row_ids that pass the caller's filters.
    recency: Recency | None = None

    @property
    def ids(self) -> list[int]:
        """Of the terms and their kin, in order."""
        return sorted({id for term in self.terms for id in (term.id, *term.kin.values())})

    @property
    def weights_with_kin(self) -> dict[str, float]:
        kin = {other: KIN_SHARE * term.weight for term in self.terms[::-1] for other in term.kin}
        return kin | self.weights

    @property
    def identifiers(self) -> set[str]:
        """Of each, its longest term, which is the whole of it."""
        words = (word for word in spaced(self.text).split() if _IDENTIFIER.search(word))
        return {max(word_terms[w], key=len) for w in words if word_terms[w]} - specificity().keys()

    @property
    def rare_identifiers(self) -> list[int]:
        """Their places among the terms."""
        own = self.identifiers
        return [
            n for n, term in enumerate(self.terms) if term.text in own and term.documents <= RARE
        ]

    def word_weight(self, word: str) -> float:
        """For the query's vector."""
        own = word_terms[word]
        return sum(self.weights.get(term, 0) for term in own) / max(len(own), 1)


def analyse(db: Connection, scope: Scope, original: str, now: int) -> Query:
    spans, undated = named_spans(original, now)
    text = undated if any(map(str.isalnum, undated)) else original  # "March" alone is a word too.
    speakers, text = _named_speakers(db, scope, text)
    shares, stems = term_shares(text), _other_stems(text)
    others = _kin(shares)
    tables = (*others.values(), *stems.values())
    counts = records.document_counts(
        db, scope.number, {*shares, *(term for own in tables for term in own)}
    )
    weights, known = {}, []
    for term, share in shares.items():
        # In a small store even the commonest words are rare.
        telling = share * (EVERYDAY_SHARE if term in specificity() else 1)
        kin = sorted(others.get(term, set()) & counts.keys(), key=lambda t: (-counts[t], t))
        del kin[MAX_KIN:]
        # Another language's stem is used if it finds more memories than the English one.
        indexed = max([term, *stems.get(term, ())], key=lambda own: counts.get(own, 0))
        holding = counts.get(indexed, 0) + KIN_SHARE * sum(counts[other] for other in kin)
        kin += [term] if indexed != term and term in counts else []
        weights[term] = telling * rarity(min(holding, scope.documents), scope.documents)
        if holding:
            kin_ids = {other: term_id(other) for other in kin}
            known.append(Term(term, term_id(indexed), holding, telling, weights[term], kin_ids))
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
    """Without the function words of the text's language. English ones never give a term."""
    words = spaced(text).split()
    if not (language := language_of(words)):
        return words
    plain = ((word, languages.plain_word(word)) for word in words)
    return [word for word, own in plain if not (own and languages.is_function_word(own, language))]


def term_shares(text: str) -> dict[str, float]:
    """The text's terms, each with its share of one word's weight."""
    shares: dict[str, float] = {}
    for word in _subject_words(text):
        own = word_terms[word]
        if own and len(shares) < MAX_ANALYSED_TERMS:
            share = UNSPACED_SHARE if is_unspaced(own[0]) else len(own) ** (PART_SHARING - 1)
            for term in own[:MAX_ANALYSED_TERMS]:
                if not _GRAMMAR.fullmatch(term):
                    shares[term] = max(shares.get(term, 0), share)
    return shares


def _other_stems(text: str) -> dict[str, list[str]]:
    """For a plain word's term, its stems in the languages that the text may be in.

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


def _kin(asked: Collection[str]) -> dict[str, set[str]]:
    """Those of a phrase go to its first word."""
    table, order = kin(), list(asked)
    found = {term: set(table.get(term, ())) for term in order}
    for first, second in pairwise(order):
        found[first] |= table.get(f"{first} {second}", set())
    return {term: others.difference(asked) for term, others in found.items() if others}


def rarity(holding: float, total: float) -> float:
    return log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


def _named_speakers(db: Connection, scope: Scope, text: str) -> tuple[frozenset[str], str]:
    """A name is taken out of the text: a speaker's own name is mostly said by the others."""
    named, rest = set(), text
    for name in records.speakers(db, scope.number):
        if name.casefold() in text.casefold():
            rest, found = re.subn(rf"(?i)(?<!\w){re.escape(name)}(?:['’]s)?(?!\w)", " ", rest)
            named |= {name} if found else set()
    return frozenset(named), rest if any(word_terms[word] for word in rest.split()) else text
