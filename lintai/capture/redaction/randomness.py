"""Scores how much a string looks like random characters rather than words.

Each pair of neighbouring characters is evidence, in bits, for one or the other. The bits of words,
names and paths add up to less than zero, and those of a random string to about 1.5 a character.
"""

from functools import cache

from lintai.capture.redaction.pattern import LOWER_CASE

# For each letter, how rarely a to z follow it: the bits by which a random string is likelier to
# have that pair, plus RARITY_OFFSET. Counted in the words of Python 3.11's standard library.
_RARITY = """
74347747476233747232566657 25552777347266357445277747 27572773473367177452477767
36641667277476367435477767 47335457677342756223756467 37653367177376267344377757
47661743377453477335477777 27761777277566277454577767 55344447777341357433757675
37561677475777257546177767 46551647277374557625574767 37641577277376267744477747
24751777377547327745477767 37333427475675367732557777 65437557675432437244354677
27662676477377347253477747 66766777777574667547077777 27451657376645367433567757
47472664376566437631376757 37562673277567357334476747 44453557477332537232777777
17670777277767477667777777 27653673277573367336776777 46352576377557527651777457
65453567477443427522765766 37660576277666367765777766
"""
RARITY_OFFSET = 4
LETTER_BESIDE_DIGIT = 2.5
CAPITAL_INSIDE_WORD = 1.5
TWO_DIGITS = 0.0
BESIDE_SEPARATOR = -0.5
BESIDE_SYMBOL = 0.5
SEPARATORS = "-_./="
# Replaces text that is known to be harmless, such as a commit id. No random stretch crosses it.
BARRIER = " "
_BESIDE_BARRIER = -1000.0

_ROWS = dict(zip(LOWER_CASE, _RARITY.split(), strict=True))


def bits(text: str) -> float:
    return sum(map(_pair_bits, text, text[1:]))


def random_stretches(text: str, least_bits: float) -> list[tuple[int, int]]:
    """Returns the spans of ASCII text that have at least `least_bits` of evidence of randomness."""
    found: list[tuple[int, int]] = []
    start = end = 0
    total = best = 0.0
    for at, gain in enumerate(map(_pair_bits, text, text[1:] + BARRIER)):
        total += gain
        if total > best:
            best, end = total, at + 2
        elif total <= 0 or total < best - least_bits:
            if best >= least_bits:
                found.append((start, end))
            start, total, best = at + 1, 0.0, 0.0
    return found


@cache
def _pair_bits(first: str, second: str) -> float:
    pair = first + second
    if BARRIER in pair:
        return _BESIDE_BARRIER
    if not pair.isalnum():
        is_separated = first in SEPARATORS or second in SEPARATORS or first == second
        return BESIDE_SEPARATOR if is_separated else BESIDE_SYMBOL
    if not pair.isalpha():
        return TWO_DIGITS if pair.isdigit() else LETTER_BESIDE_DIGIT
    if first.islower() and second.isupper():
        return CAPITAL_INSIDE_WORD
    return int(_ROWS[first.lower()][ord(second.lower()) - ord("a")]) - RARITY_OFFSET
