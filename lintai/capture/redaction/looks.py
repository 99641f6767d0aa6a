"""Finds secrets by their look alone: random strings, and the numbers of payment cards.

Memory has no use for a random string, so each is hidden, secret or not. The exceptions are those by
which people find things again: commit ids, UUIDs, and hashes that are labelled as hashes.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from lintai.capture.redaction.pattern import ALPHANUMERIC, JUDGED_CHARS, Span
from lintai.capture.redaction.randomness import BARRIER, bits, random_stretches
from lintai_projections.language.patterns import lazy_pattern

SHORTEST_RANDOM = 16
# Chosen with `metrics.redaction`. A random string of 24 characters has about 36.
LEAST_BITS = 18
WORD_BITS = 3
# Shorter hex is an abbreviated commit id, or one of lintai's own ids.
SHORTEST_RANDOM_HEX = 24
COMMIT_ID_CHARS = 40
# How far before a hash, in its row, its label is looked for.
LABEL_CHARS = 60

_IN_TOKENS = (ALPHANUMERIC + "-_./=+~!#$%^&*@").encode()
_TOKEN_SHAPES = bytes(ord("x" if byte in _IN_TOKENS else " ") for byte in range(256))
_DIGIT_SHAPES = bytes(ord("0" if chr(byte) in "0123456789 -" else "x") for byte in range(256))

_KNOWN_FORMS = lazy_pattern(
    r"""(?x) (?<![A-Za-z0-9]) (?:
    (?P<uuid> [0-9a-fA-F]{8} (?:-[0-9a-fA-F]{4}){3} -[0-9a-fA-F]{12} )
  | (?:0x|g)?+ (?P<hex> [0-9a-f]{7,}+ | [0-9A-F]{7,}+ )
  | (?P<abbreviation> [a-z]\d\d?[a-z]? ) ) (?![A-Za-z0-9])
  | (?:%[0-9A-F]{2}){2,}+ | %20
  | (?: ^[A-Z][A-Z0-9_]*+ | &[a-z_]{2,30}+ ) =(?=[^=])  # A variable's or a parameter's name.
  | (?<=/var/folders/) \w\w/\w{30}  # The temporary folder on macOS."""
)
_HASH = r"""(?: (?<![a-z])(?:sha(?:-?\d+)?(?:sum)?|md5(?:sum)?|blake\w*|h1|oid|etag)(?![a-z])
    | hash(?:es)? | digest | checksum | integrity | fingerprint | commit | revision )"""
_LABEL_IN_ROW = lazy_pattern(rf"(?ix) {_HASH} | \bgit\b")
_LABEL_JUST_BEFORE = lazy_pattern(rf"""(?ix) {_HASH} (?:[ ]is)? [\s"'`*:=(-]{{1,6}} \Z""")
_SELF_LABELLED = lazy_pattern(rf"(?ix) (?:\w{{1,30}}=)? {_HASH} [-=] (?=[\w+/-]{{20,}}+=*+\.?\Z)")
_HASH_LENGTHS = (32, 56, 64, 96, 128)
_FILE_AFTER_HASH = lazy_pattern(r" [ *][\w./-]")  # As sha256sum prints it.
_CHUNK = lazy_pattern(r"[A-Za-z0-9]+")
_WORDS = lazy_pattern(r"(?:[A-Z]?[a-z]+|[A-Z]+)(?:[A-Z][a-z]{2,})*\d{0,3}|\d{1,7}")
# A random string has words shorter than this by chance.
_SURE_WORD_CHARS = 6
_ACCOUNT_BEFORE = lazy_pattern(  # Several vendors begin a token with an account id.
    r"(?<!\w)\d{8,25}[|:]\Z"
)
_CARD = lazy_pattern(
    r"""(?x) (?<![\w.,/+-]) (?<!\d[ ])
    (?: (?: 4\d{3} | 5[1-5]\d\d | 2[2-7]\d\d | 6[0245]\d\d | 35\d\d ) ([ -]?) \d{4} (?:\1\d{4}){2}
      | 3[04678]\d\d ([ -]?) \d{6} \2 \d{4,5} )
    (?! \w | [.,-]\d | [ ]\d{4}[ ]\d{4} )"""
)
_SHORTEST_CARD = 14


def look_spans(text: str) -> Iterator[Span]:
    ascii = text.encode("ascii", errors="replace")
    for start, end in _runs(ascii.translate(_TOKEN_SHAPES), b"x" * SHORTEST_RANDOM, b" "):
        start += text[start - 1 : start] == "\\" and text[start] in "nrt"
        yield from _random_spans(text, start, end)
    for start, end in _runs(ascii.translate(_DIGIT_SHAPES), b"0" * _SHORTEST_CARD, b"x"):
        if text[start:end].strip(" -"):
            cards = _CARD.finditer(text, start, end + 2)
            yield from (card.span() for card in cards if _has_check_digit(card[0]))


def _runs(shapes: bytes, shortest: bytes, other: bytes) -> Iterator[Span]:
    shapes, end = shapes + other, 0
    while (start := shapes.find(shortest, end)) >= 0:
        end = shapes.find(other, start)
        yield start, end


def _random_spans(text: str, start: int, end: int) -> Iterator[Span]:
    token = text[start:end]
    is_plain = len(token) <= JUDGED_CHARS and _is_plain(token)
    if is_plain or _SELF_LABELLED.match(token):
        return
    judged = list(token)
    for found in _KNOWN_FORMS.finditer(token):
        first, last = start + found.start(), start + found.end()
        if found["hex"] and _is_random_hex(found["hex"], text, first, last):
            yield first, last
        else:
            # Short hex and `k8s` are no evidence, but may be part of a random string by chance.
            is_short = 0 < len(found["hex"] or found["abbreviation"] or "") < SHORTEST_RANDOM_HEX
            judged[found.start() : found.end()] = ("0" if is_short else BARRIER) * len(found[0])
    token, done = "".join(judged), 0
    for stretch in random_stretches(token, LEAST_BITS):
        if stretch[1] > done:
            first, done = _widened(token, max(stretch[0], done), stretch[1], done)
            is_long = done - first >= SHORTEST_RANDOM
            if is_long and not _LABEL_JUST_BEFORE.search(_row_before(text, start + first)):
                account = _ACCOUNT_BEFORE.search(_row_before(text, start + first))
                yield start + first - (len(account[0]) if account else 0), start + done


@lru_cache(maxsize=4096)
def _is_plain(token: str) -> bool:
    """Whether the token has no random part.

    This is cached, because nearly every long token is a path or a name that appears many times.
    """
    return not (random_stretches(token, LEAST_BITS) or re.search(r"[0-9a-fA-F]{24}", token))


def _is_random_hex(digits: str, text: str, start: int, end: int) -> bool:
    if len(digits) < SHORTEST_RANDOM_HEX or digits.isdigit() or len(set(digits)) < 6:
        return False
    before = _row_before(text, start)
    if len(digits) == COMMIT_ID_CHARS or _LABEL_JUST_BEFORE.search(before):
        return False
    is_labelled = _LABEL_IN_ROW.search(before) or _FILE_AFTER_HASH.match(text[end : end + 3])
    return not (is_labelled and len(digits) in _HASH_LENGTHS)


def _row_before(text: str, at: int) -> str:
    return text[max(at - LABEL_CHARS, 0) : at].rpartition("\n")[2]


def _widened(token: str, start: int, end: int, floor: int) -> Span:
    """Widens a span to the whole random string, but not to words beside it, as in a path."""
    start -= _random_length(token[max(floor, start - 100) : start + 1], backwards=True) - 1
    end += _random_length(token[end - 1 : end + 100], backwards=False) - 1
    while start < end and token[start] in "/=.*&#@":
        start += 1
    while start < end and token[end - 1] in "/.*&#@":
        end -= 1
    while token[end : end + 1] == "=" and not token[end + 1 : end + 2].isalnum():  # Padding.
        end += 1
    return start, end


def _random_length(side: str, backwards: bool) -> int:
    """Returns how much of `side` belongs to the random string at its start (or its end)."""
    side, length = (side[::-1] if backwards else side).partition(BARRIER)[0], 1
    for chunk in _CHUNK.finditer(side):
        letters = chunk[0][::-1] if backwards else chunk[0]
        is_word = _WORDS.fullmatch(letters) and bits(letters) <= WORD_BITS
        if not (chunk.start() and is_word):
            length = chunk.end()
        elif len(letters) >= _SURE_WORD_CHARS or chunk.start() - length > _SURE_WORD_CHARS:
            break
    return length


def _has_check_digit(number: str) -> bool:
    """Whether the number passes the Luhn check."""
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0
