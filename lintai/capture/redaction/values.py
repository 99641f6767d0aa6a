"""Decides whether a matched value is a secret, or just a placeholder, code or an ordinary word.

Patterns here are compiled on first use, since most hooks never need them.
"""

import re

from lintai.capture.redaction.pattern import ALPHANUMERIC, JUDGED_CHARS
from lintai.capture.redaction.secret_names import KEYWORDS, Strength, strength, words_of
from lintai_projections.language.patterns import lazy_pattern
from lintai_projections.language.stopwords import STOPWORDS

Match = re.Match[str]

# How far back a name, or an opening quote, is looked for.
NAME_CHARS = 40
ROW_CHARS = 200
# Shorter bare words are variables far more often than passwords.
SHORTEST_WORD = 6
# The minimum is lower for a word that ends a row such as `password: root`.
SHORTEST_SETTING = 4
# A run of this many letters is too long to be a word.
LONGER_THAN_WORDS = 16

_IN_NAMES = ALPHANUMERIC + "_-"
_PLACEHOLDER = lazy_pattern(
    r"""(?sx)
    \[redacted\b.* | \W* | (?:\w{1,8}[-_]){0,3} (?:[xX*•]{3,}|\.\.\.|…)  # hidden or left out
  | \$[{(].* | \$[A-Z_][A-Z0-9_]* | \$[a-z_][A-Za-z_]* | \$\d | \$env:.* | %\w+%  # a shell's
  | (?:%\(?\w*\)?[srv]\W?)+ | \#?\{[\w.\[\]()!:\ ]*\}? | \{\{.* | <[^<>]*>? | <%.*    # a template's
  | (?i: none|null|nil|true|false|undefined|your[-_\ ].* )
"""
)
_NAME = r"[A-Za-z_$@][A-Za-z_$]*+ (?:\d{1,3}+ [A-Za-z_]*+)?+"
_MEMBER = rf"(?: (?:[?!]?\.|::|->) {_NAME} )"
_CODE = lazy_pattern(
    rf"""(?sx) [&*!]{{0,2}} (?:
    {_NAME} {_MEMBER}*+ !? [(\[<] (?: [-\w.,:=*/$()\[\]<>{{]* )  # a call, an index, a generic type
  | {_NAME} {_MEMBER}++ [!?]?                                 # an attribute
  | [\w.]{{0,60}} (?:Private|Public)Key [\w.(]*                  # a class such as Ed25519PrivateKey
  | [(\[{{] (?: {_NAME} {_MEMBER}*+ (?:[,:(\[\]].*)? | [\d,.\])(\[{{]* )  # a list or an object
)"""
)
# Algorithms, protocols, versions, column types, sizes and dates.
_TECHNICAL = lazy_pattern(
    r"""(?ix) sha\W?\d | md5 | argon | pbkdf | base\d | utf | aes | v\d | \d+[-+]
    | oauth | saml | (?:n?var)?(?:char|binary)\d?\( | [a-z_]+\.[a-z]{1,4}:\d+$ | https?://"""
)
_IDENTIFIER = lazy_pattern(r"[&*:]?(?:[A-Za-z_]+|[a-z]+(?:_[a-z]+)+\d?)[?!]?")

_PREDICATES = """
wrong incorrect invalid valid empty blank null weak strong long short sent set kept read shown
hidden known unknown optional mandatory missing present absent different still always never already
fine good bad safe secure insecure unsafe plain plaintext cleartext correct right stale gone lost
part case one reset written taken given built made put left sensitive public private secret random
unique unset broken new old necessary important identical equal longer shorter less enough hard easy
simple complex common temporary stolen forgotten chosen held found run sometimes often somewhere
elsewhere inside outside unknown similar likely unlikely due ready active obsolete match minimum
maximum default value values input output result string text data field hash bytes buffer config
options params object number boolean integer varchar unicode callable lambda function return
bool char float
args await async typeof sensitive insensitive literal prompt argument parameter authentication
"""
_ORDINARY = STOPWORDS | frozenset(_PREDICATES.split())
_NO_WALLET_WORDS = frozenset(("the", "and", "for", "are", "was", "not", "with", "from", "which"))
_COMMANDS = """
psql pg_dump pg_restore mysql sshpass ssh docker make npm npx pnpm yarn node python python3 uv go
cargo java mvn gradle bundle rails php sudo bash sh env restic borg pytest terraform ansible git
"""
_PROGRAMS = frozenset(_COMMANDS.split())
_ENDINGS = ("ed", "ing", "ly", "able", "ible", "tion", "less", "n't", "n’t")


def is_literal(match: Match) -> bool:
    return not _PLACEHOLDER.fullmatch(match["secret"])


def is_opaque(value: str) -> bool:
    """Whether the value is long, and mixes letters, digits or cases as no chosen name would."""
    if len(value) < 12 or " " in value:
        return False
    if re.fullmatch(r"(?:(?:[A-Za-z]+\d{0,4}|\d+[a-z]?)[-_./:]+)+[A-Za-z]*\d*", value):
        return False
    return len(re.findall(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])", value)) >= 3 or (
        len(re.findall(r"[a-z][A-Z]", value)) * 6 > len(value) >= 20
    )


def is_ordinary(word: str) -> bool:
    word = word.lower().rpartition("-")[2]
    return word in _ORDINARY or word.endswith(_ENDINGS)


def is_assigned(match: Match) -> bool:
    """Tells `password=hunter2` from `password: str`, `token = lexer.next()` and `key="name"`."""
    name, value = _whole_name(match), match["secret"]
    kind = strength(name)
    if kind == "none" or not is_literal(match):
        return False
    quoted, in_shell = bool(match["quote"]), name.isupper() and match["sign"] == "="
    if _closes_a_string(match) if quoted else _is_code(value, in_shell):
        return False
    if kind == "maybe":
        is_long = in_shell and len(value) >= LONGER_THAN_WORDS and value.isalnum()
        return is_long or (is_opaque(value) and not re.search(r"[^\w+/=.:~,-]", value))
    if value.endswith(("-", "_")) and match.string.startswith("...", match.end()):
        return False  # Only a prefix, as in `API_KEY=sk-...`.
    if match["sign"].endswith(": ") and re.fullmatch(r"Pass", name):
        return is_opaque(value)  # A heading, such as "Day Pass: $40".
    if words_of(value) == words_of(name) and not in_shell and not re.search(r"\d", value):
        return False  # `API_KEY = "api-key"`
    if in_shell:
        return value != name and not (kind == "secret" and value.isdigit() and len(value) < 6)
    if quoted:
        return _is_quoted_secret(name, match, kind == "password")
    return _is_bare_secret(match, kind == "password")


def is_argument(match: Match) -> bool:
    """Accepts `setenv("API_KEY", "...")`, but not a list of field names."""
    value = match["secret"]
    is_name = re.fullmatch(r"[A-Za-z_ .-]+|\w+_\w+", value) and not is_opaque(value)
    if match["name"].isupper() and value.isalpha() and not value.isupper():
        is_name = is_ordinary(value)
    return not is_name and len(value) >= SHORTEST_WORD and is_assigned(match)


def is_default(match: Match) -> bool:
    """Accepts a default value, as in `env.JWT_SECRET || '...'` and `${DB_PASSWORD:-...}`."""
    kind, value = strength(_whole_name(match)), match["secret"]
    if not is_literal(match) or _closes_a_string(match):
        return False
    return kind in ("password", "secret") and len(value) >= SHORTEST_SETTING


def is_spaced(match: Match) -> bool:
    """Tells a password of several words from a sentence, and from `PGPASSWORD=x psql shop`."""
    name, words = _whole_name(match), match["secret"].split()
    if strength(name) != "password":
        return False
    if [len(word) for word in words] == [4] * 4 and sum(map(is_ordinary, words)) < 2:
        return True
    if words[1] in _PROGRAMS or not STOPWORDS.isdisjoint(words[1:2]):
        return False
    if name.isupper() and match["sign"] == "=":
        return words[0].isalpha() or len(words[0]) == len(words[1])
    is_plain = all(word.isalpha() and word.islower() for word in words)
    return len(words) >= 3 and is_plain and not any(map(is_ordinary, words))


def is_word_list(match: Match) -> bool:
    """Tells a wallet's recovery phrase from a sentence, which has very common words in it."""
    return _NO_WALLET_WORDS.isdisjoint(re.findall(r"\w+", match["secret"])[:12])


def is_passed(match: Match) -> bool:
    """Judges a string in the position where a function takes its password."""
    return is_literal(match) and match["secret"].lower() not in KEYWORDS


def looks_like_password(match: Match) -> bool:
    """Judges a string in a position that may also have a host, a user name or a database."""
    value = match["secret"]
    return not re.fullmatch(r"[a-z\d_-]+|.*[ ./:=].*", value) and looks_like("password", value)


def is_pgpass(match: Match) -> bool:
    """Tells `*:*:*:bob:...` from an ARN and from a CPE name, which have more fields."""
    row = match.string[max(match.start() - ROW_CHARS, 0) : match.start()]
    host = re.split(r"""[\s"'`]""", row)[-1]
    return bool(re.fullmatch(r"[\w.*-]+", host)) and is_literal(match)


def is_option(match: Match) -> bool:
    """Tells `--password hunter2` from `--password PASSWORD` and "the --token flag"."""
    value = match["secret"]
    if re.fullmatch(r"[A-Z_]+|[a-z]{1,5}|options?|switch|\[.*", value) or is_ordinary(value):
        return bool(match["quote"]) and is_literal(match)
    return is_literal(match) and not _closes_a_string(match)


def is_stated(match: Match) -> bool:
    """Tells "the password is swordfish" from "the password is hashed with bcrypt"."""
    words = match["secret"].split()
    if not words or not is_literal(match) or _closes_a_string(match):
        return False
    first = words[0].rstrip("!?:").strip("*")
    if _CODE.fullmatch(first) or re.fullmatch(
        r"[A-Z]+(?:_[A-Z]+)+|\d{1,3}\+?|\d+-\w+|SHA-?\d+", first
    ):
        return False
    name = _whole_name(match)
    if strength(name) != "password" and name.lower() != "pin":
        if strength(name) == "none":
            return False
        if name.lower() == "token" or strength(name) != "secret":
            return is_opaque(first) or bool(re.fullmatch(r"(?=.*\d)[A-Za-z0-9]{8,}", first))
        return _is_token_like(first) or (bool(match["quote"]) and not _names_a_secret(first))
    if match["quote"] or not re.fullmatch(r"[A-Za-z]+(?:[-'’/][a-z]+)?", first):
        return True
    if match["name"].lower() in ("pin", "secret", "pass"):  # "The secret is patience."
        return len(first) >= LONGER_THAN_WORDS
    # Several words that make no sentence are a passphrase.
    return not is_ordinary(first) or (len(words) >= 4 and not any(map(is_ordinary, words[1:])))


def is_offered(match: Match) -> bool:
    """Judges by the value alone, for phrases like "log in with password hunter2"."""
    is_password = match["name"].lower() in ("password", "passphrase")
    return looks_like("password" if is_password else "secret", match["secret"])


def looks_like(kind: Strength, value: str) -> bool:
    """Whether a word looks like a secret of that kind, and like nothing else."""
    value = value[:JUDGED_CHARS]
    if _CODE.fullmatch(value) or _PLACEHOLDER.fullmatch(value):
        return False
    if kind != "password":
        return is_opaque(value) and not re.fullmatch(r"[0-9a-f]{7,12}|.*[^\w+=.-].*", value)
    is_mixed = re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])\S{6,}", value)
    return bool(is_mixed) and not _TECHNICAL.match(value)


def is_paired(match: Match) -> bool:
    """Tells "log in as admin / hunter22" from "log in with Google / OAuth2" and from a path."""
    value, is_spaced = match["secret"], " " in match["sign"]
    if value.startswith("/") or (not is_spaced and re.search(r"/|\.[a-z]{1,4}(?::\d+)*$", value)):
        return False
    if match["sign"] == "/" and match["name"].lower() in ("login", "account"):
        return is_opaque(value)  # Otherwise it may be a route or a branch.
    is_announced = is_spaced and match["name"].lower().startswith(("cred", "user"))
    if is_announced and value.isalpha() and re.fullmatch(r"admin|root|.+@.+", match["user"]):
        return not _names_a_secret(value) and not is_ordinary(value)
    return looks_like("password", value)


def is_credential(match: Match) -> bool:
    """Judges the value of an Authorization header."""
    value = match["secret"]
    if match["scheme"] and not _names_a_secret(value):
        return is_literal(match) and not (value.isalpha() and is_ordinary(value))
    return is_opaque(value) or (bool(match["scheme"]) and bool(re.search(r"\d", value)))


def is_url_password(match: Match) -> bool:
    """Tells a password from a port (`localhost:3000/@scope`) and from a path after `git@host:`."""
    user, value = match["user"], match["secret"]
    is_web = match.string.endswith(("http", "https", "ws", "wss"), 0, match.start())
    is_git_path = user.startswith("git@")
    is_host = is_web or user == "localhost" or "." in user
    if (is_host and re.match(r"\d{1,5}[/?#,)\]]", value)) or is_git_path:
        return False
    return is_literal(match)


def _whole_name(match: Match) -> str:
    """Returns the full name. A match begins at a keyword, which may end a longer name."""
    before = match.string[max(match.start() - NAME_CHARS, 0) : match.start()]
    name = before[len(before.rstrip(_IN_NAMES)) :] + match["name"]
    if before.lower().endswith(("api ", "access ", "secret ", "license ")):
        return f"{before.split()[-1]} {name}"
    follows_escape = name != match["name"] and before.endswith(f"\\{name[: -len(match['name'])]}")
    return name[1:] if follows_escape else name


def _closes_a_string(match: Match) -> bool:
    """Whether the matched quote closes a string, as the second does in `input("Password: ")`."""
    if not match["quote"] or match["secret"][0] not in " ),;+.]}":
        return False
    at = match.start("quote")
    return match.string[max(at - ROW_CHARS, 0) : at].split("\n")[-1].count(match["quote"]) % 2 == 1


def _is_code(value: str, in_shell: bool) -> bool:
    if not _CODE.fullmatch(value):
        return False
    return not in_shell or bool(re.search(r"[(\[]|\.[A-Z_]+$", value))


def _names_a_secret(value: str) -> bool:
    return not KEYWORDS.isdisjoint(words_of(value))


def _is_token_like(value: str) -> bool:
    if value.isalpha():
        is_camel_case = re.fullmatch(r"[A-Za-z][a-z]+(?:[A-Z][a-z]+)+", value)
        return len(value) >= 12 and not is_camel_case and not is_ordinary(value)
    return len(value) >= SHORTEST_WORD and bool(re.search(r"\d", value)) and value.isascii()


def _is_quoted_secret(name: str, match: Match, is_password: bool) -> bool:
    value = match["secret"]
    if " " in value:  # A passphrase, unless it is a label such as "Enter your password".
        return is_password and not (_names_a_secret(value) and any(map(is_ordinary, value.split())))
    if name.lower().endswith("token") and re.search(r"^#[0-9a-fA-F]{6}$|\\[wdWsb]|\][*+]", value):
        return False  # A syntax highlighter's colour or pattern.
    if is_password or _is_token_like(value):
        return True
    may_be_a_lexers = name.lower() == "token" and "=" in match["sign"]
    return len(value) >= (2 * SHORTEST_WORD if may_be_a_lexers else SHORTEST_WORD)


def _is_bare_secret(match: Match, is_password: bool) -> bool:
    value, sign = match["secret"], match["sign"]
    if not _IDENTIFIER.fullmatch(value):
        if re.fullmatch(r"[-+]?[\d.]{1,3}|0x[0-9a-fA-F]{1,8}|[~.]{0,2}/[a-z_./-]+|!\w+", value):
            return False
        is_phrase = value.count("-") >= 2 or (sign == "=" and "-" in value)
        return is_password or is_phrase or _is_token_like(value)
    # A bare name is a value in a settings file, and a variable, a type or a word anywhere else.
    after = match.string[match.end() : match.end() + 2]
    if is_opaque(value):
        return True
    if sign == "=" and re.match(r"[;&]\w", after):  # A connection string or a query.
        return True
    is_setting = after[:1] in ("", "\n") and sign.rstrip() in (":", "=") and value.islower()
    if is_setting and value[0].isalpha() and value not in KEYWORDS and not is_ordinary(value):
        return len(value) >= (SHORTEST_SETTING if is_password else 2 * SHORTEST_SETTING)
    if _names_a_secret(value) or "_" in value or re.match(r"\)| [=|}(>→]|,\n", after):
        return False
    if not is_password:
        return _is_token_like(value)
    is_type = sign != "=" and re.search(r"(?:Str|Type|Field|Bytes)\b", value)
    return len(value) >= SHORTEST_WORD and not is_type and not is_ordinary(value.rstrip("?!"))
