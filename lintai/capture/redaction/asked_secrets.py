"""Finds secrets in the user's answer when the agent asked for one. The answer has no label."""

import re

from lintai.capture.redaction.randomness import bits
from lintai.capture.redaction.values import SHORTEST_WORD, looks_like
from lintai_projections.language.patterns import lazy_pattern

# The question is sought at the end of the agent's message, and the answer at the start of the
# user's.
QUESTION_CHARS = 400
ANSWER_WORDS = 30
# A word scores below zero bits, and a random string about 1.5 bits a character.
LEAST_BITS = 4

_HINTS = ("pass", "secret", "token", "credential", "key", "pin")
_ASKS_FOR_SECRET = lazy_pattern(
    r"""(?ix)
    (?: \b(?:what|enter|paste|provide|give|type|send|share|tell|need|have|know)\b [^?]{0,80}?
      | \bwhich\  | ^[\w ]{0,30}? )
    (?: (?P<password> pass(?:word|phrase|code) | \bPIN ) | secret | token | credentials?
      | (?:api|access|private)[ _-]?key ) \b
    (?! \ (?:format|hash|polic|stor|length|limit|budget|expir|lifetime|rotat|manage|reset|type
          |count) )"""
)
_SENTENCE = lazy_pattern(r"(?:[^\n.!?]|[.!?](?=\w))+[.!?]?")
_REQUEST = lazy_pattern(
    r"(?i)[?:]\W*\Z|\b(?:please|paste|enter|provide|send me|give me|tell me|need)\b"
)
_NO_WORD = lazy_pattern(r"[^\W\d][\d!#$%&*+@^]|[\d!#$%&*+@^][^\W\d]|\d{6}")
_PATH_OR_COMMIT = lazy_pattern(r"[/~@].*|.*\.[a-z]{1,4}|[0-9a-f]{7,8}")
_REPLIES = """
continue proceed skip stop cancel wait retry later okay sure yeah nope done thanks help commit push
"""


def question_in(message: str) -> str:
    """Returns the sentence near the end of the agent's message that asks for a secret, or ""."""
    end = message[-QUESTION_CHARS:]
    if not any(map(end.lower().__contains__, _HINTS)):
        return ""
    requests = (s.strip(" *") for s in _SENTENCE.findall(end) if _REQUEST.search(s))
    return next((sentence for sentence in requests if _ASKS_FOR_SECRET.search(sentence)), "")


def in_answer(question: str, answer: str) -> list[str]:
    """Returns the secrets in what the user typed into the client's form for that question."""
    if not _ASKS_FOR_SECRET.search(question):
        return []
    words = _words(answer)
    return [w for w in words if len(words) == 1 or _NO_WORD.search(w) or _is_random(w)]


def in_next_prompt(question: str, prompt: str) -> list[str]:
    """Returns the secrets in the prompt that follows the question.

    This is stricter than `in_answer`, because a prompt need not answer the question.
    """
    if not question or not (asked := _ASKS_FOR_SECRET.search(question)):
        return []
    words = [word for word in _words(prompt)[:ANSWER_WORDS] if word]
    is_password = len(words) == 1 and asked["password"] and words[0].lower() not in _REPLIES.split()
    return [
        word
        for word in words
        if (is_password or looks_like("password", word) or _is_random(word))
        and ((len(words) == 1 and word.isalnum()) or not _PATH_OR_COMMIT.fullmatch(word))
    ]


def _words(text: str) -> list[str]:
    return [word.strip("\"'`.,") for word in text.split()]


def _is_random(word: str) -> bool:
    is_name = re.fullmatch(r"[A-Za-z][a-z]+(?:[A-Z][a-z]{2,})*|[A-Z]+s?", word)
    is_letters = len(word) >= SHORTEST_WORD and word.isascii() and word.isalpha()
    return is_letters and not is_name and bits(word) >= LEAST_BITS
