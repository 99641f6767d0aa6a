"""Detects languages other than English by their function words, and stems their words.

Every word is stemmed as English, which suits identifiers too. A text in another language also gets
that language's stems, each marked with the language's name, so they match nothing in English text.
"""

import unicodedata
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


def votes_of(word: str) -> int:
    """Returns the languages in which it is a function word. Cyrillic always counts as Russian.

    The result has one byte for each language and then one for English, so that the votes of up to
    127 words can be counted by adding them up.
    """
    plain = plain_word(word)
    if not plain:
        return 0
    if _is_cyrillic(plain):
        return MIN_FUNCTION_WORDS << 8 * LANGUAGES.index("russian")
    votes = (plain in STOPWORDS) << 8 * len(LANGUAGES)
    if is_function_word(plain, *LANGUAGES):  # One check for all languages rules out most words.
        votes += sum(is_function_word(plain, each) << 8 * n for n, each in enumerate(LANGUAGES))
    return votes


def likeliest(votes: int) -> str:
    """Picks a language from a sum of `votes_of`. Empty means English or unknown."""
    *counts, english = votes.to_bytes(len(LANGUAGES) + 1, "little")
    most = max(counts)
    return LANGUAGES[counts.index(most)] if most >= MIN_FUNCTION_WORDS and most > english else ""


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
