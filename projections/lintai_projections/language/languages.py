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
    own = tuple(language for language in LANGUAGES if is_function_word(plain, language))
    return (ENGLISH, *own) if plain in STOPWORDS else own


def likeliest(votes: Iterable[str]) -> str:
    """Picks a language from the results of `as_function_word`. Empty means English or unknown."""
    counts = Counter(votes)
    best = max(LANGUAGES, key=counts.__getitem__)
    return best if counts[best] >= MIN_FUNCTION_WORDS and counts[best] > counts[ENGLISH] else ""


def is_function_word(plain: str, language: str) -> bool:
    plain = plain.replace("ё", "е")
    return plain in MORE_STOPWORDS.get(language, ()) or not _function_words(language).analyze(plain)


def stem(word: str, language: str) -> str:
    """Returns a stem such as `german:rechnung`, or "" for a function word or a non-word."""
    plain = plain_word(word)
    if not plain or is_function_word(plain, language):
        return ""
    return f"{language}:{stemmer(language).analyze(plain.replace('ё', 'е'))[0]}"


def _is_cyrillic(word: str) -> bool:
    return "\u0400" <= word[0] <= "\u04ff"


@cache
def _function_words(language: str) -> "TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    return TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stopword(language)).build()


@cache
def stemmer(language: str) -> "TextAnalyzer":
    from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

    builder = TextAnalyzerBuilder(Tokenizer.raw()).filter(Filter.stemmer(language))
    return (builder if language == ENGLISH else builder.filter(Filter.ascii_fold())).build()
