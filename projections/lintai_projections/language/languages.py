"""Detects languages other than English by their function words, and stems their words.

Every word is stemmed as English, which suits identifiers too. A text in another language also gets
that language's stems, each marked with the language's name, so they match nothing in English text.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from lintai_projections.language.stopwords import MORE_STOPWORDS, STOPWORDS

if TYPE_CHECKING:
    from tantivy import TextAnalyzer

# The languages for which tantivy has both a stemmer and a list of function words.
LANGUAGES = (
    *("german", "spanish", "french", "portuguese", "russian", "italian", "dutch"),
    *("swedish", "danish", "norwegian", "finnish", "hungarian"),
)
ENGLISH = "english"
# One function word may be a name in English text, such as "MIT" or "os".
MIN_FUNCTION_WORDS = 2
_PUNCTUATION = "¿¡?!.,;:()\"'«»„“”*_"


def plain_word(word: str) -> str:
    """Returns the word in lower case, without punctuation or an elided article.

    The result is empty unless the rest consists only of letters.
    """
    word = unicodedata.normalize("NFC", word).strip(_PUNCTUATION).lower().replace("’", "'")
    elided, _, rest = word.partition("'")
    word = rest if rest and elided in ("c", "d", "j", "l", "m", "n", "qu", "s", "t") else word
    return word if word.isalpha() else ""


def as_function_word(word: str) -> tuple[str, ...]:
    """Returns the languages in which it is a function word. Cyrillic always counts as Russian."""
    plain = plain_word(word)
    if not plain:
        return ()
    if _is_cyrillic(plain):
        return ("russian",) * MIN_FUNCTION_WORDS
    # One check for all languages rules out most words.
    is_listed = is_function_word(plain, *LANGUAGES)
    own = tuple(each for each in LANGUAGES if is_function_word(plain, each)) if is_listed else ()
    return (ENGLISH, *own) if plain in STOPWORDS else own


def likeliest(votes: Iterable[str]) -> str:
    """Picks a language from the results of `as_function_word`. Empty means English or unknown."""
    counts = Counter(votes)
    if counts[ENGLISH] == max(counts.values(), default=0):
        return ""
    best = max(LANGUAGES, key=counts.__getitem__)
    return best if counts[best] >= MIN_FUNCTION_WORDS and counts[best] > counts[ENGLISH] else ""


def is_function_word(plain: str, *languages: str) -> bool:
    """Whether the word is a function word in any of the languages."""
    plain = plain.replace("ё", "е")
    more, analyzer = _function_words(languages)
    return plain in more or not analyzer.analyze(plain)


def stem(word: str, language: str) -> str:
    """Returns a stem such as `german:rechnung`, or "" for a function word or a non-word."""
    plain = plain_word(word)
    if not plain or is_function_word(plain, language):
        return ""
    return f"{language}:{stemmer(language).analyze(plain.replace('ё', 'е'))[0]}"


def _is_cyrillic(word: str) -> bool:
    return "\u0400" <= word[0] <= "\u04ff"


@cache
def _function_words(languages: tuple[str, ...]) -> tuple[set[str], "TextAnalyzer"]:
    """Returns lintai's own function words, and an analyzer that drops those of tantivy."""
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder, more = TextAnalyzerBuilder(Tokenizer.raw()), set[str]()
    for language in languages:
        builder = builder.filter(Filter.stopword(language))
        more |= MORE_STOPWORDS.get(language, frozenset())
    return more, builder.build()


@cache
def stemmer(language: str) -> "TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(language))
    return (builder if language == ENGLISH else builder.filter(Filter.ascii_fold())).build()
