"""Normalizes text for comparison, ignoring letter case, typography and markup."""

import re
import unicodedata

_SAME_TO_A_READER = {
    "'": "‘’‚‛ʼʹʻ′",
    '"': "“”„‟«»",
    "-": "‐‑‒–—―−",
    "i": "ı",  # Its capital is the plain I.
    # Soft hyphens, characters of no width, direction marks and variation selectors.
    "": "\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\ufe0e\ufe0f",
}
_PLAIN = {odd: plain for plain, odds in _SAME_TO_A_READER.items() for odd in odds}
_ODD = f"[{''.join(_PLAIN)}]"
# Cyrillic and Greek letters that a wrong keyboard layout puts into a Latin word.
_LOOKALIKES = str.maketrans("авекмнорстухіјѕαβεζηικμνορτυχ", "abekmhopctyxijsabezhikmnoptyx")
_MIXED_WORD = r"\b(?=\w{0,60}[a-z])(?=\w{0,60}[α-ωа-џ])\w+"
_LINK_OR_TAG = r"\][(\[:]|<[/A-Za-z!]"
# Other markup, each with a character that a text must have for the pattern to be worth trying.
_MARKUP = (
    (">", r"(?m)^[ >]{0,20}>"),
    ("\\", r"\\(?=[^\w\s]|_)"),
    ("`", r"`"),
    ("~", r"~~"),
    ("*", r"\*(?:\*++|(?!\w)|(?<!\w\*))"),
    ("_", r"_(?:(?<!\w_)_*+|_{0,2}+(?!\w))"),
)
# Scripts without spaces count each character as a word.
_WORD = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+"


def comparable(text: str) -> str:
    """Returns the text in lower case, with plain quotes, plain dashes and single spaces."""
    if text.isascii():
        return " ".join(text.lower().split())
    text = re.sub(_ODD, lambda odd: _PLAIN[odd[0]], text.replace("´", "'"))
    text = unicodedata.normalize("NFKC", text).casefold().replace("i\u0307", "i")
    if re.search(r"[α-ωа-џ]", text):
        text = re.sub(_MIXED_WORD, lambda word: word[0].translate(_LOOKALIKES), text)
    return " ".join(text.split())


def rendered(text: str) -> str:
    """Returns the visible text of Markdown or HTML."""
    if re.search(_LINK_OR_TAG, text):
        from lintai.base.links import without_links_and_tags  # Its parser is slow to import.

        text = without_links_and_tags(text)
    for sign, markup in _MARKUP:
        if sign in text:
            text = re.sub(markup, "", text)
    if "&" not in text:
        return text
    from html import unescape  # Its table of entities would cost every hook a millisecond.

    return unescape(text)


def words_in(text: str) -> list[str]:
    return re.findall(_WORD, comparable(rendered(text)))
