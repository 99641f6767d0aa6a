"""Finds the speaker of a message that starts with "Name: "."""

import re

_OPENING = re.compile(r"((?:[^\W\d_][\w'’.-]{0,29} ){0,2}[^\W\d_][\w'’-]{0,29}): +\S")
# Words that start a line as a label, not as a name. Search removes a speaker's name from the query,
# and must not remove these.
_LABELS = frozenset(
    """action address agenda also answer assistant background bug caution cause code command comment
    conclusion config context correction date deadline decision description details edit email
    error example exception fact fatal feature file fix goal hello hi hint human idea important info
    input instructions issue link location log memory message name next no note notes ok option
    output path phone plan preference problem prompt question quote re reason remember reminder
    request response result results solution source status step steps subject summary system task
    test thought time tip title today todo tomorrow tool topic traceback type update user version
    warning yes yesterday""".split()  # noqa: SIM905
)


def leading_name(text: str) -> str:
    """Returns up to three capitalised words, or "" if any is a label, acronym or error class."""
    opening = _OPENING.match(text)
    return opening[1] if opening and all(map(_may_be_name, opening[1].split())) else ""


def _may_be_name(word: str) -> bool:
    is_code = word.isupper() or "_" in word or word.endswith(("Error", "Exception", "Warning"))
    return word[0].isupper() and not is_code and word.lower() not in _LABELS
