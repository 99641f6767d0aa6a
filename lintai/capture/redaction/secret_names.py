"""Rates how strongly a variable's or a field's name suggests that its value is a secret."""

import re
from functools import lru_cache
from typing import Literal

# Which values count as secrets. `password`: any literal. `secret`: any literal that is not a plain
# name. `maybe`: only a random-looking value.
Strength = Literal["password", "secret", "maybe", "none"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PASSWORDS = ("password", "passwd", "passphrase", "passcode", "passwort")
_SHORT_FOR_PASSWORD = _words("pass pw pwd")
_VAGUE = _words("key keys auth authorization cred creds credential credentials secrets")
KEYWORDS = _words("secret token apikey") | _VAGUE | _SHORT_FOR_PASSWORD | frozenset(_PASSWORDS)
# These words mark a `key` as a credential.
_KEY_KINDS = _words(
    "api access secret private signing encryption master license licence account app auth service "
    "subscription client admin shared"
)
_FLAGS = _words("is has use show hide require")
_PUBLIC = _words("public pub publishable")
# These words mark a `key`, `token` or `pass` as part of a lexer, table, cache or compiler.
_HARMLESS_BEFORE = _words(
    "pad eos bos unk sep cls mask start end stop next prev last first second current cur page "
    "continuation cancellation primary foreign sort partition cache row idempotency dedupe object "
    "s3 issue project lookup routing render single max min num per one two multi"
)
# These only mark a place in a list of results. A bare `page_token` may be Facebook's credential.
_PAGE_TOKENS = ("next_page_token", "prev_page_token", "previous_page_token", "continuation_token")
# With these endings, a name describes the secret and does not contain it, as in `TOKEN_URL`.
_HARMLESS_AFTER = _words(
    "id ids url uri endpoint file filename path dir name type kind ttl length len size count limit "
    "hash sha digest commit revision fingerprint algorithm alg header field prefix regex pattern "
    "re arn ref version format env var"
)
# These only tell one secret from another, as in `DB_PASSWORD_PROD`.
_VARIANTS = _words("prod production dev staging test live local old new value base confirmation")


def words_of(name: str) -> list[str]:
    """Splits a name in snake_case, kebab-case or camelCase into lower-case words."""
    return [word.lower() for word in re.findall(r"s3|[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


@lru_cache(maxsize=1024)
def strength(name: str) -> Strength:
    words = words_of(name)
    while len(words) > 1 and words[-1] in _VARIANTS:
        words.pop()
    before, last = ["", "", *words][-2:]
    if before in _FLAGS or name in ("PWD", "OLDPWD", "PASS"):
        return "none"
    if last.endswith((*_PASSWORDS, "secret")):
        return "password"
    if last in _HARMLESS_AFTER:
        return "maybe" if (before, last) == ("secret", "id") else "none"  # Vault's is a secret.
    if before in _PUBLIC and last == "key":
        return "none"
    if "_".join(words[-3:]).endswith(_PAGE_TOKENS):
        return "none"
    if before in _HARMLESS_BEFORE:
        return "maybe" if last == "token" or name.isupper() else "none"
    if last in _SHORT_FOR_PASSWORD or last in ("sshpass", "requirepass", "dbpass"):
        return "maybe" if name == "pass" else "password"
    if last.endswith("token") or (last.endswith("key") and (last[:-3] or before) in _KEY_KINDS):
        return "secret"
    return "none" if KEYWORDS.isdisjoint(words) else "maybe"
